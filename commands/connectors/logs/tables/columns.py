"""What each of a table's columns is for."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal, get_args

from .....ledger.format.errors import RefusedError

ColumnRole = Literal[
    "id", "pass", "score", "error", "status", "repeat", "question", "time", "model", "cost"
]
ROLES: tuple[ColumnRole, ...] = get_args(ColumnRole)
SCORE_ROLES: tuple[ColumnRole, ...] = ("pass", "score")

_SINGLE: tuple[ColumnRole, ...] = ("id", "repeat", "time", "model", "cost")
# Errors are found unasked, since a forgotten option must not hide them.
_USUAL_NAMES: dict[ColumnRole, re.Pattern[str]] = {
    "id": re.compile("id"),
    "pass": re.compile("pass|passed"),
    "score": re.compile("score"),
    "error": re.compile(
        r"((?!input|reference|expect).+[./])?"
        r"((error|exception)s?([ _.-]?(message|msg|type))?(\..+)?|traceback)"
    ),
    "status": re.compile("status|state"),
    "repeat": re.compile("repeat|repetition|epoch"),
    "time": re.compile("timestamp"),
}


@dataclass(frozen=True)
class ColumnChoices:
    """The names, in which `*` is any text, that the user gave for each role."""

    names: Mapping[ColumnRole, Sequence[str]]

    @classmethod
    def parse(cls, given: Iterable[str]) -> "ColumnChoices":
        names: dict[ColumnRole, list[str]] = {}
        for entry in given:
            word, equals, name = entry.partition("=")
            role = next((each for each in ROLES if each == word.strip()), None)
            if not (role and equals):
                raise RefusedError(
                    f"--column takes ROLE=NAME, where ROLE is one of {', '.join(ROLES)}; "
                    f"got {entry!r:.60}"
                )
            names.setdefault(role, []).extend([name] if name.strip() else [])
        return cls(names)

    def roles_of(self, column: str) -> list[ColumnRole]:
        chosen = [role for role, names in self.names.items() if _any_fits(names, column)]
        settled = {*self.names, *(SCORE_ROLES if self.names.keys() & SCORE_ROLES else ())}
        return chosen or [
            role
            for role, usual in _USUAL_NAMES.items()
            if role not in settled and usual.fullmatch(plain(column))
        ]

    def having(self, columns: Iterable[str], *roles: ColumnRole) -> list[str]:
        return [name for name in columns if any(role in roles for role in self.roles_of(name))]

    def scorer_name(self, column: str) -> str:
        """Spell it as the user did, or else in lower case: a header's case names no new scorer."""
        given = (name for role in SCORE_ROLES for name in self.names.get(role, ()))
        spelled = next((name for name in given if plain(name) == plain(column)), None)
        return spelled.strip() if spelled else plain(column)

    def absent(self, columns: Collection[str], role: ColumnRole) -> list[str]:
        names = self.names.get(role, ())
        return [name for name in names if not any(_any_fits([name], each) for each in columns)]

    def require_fit(self, columns: Collection[str], *, needs_scores: bool) -> None:
        """JSON has no column for a score that no row got, so a run of errors need not show any."""
        for role in ROLES:
            found = self.having(columns, role)
            if (absent := self.absent(columns, role)) and (needs_scores or role not in SCORE_ROLES):
                raise RefusedError(f"it has no column {absent[0]!r:.60}; {listed(columns)}")
            if role in _SINGLE and len(found) > 1:
                raise RefusedError(
                    f"{found[0]!r:.60} and {found[1]!r:.60} could each be its {role}; "
                    f"choose one with --column {role}=NAME"
                )
        if not self.having(columns, "id"):
            raise self.without_id(columns)
        declared = not needs_scores and any(self.names.get(role) for role in SCORE_ROLES)
        if not (declared or self.having(columns, *SCORE_ROLES)):
            raise RefusedError(
                "name the column of its results, with --column pass=NAME if it says right or "
                f"wrong, or --column score=NAME if it holds numbers; {listed(columns)}"
            )

    def without_id(self, columns: Collection[str]) -> RefusedError:
        if names := self.names.get("id"):
            return RefusedError(f"it has no column {names[0]!r:.60}; {listed(columns)}")
        return RefusedError(
            "to read it as a table, name the column of the items' ids with --column id=NAME, and "
            f"that of the results with --column pass=NAME or score=NAME; {listed(columns)}"
        )


def plain(text: str) -> str:
    return " ".join(text.split()).casefold()


def listed(columns: Collection[str]) -> str:
    names = [f"{name!r:.40}" for name in columns if name]
    return f"its columns are {', '.join(names[:40])}{', ...' if len(names) > 40 else ''}"


def _any_fits(names: Iterable[str], column: str) -> bool:
    return any(fnmatchcase(plain(column), re.sub(r"([\[?])", r"[\1]", plain(n))) for n in names)
