"""What a cell says, in the spellings of programs and of spreadsheets."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

from ..score_sheets import ERROR, MISSING, RIGHT, WRONG, Mark

_NOTHING = frozenset(
    ("", "-", "nan", "na", "n/a", "#n/a", "<na>", "null", "none", "nat", "[]", "{}")
)
# A spreadsheet writes TRUE and FALSE in its user's language.
_YES = "true yes y pass passed correct wahr vrai verdadero verdadeiro vero waar"
_NO = "false no n fail failed incorrect falsch faux falso onwaar"
_BROKEN = "error errored exception crashed timeout timed_out"
_UNRUN = "skip skipped pending queued running in_progress not_run cancelled canceled aborted"
_FINE = "ok success succeeded successful complete completed done finished"
_MARKS = {
    word: mark
    for words, mark in [(_YES, RIGHT), (_NO, WRONG), (_BROKEN, ERROR), (_UNRUN, MISSING)]
    for word in words.split()
}
_STATUSES = _MARKS | dict.fromkeys(_FINE.split(), RIGHT) | {"failure": WRONG}
_NUMBER = re.compile(
    r"(?P<number>[-+]?(?:[0-9]{1,40}(?:[.,][0-9]{0,60})?|[.,][0-9]{1,60})(?:e[-+]?[0-9]{1,3})?)"
    r"\s?(?P<percent>%)?",
    re.IGNORECASE,
)
_MAY_BE_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")


def is_empty(text: str) -> bool:
    return text.casefold() in _NOTHING


def is_result(text: str) -> bool:
    return bool(word_mark(text) or _NUMBER.fullmatch(text))


def states_an_error(text: str) -> bool:
    is_denial = text in ("0", "0.0") or text.casefold() in (
        "false",
        "no",
        "falsch",
        "faux",
        "falso",
    )
    return not (is_denial or is_empty(text))


def word_mark(text: str) -> Mark | None:
    return _MARKS.get(_as_word(text))


def status_mark(text: str) -> Mark | None:
    """`RIGHT` says only that the row ran to its end."""
    return RIGHT if is_empty(text) else _STATUSES.get(_as_word(text))


def comparable_cell(text: str) -> str:
    """Spell a cell so that saving the table in another way is unlikely to change it."""
    if mark := word_mark(text):
        return mark.outcome
    if number := _NUMBER.fullmatch(text):
        return str(_value(number).normalize())
    return text


@dataclass(frozen=True)
class NumberStyle:
    """`decimal_marks` are those that a column is known to use."""

    decimal_marks: frozenset[str]

    @classmethod
    def of(cls, column: Iterable[str], delimiter: str | None) -> "NumberStyle":
        certain = (t for t in column if _NUMBER.fullmatch(t) and not _MAY_BE_THOUSANDS.fullmatch(t))
        shown = frozenset(mark for text in certain for mark in ".," if mark in text)
        # Semicolons come from the countries in which 1.234 is a thousand and more.
        return cls(shown or frozenset("" if delimiter == ";" else "."))

    def is_ambiguous(self, text: str) -> bool:
        return bool(_MAY_BE_THOUSANDS.fullmatch(text)) and self.decimal_marks != {text[-4]}

    def number(self, text: str) -> Decimal | None:
        found = _NUMBER.fullmatch(text)
        return _value(found) if found and not self.is_ambiguous(text) else None


def _value(found: re.Match[str]) -> Decimal:
    number = Decimal(found["number"].replace(",", "."))
    return number / 100 if found["percent"] else number


def _as_word(text: str) -> str:
    return text.casefold().replace(" ", "_") if len(text) < 20 else ""
