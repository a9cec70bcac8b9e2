import pytest

from kya.ledger import RefusedError
from kya.ledger.format.times import from_millis, is_time, later, millis, to_time


@pytest.mark.parametrize(
    "time", ["0000-01-01T00:00:00.000Z", "0000-02-29T23:59:59.999Z", "9999-12-31T23:59:59.999Z"]
)
def test_the_whole_range_survives_a_round_trip(time):
    assert is_time(time)
    assert from_millis(millis(time)) == time


@pytest.mark.parametrize(
    ("time", "step"), [("0000-01-01T00:00:00.000Z", -1), ("9999-12-31T23:59:59.999Z", 1)]
)
def test_leaving_the_range_is_refused(time, step):
    with pytest.raises(RefusedError, match="the year"):
        later(time, step)


@pytest.mark.parametrize(
    "text", ["2026-02-29T00:00:00.000Z", "2026-01-01T24:00:00.000Z", "2026-01-01T00:00:60.000Z"]
)
def test_an_instant_that_does_not_exist_is_no_time(text):
    assert not is_time(text)


def test_typed_times_are_converted_but_never_guessed():
    assert to_time("2026-06-01 14:00+02:00") == "2026-06-01T12:00:00.000Z"
    with pytest.raises(RefusedError, match="write it like 2026-12-25T00:00:00Z"):
        to_time("2026-12-25")
    with pytest.raises(RefusedError, match="has no zone"):
        to_time("2026-06-01T12:00")
    with pytest.raises(RefusedError, match="not an ISO 8601 time"):
        to_time("01/02/2026")
