"""A body is measured and counted before any of it is parsed."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kya.commands.server import checking, limits
from kya.commands.server.splitting import SplitBody
from kya.ledger import RefusedError
from tests.ledger.support import receipt, seeded

TEXT = st.text('"\\[]{},: a\né😀')
VALUES = st.recursive(
    TEXT | st.integers(),
    lambda each: st.lists(each, max_size=3) | st.dictionaries(TEXT, each, max_size=3),
    max_leaves=5,
)


@seeded(50)
@given(st.lists(st.dictionaries(TEXT, VALUES, max_size=3), max_size=3), TEXT, st.booleans())
def test_the_pieces_are_what_a_parser_finds(records, name, plain):
    sent = {"expect": {name: 1}, "records": records}
    split = SplitBody(json.dumps(sent, ensure_ascii=plain, indent=plain or None).encode())
    assert [json.loads(text) for text in split] == records
    assert json.loads(split.frame) == sent | {"records": [{}] * len(records)}


def test_long_runs_of_strings_and_escapes_are_followed():
    records = [{"a": ["]"] * n, "b": '"}\\' * n} for n in (333, 499, 500, 501, 1000, 2001)]
    assert list(map(json.loads, SplitBody(json.dumps({"records": records}).encode()))) == records


def test_a_body_that_is_cut_anywhere_is_not_json(monkeypatch):
    monkeypatch.setattr(limits, "SMALL_BODY_BYTES", 0)
    body = json.dumps({"records": [receipt(9)], "expect": {"a\\": 0}}).encode()
    permitted = checking.Permitted(frozenset([receipt(9)["proof"]["keyId"]]), ())
    assert checking.check_body(body, permitted).records.count == 1
    for length in range(len(body)):
        with pytest.raises(RefusedError, match="not valid JSON"):
            checking.check_body(body[:length], permitted)


@pytest.mark.parametrize(
    ("start", "piece", "words"),
    [
        (b'{"records":[', b"{},", "record 1: "),
        (b'{"records":[', b"0,", "apart from its records"),
        (b'{"records":[{"payload":[', b"{},", "100,000 values"),
        (b'{"records":[{"payload":[', b'"ab",', "sent in over"),
        (b'{"records":[{"payload":"', b"\\n", "sent in over"),
        (b'{"expect":{', b'"a":{},', "100,000 values"),
        (b"[", b"[],", "100,000 values"),
        (b"", b"[", "nested"),
    ],
)
def test_a_vast_body_is_refused_with_next_to_nothing_parsed(
    serve, monkeypatch, start, piece, words
):
    parsed, parse = [], checking.parse_container
    monkeypatch.setattr(
        checking, "parse_container", lambda text: parsed.append(text) or parse(text)
    )
    answer = serve().post("/v1/records", start + piece * (2 * limits.FRAME_BYTES // len(piece)))
    assert (answer.status, parsed in ([], ["{}"])) == (422, True)
    assert words in answer.json()["error"]["message"]


def test_a_reader_may_send_only_a_small_body(ledger, serve):
    client, path = serve(), f"/v1/heads/{ledger.view().head}/streams"
    bodies = b" " * (limits.READ_BODY_BYTES + 1), {"names": [{}] * 1000}, {"names": ["a\n"]}, b"{"
    assert [client.post(path, body).status for body in bodies] == [413, 422, 422, 400]
    longest = [f"{number:0256}" for number in range(1000)]
    assert len(client.post(path, {"names": longest}).json()["streams"]) == 1000
