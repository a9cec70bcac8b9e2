"""A header's streams are sorted and distinct, however few there are."""

import pytest

from kya.ledger import VerificationError
from kya.ledger.log.events import Header
from tests.ledger.support import NOW, hashed


def header(streams):
    return Header(NOW, hashed("prev"), hashed("record"), 7, tuple(streams), "kya.evidence/v1")


@pytest.mark.parametrize("streams", ["", "a", "ab", "abc"])
def test_every_stream_is_read(streams):
    assert Header.decode(header(streams).encode()) == header(streams)


@pytest.mark.parametrize("streams", ["aa", "ba", "abb", "acb"])
def test_repeated_or_unsorted_streams_are_refused(streams):
    with pytest.raises(VerificationError, match="its header is"):
        Header.decode(header(streams).encode())
