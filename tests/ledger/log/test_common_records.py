"""The quick reading of plain records accepts nothing that the full checks would not."""

import json
import re
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kya.ledger import RefusedError, VerificationError, canon, sign
from kya.ledger.format.canonical import parse_stored
from kya.ledger.format.envelopes import check_form
from kya.ledger.format.shapes import ANYTHING, HASH, Array, Integer, Object, Pattern
from kya.ledger.format.times import is_time
from kya.ledger.log import common_records as plain
from kya.ledger.log import events
from kya.ledger.log.common_records import COMMON_TYPES, read_common
from kya.ledger.log.events import Header
from kya.ledger.records import ANY_PAYLOAD
from kya.ledger.records.campaign import ENDING, PLAN, START
from kya.ledger.records.result_tables import RESULT_TABLE, RESULT_TABLE_SHAPE, TABLE_PATTERNS
from kya.ledger.records.structure import SEAL
from kya.ledger.write import intake
from kya.ledger.write.intake import Line, check_record
from tests.ledger.support import NOW, hashed, key, receipt, seeded

RECEIPT = "kya.evidence/v1"
HEADER = Header(NOW, hashed("prev"), hashed("record"), 7, ("agent:a", "agent:b"), RECEIPT).encode()
ODD_BYTES = b'"\\ ,:0g9A\x00\x7f\xff{}'
A, B = hashed("a"), hashed("b")
STEP = {"campaign": A, "attemptId": "a-1+2", "subjectDigest": A}
PAYLOADS = {
    RECEIPT: receipt(1)["payload"],
    SEAL: {"at": NOW, "size": 10, **dict.fromkeys(("ledger", "prev", "root", "index"), A)},
    PLAN: {
        "name": "A plan",
        "createdAt": NOW,
        "deadline": NOW,
        "afterTheFact": False,
        **dict.fromkeys(("profileDigest", "evaluatorDigest", "policyDigest"), A),
        "assessors": [A],
        "attempts": [{"id": name, "subjectDigest": A} for name in ("a-0", "a-9")],
    },
    START: {**STEP, "startedAt": NOW},
    RESULT_TABLE: {
        "campaign": A,
        "attemptId": "a-1",
        "scorer": "match",
        "checkId": None,
        "sizeIsOwnWord": False,
        "ids": ["0", "test[a b]"],
        "outcomes": "CI",
        "epochs": "1,2",
        "scores": "A,-0.5e-9",
        "commonScores": ["1"],
        "executions": "......Ab_-09",
        "edited": "01",
        "earlierErrors": ",1",
        "durationsMs": "0,9.5",
        "costsUsd": "1e-9,",
    },
    ENDING: {
        **STEP,
        "status": "completed",
        "reason": None,
        "endedAt": NOW,
        "receipts": ["0" * 64, "9" + "0" * 63],
        "items": [],
        "originals": [],
        "imported": {"format": "junit", "run": "r", "series": "s", "startedAt": NOW},
    },
}


@pytest.fixture(autouse=True, scope="module")
def _patterns_from_the_first_record():
    with mock.patch.object(plain, "_CHECKED_FULLY_FIRST", 0):
        yield


def signed(kind, **members):
    return sign({"schema": kind, **PAYLOADS[kind], **members}, key("assessor"))


def one_byte_away(data):
    for place in range(len(data)):
        yield data[:place] + data[place + 1 :]
        for byte in ODD_BYTES:
            yield data[:place] + bytes([byte]) + data[place + 1 :]
            yield data[:place] + bytes([byte]) + data[place:]


def outcome(read, *arguments):
    try:
        return read(*arguments)
    except (RefusedError, VerificationError) as error:
        return str(error)


@pytest.mark.parametrize("kind", sorted(COMMON_TYPES))
def test_what_is_read_by_pattern_is_canonical_and_well_formed(kind):
    record = canon(signed(kind))
    accepted = [
        (each, found) for each in one_byte_away(record) if (found := read_common(each, kind))
    ]
    assert len(accepted) > 100
    for changed, (payload, signer) in accepted:
        envelope = parse_stored(changed)
        assert envelope["payload"] == payload
        assert (canon(envelope), check_form(envelope, ANY_PAYLOAD)) == (changed, signer)
        assert envelope["payload"]["schema"] == kind


def test_a_header_reads_the_same_either_way():
    quick = [outcome(Header.decode, each) for each in one_byte_away(HEADER)]
    with mock.patch.object(events, "_COMMON_HEADER", mock.Mock(fullmatch=lambda _: None)):
        assert [outcome(Header.decode, each) for each in one_byte_away(HEADER)] == quick
    assert sum(isinstance(each, Header) for each in quick) > 100


def test_no_day_that_does_not_exist_is_plain():
    days = [f"2027-{month:02}-{day:02}" for month in range(14) for day in range(33)]
    for time in [f"{day}T00:00:00.000Z" for day in days] + ["2027-01-01T00:60:00.000Z"]:
        record = canon(receipt(1, observedAt=time))
        assert bool(read_common(record, RECEIPT)) == is_time(time), time


