"""A record type that is added later gets no quick reading that its shape would refuse."""

import pytest

from kya.ledger import canon, plain, sign
from kya.ledger.records import RECORD_TYPES
from kya.ledger.records.filing import RecordType, as_document
from kya.ledger.shapes import ANYTHING, BOOLEAN, Integer, Object, OneOf, Pattern
from tests.ledger.support import key

KIND = "example.later/v1"


@pytest.fixture
def read(monkeypatch):
    """Read a record whose one value is spelled as given, under a type of this shape."""

    def under(shape, spelled):
        monkeypatch.setitem(RECORD_TYPES, KIND, RecordType(shape, as_document))
        plain._form_of.cache_clear()
        record = canon(sign({"schema": KIND, "value": "?"}, key("assessor")))
        return plain.read_plain(record.replace(b'"?"', spelled), KIND)

    return under


def holding(member):
    return Object({"schema": OneOf(KIND), "value": member})


def test_a_type_of_plain_members_is_read(read):
    envelope, signer = read(holding(Integer(1)), b"4")
    assert (envelope["payload"]["value"], signer) == (4, key("assessor").public)


@pytest.mark.parametrize(
    ("shape", "spelled"),
    [
        pytest.param(ANYTHING, b"4", id="no object"),
        pytest.param(holding(BOOLEAN), b"None", id="a member without a spelling"),
        pytest.param(holding(Pattern(".+", "", "")), rb'"\u0061"', id="a pattern with escapes"),
        pytest.param(holding(Integer(1, 3)), b"4", id="a narrower range"),
    ],
)
def test_any_other_is_left_to_the_full_checks(read, shape, spelled):
    assert read(shape, spelled) is None
