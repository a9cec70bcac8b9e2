"""JSON, bundles, pins, keys and originals past their limits, under a memory cap."""

import json
from pathlib import Path

import pytest

from kya.ledger import Ledger, RefusedError
from tests.ledger.support import hashed, read_lines, reading, receipt, reopen, write_lines
from tests.torture.limits.capped import MEMORY
from tests.torture.limits.inputs import costly, endless, nested, tiny_values

MIB = 1 << 20


@pytest.mark.parametrize(
    ("words", "start", "cause"),
    [
        pytest.param("append big", b"[", "larger than 268,435,456", marks=costly),
        ("currency --subject bot --policy big", b"{", "larger than 1,048,576"),
        ("verify big", b"{", "larger than 1,048,576"),
        ("audit --head big", b"0", "larger than 1,048,576"),
        ("audit --pin big", b"{", "larger than 33,554,432"),
        ("audit --ledger big", b"{", "longer than 16,777,216"),
        ("key grant big --name big", b"-----BEGIN", "larger than 1,048,576"),
        ("append small --key big", b"-----BEGIN", "larger than 1,048,576"),
        ("vc verify big --issuer .kya/keys/ledger.pub", b"x", "larger than 2,097,152"),
        ("correct 0 --reason big --details-file big", b"x", "larger than 67,108,864"),
    ],
)
def test_a_file_larger_than_memory(refuses, words, start, cause):
    Path("small").write_text('{"schema": "kya.profile/v1"}')
    endless("big", start)
    refuses(words, cause)


@pytest.mark.parametrize(
    "words",
    [
        "audit --pin /dev/zero",
        "audit --ledger /dev/zero",
        "currency --subject a --policy /dev/zero",
    ],
)
def test_a_file_that_never_ends(refuses, words):
    refuses(words, " than ")


def document(value):
    return f'{{"schema": "kya.profile/v1", "a": {value}}}\n'


PAST_THE_LIMITS = {
    "one level too deep": (lambda: nested(33), "more than 32 levels"),
    "very deep": (lambda: nested(400_000), "more than 32 levels"),
    "many values": (lambda: tiny_values(300_003), "more than 100,000 values"),
    "many bytes": (lambda: json.dumps("x" * MIB), "larger than 1,048,576"),
    "a long number": (lambda: "9" * 900_000, "beyond 2^53-1"),
    "a large exponent": (lambda: "1e999999999", "beyond 2^53-1"),
}


@pytest.fixture(params=PAST_THE_LIMITS)
def too_much(request):
    make, cause = PAST_THE_LIMITS[request.param]
    return make(), cause


@pytest.fixture
def bundle(capped):
    with Ledger(".kya") as ledger:
        ledger.export("bundle")
        ledger.pin("pin")
    return Path("bundle")


def test_json_past_each_limit(refuses, bundle, too_much):
    value, cause = too_much
    Path("file").write_text(document(value))
    refuses("append file", cause)
    refuses("currency --subject bot --policy file", cause)
    bundle.write_text(bundle.read_text().replace('"format":1', f'"format":1,"a":{value}'))
    refuses("audit --ledger bundle", cause, code=3)


def test_a_line_of_records_that_never_ends(refuses):
    endless("big", json.dumps(receipt(1)).encode() + b"\n")
    refuses("append big", "line 2: longer than 8,388,608")


def test_a_line_of_a_bundle_that_never_ends(refuses, bundle):
    endless(bundle, bundle.read_bytes())
    refuses("audit --ledger bundle", "line 4: the line is longer than 16,777,216", code=3)


def test_a_short_enough_line_of_a_bundle_that_would_fill_memory(refuses, bundle):
    bundle.write_text(f'{bundle.read_text()}{{"header":{tiny_values(16 * MIB - 99)}}}\n')
    refuses("audit --ledger bundle", "line 4: the line holds more than", code=3)


@costly
def test_a_short_enough_pin_that_would_fill_memory(refuses):
    Path("pin").write_text(tiny_values(32 * MIB - 99))
    refuses("audit --pin pin", "pin holds more")


def test_a_deep_pin(refuses):
    Path("pin").write_text(nested(MIB))
    refuses("audit --pin pin", "more than 32 levels")


@costly
@pytest.mark.parametrize(("member", "most"), [("streams", 100_000), ("originals", 200_000)])
def test_a_table_of_contents_that_lists_too_many(refuses, bundle, member, most):
    contents, *events = read_lines(bundle)
    write_lines(bundle, [contents | {member: [f"{n:064}" for n in range(most + 1)]}, *events])
    refuses("audit --ledger bundle", str(most), code=3)


@costly
def test_a_pin_with_too_many_streams(refuses, bundle):
    state = hashed("state")
    streams = [{"name": str(n), "length": 1, "state": state} for n in range(100_001)]
    Path("pin").write_text(json.dumps(json.loads(Path("pin").read_text()) | {"streams": streams}))
    refuses("audit --pin pin", "100000")


@costly
def test_an_original_has_no_limit_because_it_streams(capped):
    endless("big", size=MEMORY + MIB)
    with reopen(".kya") as ledger, Path("big").open("rb") as content:
        ledger.append([receipt(1, artifactDigest=ledger.originals.put(content))])
    for words in ("audit", "export --with-originals --out bundle", "audit --ledger bundle"):
        assert capped(words) == (0, "")
    assert Path("bundle").stat().st_size > MEMORY


def test_no_bundle_is_written_that_lists_more_than_a_reader_takes(capped, monkeypatch):
    monkeypatch.setattr("kya.ledger.exchange.bundles.write.MAX_STREAMS", 2)
    with reopen(".kya") as ledger:
        ledger.export("enough", reading("a"))
        with pytest.raises(RefusedError, match="a bundle lists at most"):
            ledger.export("too many", reading("a", "b"))
    assert not Path("too many").exists()
