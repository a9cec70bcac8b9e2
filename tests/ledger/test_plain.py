"""The quick reading of plain records accepts nothing that the full checks would not."""

import json
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kya.ledger import RefusedError, VerificationError, canon, events, intake
from kya.ledger.canonical import parse_stored
from kya.ledger.envelopes import check_form
from kya.ledger.events import Header
from kya.ledger.intake import Line, check_record
from kya.ledger.plain import read_plain
from kya.ledger.records import ANY_PAYLOAD
from kya.ledger.times import is_time
from tests.ledger.support import NOW, hashed, new_ledger, receipt, seeded

RECEIPT = "kya.evidence/v1"
HEADER = Header(NOW, hashed("prev"), hashed("record"), 7, ("agent:a", "agent:b"), RECEIPT).encode()
ODD_BYTES = b'"\\ ,:0g9A\x00\x7f\xff{}'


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


@pytest.mark.parametrize("kind", [RECEIPT, "kya-ledger.seal/v1"])
def test_what_is_read_plainly_is_canonical_and_well_formed(kind, tmp_path):
    with new_ledger(tmp_path) as ledger:
        record = canon(receipt(1)) if kind == RECEIPT else ledger.view().seal.stored.record
    accepted = [
        (each, plain) for each in one_byte_away(record) if (plain := read_plain(each, kind))
    ]
    assert len(accepted) > 100
    for changed, (envelope, signer) in accepted:
        assert envelope == parse_stored(changed)
        assert (canon(envelope), check_form(envelope, ANY_PAYLOAD)) == (changed, signer)
        assert envelope["payload"]["schema"] == kind


def test_a_header_reads_the_same_either_way():
    quick = [outcome(Header.decode, each) for each in one_byte_away(HEADER)]
    with mock.patch.object(events, "_PLAIN_HEADER", mock.Mock(fullmatch=lambda _: None)):
        assert [outcome(Header.decode, each) for each in one_byte_away(HEADER)] == quick
    assert sum(isinstance(each, Header) for each in quick) > 100


def test_no_day_that_does_not_exist_is_plain():
    days = [f"2027-{month:02}-{day:02}" for month in range(14) for day in range(33)]
    for time in [f"{day}T00:00:00.000Z" for day in days] + ["2027-01-01T00:60:00.000Z"]:
        record = canon(receipt(1, observedAt=time))
        assert bool(read_plain(record, RECEIPT)) == is_time(time), time


def test_a_rule_between_members_still_holds():
    assert read_plain(canon(receipt(1, expiresAt=NOW)), RECEIPT) is None


@pytest.mark.parametrize("member", ['"outcome":"pass",', '"outcome":0,', '"outcom\\u0065":"",'])
def test_a_line_with_a_repeated_member_is_refused(member):
    line = json.dumps(receipt(1)).replace('"outcome"', member + '"outcome"')
    with pytest.raises(RefusedError, match="appears twice"):
        check_record(Line(line))


@seeded(300)
@given(st.integers(0, 1000), st.integers(0, 3), st.text('"\\ ,:0u{}[]e\ud800', max_size=4))
def test_a_line_reads_the_same_either_way(place, dropped, added):
    text = json.dumps(receipt(1))
    line = Line(text[:place] + added + text[place + dropped :])
    quick = outcome(check_record, line)
    with mock.patch.object(intake, "read_plain", lambda *_: None):
        assert outcome(check_record, line) == quick