@pytest.mark.parametrize(
    ("kind", "member", "fitting", "unfitting"),
    [
        (RECEIPT, "expiresAt", "2026-06-01T12:00:00.001Z", NOW),
        (PLAN, "name", "x" * 512, "x" * 513),
        (PLAN, "name", "x", ""),
        (PLAN, "assessors", [A], []),
        (PLAN, "assessors", [A, B], [A, A]),
        (PLAN, "assessors", [*map(hashed, range(256))], [*map(hashed, range(257))]),
        (ENDING, "originals", [*map(hashed, range(256))], [*map(hashed, range(257))]),
        (ENDING, "receipts", [A], []),
        (RESULT_TABLE, "ids", ["a", "x" * 256], ["a", "x" * 257]),
        (RESULT_TABLE, "ids", ["a", "a"], ["a", ""]),
        (RESULT_TABLE, "ids", ["a", "b"], ["a", "b", "c"]),
        (RESULT_TABLE, "scores", "A,A", "A,B"),
        (RESULT_TABLE, "commonScores", ["1"] * 26, ["1"] * 27),
    ],
    ids=lambda value: f"{value!s:.12}",
)
def test_bounds_and_rules_still_hold(kind, member, fitting, unfitting):
    assert read_common(canon(signed(kind, **{member: fitting})), kind)
    envelope = signed(kind, **{member: unfitting})
    assert read_common(canon(envelope), kind) is None
    with pytest.raises(RefusedError):
        check_form(envelope, ANY_PAYLOAD)


@pytest.mark.parametrize(
    "shape",
    [
        pytest.param(ANYTHING, id="no form"),
        pytest.param(Integer(1, 3), id="a narrower range"),
        pytest.param(Pattern(".+", "", ""), id="a pattern with escapes"),
        pytest.param(Array(HASH, 0, 2, distinct=True), id="distinct entries"),
        pytest.param(Object({"id": HASH}, rules={"id": print}), id="a rule"),
    ],
)
def test_a_shape_that_demands_more_gets_no_pattern(shape):
    with pytest.raises((KeyError, TypeError)):
        plain._spelling(shape)


@pytest.mark.parametrize("least", [0, 1, 2])
def test_a_pattern_counts_entries_as_its_shape_does(least):
    pattern = plain._spelling(Array(HASH, least, 3))
    fitting = [count for count in range(5) if re.fullmatch(pattern, canon([A] * count).decode())]
    assert fitting == list(range(least, 4))


@pytest.mark.parametrize("left_out", sorted(RESULT_TABLE_SHAPE.optional.keys() - {"commonScores"}))
def test_a_table_is_plain_without_an_optional_column(left_out):
    payload = signed(RESULT_TABLE)["payload"]
    del payload[left_out]
    assert read_common(canon(sign(payload, key("assessor"))), RESULT_TABLE)[0] == payload


def test_an_optional_member_that_sorts_first_is_left_to_the_full_checks():
    pattern = plain._spelling(Object({"b": HASH}, {"a": HASH, "c": HASH}))
    spelled = {names: canon(dict.fromkeys(names, A)).decode() for names in ("ab", "b", "bc", "c")}
    assert [names for names, text in spelled.items() if re.fullmatch(pattern, text)] == ["b", "bc"]


@seeded(300)
@given(st.data())
def test_no_column_of_a_table_needs_an_escape(data):
    source = re.sub(r"(?<=[*?}])\+", "", data.draw(st.sampled_from(TABLE_PATTERNS)).source)
    text = data.draw(st.from_regex(source.replace("2500", "9"), fullmatch=True))
    assert canon(text) == f'"{text}"'.encode("ascii")


def test_a_type_without_a_pattern_takes_the_full_checks():
    assert read_common(canon(sign({"schema": "future/v1"}, key("assessor"))), "future/v1") is None


def test_a_large_record_takes_the_checks_that_know_the_limits():
    record = canon(signed(ENDING, items=[*map(hashed, range(1000))]))
    assert read_common(record, ENDING) is None


@pytest.mark.parametrize("member", ['"outcome":"pass",', '"outcome":0,', '"outcom\\u0065":"",'])
def test_a_line_with_a_repeated_member_is_refused(member):
    line = json.dumps(receipt(1)).replace('"outcome"', member + '"outcome"')
    with pytest.raises(RefusedError, match="appears twice"):
        check_record(Line(line))


@seeded(300)
@given(st.integers(0, 1000), st.integers(0, 3), st.text('"\\ ,:0u{}[]e\ud800', max_size=4))
def test_a_line_reads_the_same_either_way(place, dropped, added):
    text = json.dumps(receipt(1)) if place % 2 else canon(receipt(1)).decode() + "\n"
    line = Line(text[:place] + added + text[place + dropped :])
    quick = outcome(check_record, line)
    with mock.patch.object(intake, "read_common", lambda *_: None):
        assert outcome(check_record, line) == quick
