import json
import os
from pathlib import Path

import pytest

from kya.commands.operations.privacy.scan import MAX_FILE_BYTES
from tests.ledger.support import receipt

EMAIL = "ada@example.org"


@pytest.fixture
def scanned(kya):
    def run(text, *words, code=2, encoding="utf-8"):
        Path("file.json").write_text(text if isinstance(text, str) else json.dumps(text), encoding)
        ran = kya("scan", "file.json", *words, "--json", code=code)
        assert "ada" not in ran.out + kya("scan", "file.json", *words, code=code).out
        return [(finding["path"], finding["rule"]) for finding in ran.json["findings"]]

    return run


def test_a_ledgers_own_files_are_clean_but_for_its_keys(kya):
    kya("demo", "--out", "demo")
    kya("export", "--ledger", "demo", "--out", "demo/bundle.jsonl")
    report = kya("scan", "demo", "--json").json
    assert report["clean"] and "demo/bundle.jsonl" in report["scanned"]
    keys = kya("scan", "demo/keys", "--ext", "*", "--json", code=2).json
    assert keys["summary"]["byRule"] == {"private-key-material": 3}


@pytest.mark.parametrize(
    ("text", "findings"),
    [
        ({"to": [1, {"cc": EMAIL}]}, [("$.to[1].cc", "email")]),
        ('{"to": "ada\\u0040example.org"}', [("$.to", "email")]),
        (f'{{"to": "{EMAIL}", "to": 1}}', [("$.to", "email")]),
        ('{"n": 4111111111111111}', [("$.n", "card")]),
        ({"call": json.dumps({"body": "\n192.0.2.1"})}, [("$.call.body", "ipv4")]),
        (
            {EMAIL: {"mobileNumber": 4155550132}},
            [
                ('$["aaa@aaaaaaa.aaa"] (its name)', "email"),
                ('$["aaa@aaaaaaa.aaa"].mobileNumber', "numeric-identifier-by-key"),
            ],
        ),
        ({"DB_PASSWORD": "adamant", "apiKey": "${KEY}"}, [("$.DB_PASSWORD", "secret-by-key")]),
        (
            f'{{}}\r\n\r\n["{EMAIL}"]\r\n{{"cut": "{EMAIL}',
            [("line 3: $[0]", "email"), ("line 4", "email")],
        ),
        (f"a log\nof {EMAIL}\n", [("line 2", "email")]),
        ('{\n"password": "adamant", "cut', [("line 2", "secret-by-key")]),
        ('INFO {"said": "key:\\nAKIA' + "A" * 16 + '"}', [("line 1", "api-token")]),
        ('{}\n"ada\\u0040example.org"', [("line 2", "email")]),
        (f'INFO {{"to": "{EMAIL}", "runId": "a b"}}', [("line 1", "email")]),
        ("[" * 70 + "]" * 70, [("$" + "[0]" * 64, "depth-limit")]),
        pytest.param("[" * 200_000, [("$" + "[0]" * 64, "depth-limit")], id="very deep"),
    ],
)
def test_a_finding_is_placed_and_never_shown(scanned, text, findings):
    assert scanned(text) == findings


def test_the_symbols_of_a_password_are_masked_too(kya):
    Path("a.json").write_text('{"password": "x!#%&?~7"}')
    assert kya("scan", "a.json", "--json", code=2).json["findings"][0]["redacted"] == "a******9"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_from_windows_are_read(scanned, encoding):
    assert scanned({"to": EMAIL}, encoding=encoding) == [("$.to", "email")]


def test_free_text_where_a_code_belongs_is_not_personal_data_by_itself(scanned):
    record = receipt(1, runId="run for Jo", artifactDigest="see the log", note="Jo was upset")
    assert [rule for _, rule in scanned([record, {"note": "not in a record"}])] == [
        *("coded-field-free-text", "digest-field-malformed", "digest-only-free-text")
    ]
    assert scanned([record], "--rules", "pii", code=0) == []


def test_what_was_not_read_is_never_clean(kya):
    for folder in ("data/node_modules", "empty"):
        Path(folder).mkdir(parents=True)
    for name in ("data/node_modules/a.json", "data/notes.txt"):
        Path(name).write_text(EMAIL)
    Path("data/fine.JSON").write_text("{}")
    assert kya("scan", "data", "--json").json["scanned"] == ["data/fine.JSON"]
    kya("scan", "data", "--ext", "md, .txt", code=2)

    Path("data/link.json").symlink_to("fine.JSON")
    Path("data/linked").symlink_to("node_modules")
    Path("data/binary.json").write_bytes(b"text\0")
    Path("data/latin.json").write_bytes(b"caf\xe9 noir")
    os.mkfifo("data/pipe.json")
    with Path("data/large.json").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    report = kya("scan", "data", "empty", "absent", "--json", code=1).json
    assert (report["clean"], report["summary"]["errors"]) == (False, 8)
    assert "not scanned" in kya("scan", "data", "--ext", "*", code=2).out


def test_a_name_cannot_control_the_terminal(kya):
    Path("a\x1b[2J.json").write_text(json.dumps({"\x1b[2J": EMAIL}))
    assert "\x1b" not in kya("scan", ".", code=2).out
