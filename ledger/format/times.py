"""KYA's one spelling of time, YYYY-MM-DDTHH:MM:SS.mmmZ. Such strings sort as their instants do."""

import re
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import NewType

from .errors import RefusedError

Timestamp = NewType("Timestamp", str)

SECOND = 1000
HOUR = 3600 * SECOND
DAY = 24 * HOUR
CLOCK_SKEW = 300 * SECOND

TIME_FORM = re.compile(r"\d{4}-\d\d-\d\dT([01]\d|2[0-3]):\d\d:\d\d\.\d{3}Z", re.ASCII)
_ORDINAL_DATE = re.compile(r"^(\d{4})-?(\d{3})(?=[T ])")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
# KYA allows the year 0000 and datetime does not. The calendar repeats every 400 years.
_CYCLE = 146_097 * DAY
_YEAR_ONE = -62_135_596_800_000


def is_time(text: str) -> bool:
    if not TIME_FORM.fullmatch(text):
        return False
    try:
        millis(text)
    except ValueError:
        return False
    return True


@lru_cache(maxsize=256)  # the events of a commit share their times
def millis(time: str) -> int:
    """Return the milliseconds since 1970 of a time in KYA's form."""
    if time.startswith("0000"):
        return millis("0400" + time[4:]) - _CYCLE
    return (datetime.fromisoformat(time) - _EPOCH) // _MILLISECOND


def from_millis(instant: int) -> Timestamp:
    if instant < _YEAR_ONE - 366 * DAY:
        raise RefusedError("a time falls before the year 0000")
    if instant < _YEAR_ONE:
        return Timestamp("0000" + from_millis(instant + _CYCLE)[4:])
    try:
        moment = _EPOCH + instant * _MILLISECOND
    except OverflowError:
        raise RefusedError("a time falls after the year 9999") from None
    return Timestamp(moment.isoformat(timespec="milliseconds").replace("+00:00", "Z"))


def later(time: str, milliseconds: int) -> Timestamp:
    return from_millis(millis(time) + milliseconds)


def to_time(given: str | datetime) -> Timestamp:
    """Convert a datetime, or any ISO 8601 time with a zone, to KYA's form."""
    if isinstance(given, str):
        if is_time(given):
            return Timestamp(given)
        try:
            moment = datetime.fromisoformat(
                _ORDINAL_DATE.sub(_calendar_date, given.strip().upper())
            )
        except ValueError:
            raise RefusedError(
                f"{given!r} is not an ISO 8601 time such as 2026-12-25T18:00:00Z"
            ) from None
    else:
        moment = given
    if moment.tzinfo is None:
        raise RefusedError(
            f"the time {given} has no zone; write it like {moment.isoformat()}Z, "
            "or with an offset like +01:00"
        )
    return from_millis((moment - _EPOCH) // _MILLISECOND)


def _calendar_date(ordinal: re.Match[str]) -> str:
    day = datetime.strptime(f"{ordinal[1]} {ordinal[2]} Z", "%Y %j %z").date()
    if day.year != int(ordinal[1]):
        raise ValueError("day 366 of a common year")
    return day.isoformat()


def system_clock() -> Timestamp:
    return to_time(datetime.now(UTC))
