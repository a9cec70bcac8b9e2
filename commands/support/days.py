"""A time, or a date that stands for a whole day in UTC."""

import re

from ...ledger.format.times import to_time

_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def start_of(given: str) -> str:
    return _as_time(given, "00:00:00.000")


def end_of(given: str) -> str:
    return _as_time(given, "23:59:59.999")


def _as_time(given: str, time_of_day: str) -> str:
    day = given.strip()
    return to_time(f"{day}T{time_of_day}Z" if _DAY.fullmatch(day) else given)
