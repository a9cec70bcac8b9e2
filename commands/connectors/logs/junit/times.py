"""The times that JUnit's many writers put in `timestamp`."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone

from dateutil import parser

from .....ledger.format.errors import RefusedError
from .....ledger.format.times import to_time

# Without its zone, a time is taken at its earliest, so that no run looks fresher than it is.
_EARLIEST_ZONE = timezone(timedelta(hours=14))
# Names that mean several zones, such as CST, IST and BST, are left out.
_ZONES_BY_HOURS = {
    -8: "PST",
    -7: "MST PDT",
    -6: "MDT",
    -5: "EST",
    -4: "EDT",
    0: "UTC GMT WET",
    1: "CET WEST",
    2: "CEST EET",
    3: "EEST",
    8: "HKT SGT",
    9: "JST KST",
    10: "AEST",
    11: "AEDT",
}
_HOURS_BY_ZONE = {name: hours for hours, names in _ZONES_BY_HOURS.items() for name in names.split()}
_SINCE_1970 = re.compile(r"0|[0-9]{10}(\.[0-9]+)?|(?P<milliseconds>[0-9]{13})")
# Java and JavaScript mean east by GMT+2, and dateutil would take it for west.
_AROUND_AN_OFFSET = re.compile(r"(GMT|UTC)(?=[+-][0-9])| \(.*\)$")
_LONGEST = 100


@dataclass(frozen=True, order=True)
class Stamp:
    time: str
    zone_unknown: bool

    @property
    def is_placeholder(self) -> bool:
        """Tools write their clock's zero for a suite that never started."""
        return self.time < "1971"


def read_stamp(text: str) -> Stamp | None:
    """Return None for text that is not one certain date."""
    with suppress(ValueError, ArithmeticError, RefusedError):
        if len(text) <= _LONGEST and (moment := _moment(text.strip())):
            zoned = moment if moment.tzinfo else moment.replace(tzinfo=_EARLIEST_ZONE)
            return Stamp(to_time(zoned), zone_unknown=not moment.tzinfo)
    return None


def _moment(text: str) -> datetime | None:
    if number := _SINCE_1970.fullmatch(text):
        return datetime.fromtimestamp(float(text) / (1000 if number["milliseconds"] else 1), UTC)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if not re.search("[0-9]{4}", text):
        return None
    text, year_first = _AROUND_AN_OFFSET.sub("", text), text[:4].isdigit()
    # dateutil fills gaps and guesses at 01/02, so a date is certain only if both readings agree.
    one, other = (
        parser.parse(text, default=default, dayfirst=day_first, tzinfos=_zone)
        for default, day_first in [
            (datetime.min, False),
            (datetime.min.replace(2, 3, 3), not year_first),
        ]
    )
    return one if one == other else None


def _zone(name: str | None, seconds: int | None) -> timezone | None:
    if seconds is not None:
        return timezone(timedelta(seconds=seconds))
    return timezone(timedelta(hours=_HOURS_BY_ZONE[name])) if name in _HOURS_BY_ZONE else None
