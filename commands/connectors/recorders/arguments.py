"""Which of a call's arguments hold SQL or name a dataset. Text that is neither is a doubt."""

import re
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from datetime import date, time, timedelta
from functools import cached_property
from numbers import Number
from typing import Any, NamedTuple

from ....ledger.format.canonical import MAX_DEPTH, Json
from ....ledger.format.errors import RefusedError
from ....ledger.records.runtime import DATASETS_PER_CALL, MAX_DECLARED, NAMES_PER_CALL
from ....projections.runtime.declarations import (
    ANY_ARGUMENT,
    ArgumentKind,
    Declarations,
    argument_kind,
)
from ...support.masking import mask
from . import sql

# Stands for arguments that the observer was not shown.
WITHHELD = object()

_SQL_NAME = re.compile(r"(.*[_.-]|raw)?(sql|stmt)([_.-]?(query|statement|text))?", re.IGNORECASE)
_QUERY_NAMES = ("query", "queries", "statement", "statements")
_TABLE_NAMES = ("table", "table_name", "tablename", "tables", "dataset", "dataset_name", "datasets")
_MEMBER_NAME = re.compile(r"[\w$@.-]{1,64}")
_LEAD = r"(?:[\s(;\ufeff]|(?:--|//|#)[^\r\n]*+|/\*(?>.*?\*/))*+"
_FIRST_WORD = re.compile(rf"{_LEAD}(\w*)", re.DOTALL)
# Other text is not worth parsing: it would be a doubt in any case.
_MAY_BE_SQL = re.compile(
    rf"(?:\A{_LEAD}|;\s*+)"
    r"(select|with|from|table|insert|update|upsert|delete|merge|replace|create|drop|alter|truncate"
    r"|copy|grant|revoke|comment|explain|describe|desc|summarize|pivot|unpivot|pragma|show|begin"
    r"|start|set|use|values)\b",
    re.IGNORECASE | re.DOTALL,
)


class _Leaf(NamedTuple):
    """`path` names the argument, and then each member down to this value."""

    path: tuple[str, ...]
    value: object


@dataclass
class _Reading:
    """What one call's arguments show. The sets hold arguments' names."""

    certain: sql.Touched = field(default_factory=sql.Touched)
    by_guess: sql.Touched = field(default_factory=sql.Touched)
    has_sql: bool = False
    is_withheld: bool = False
    undeclared: set[str] = field(default_factory=set)
    unread: set[str] = field(default_factory=set)
    guessed: set[str] = field(default_factory=set)

    def guess(self, name: str, touched: sql.Touched) -> None:
        self.by_guess |= touched
        if touched.writes or touched.datasets:
            self.guessed.add(_recordable(name))


@dataclass(frozen=True)
class SqlReading:
    """An argument is declared as `TOOL.ARG`, or as `ARG` for every tool."""

    dialect: str | None = None
    sql_arguments: Sequence[str] = ()
    dataset_arguments: Sequence[str] = ()
    text_arguments: Sequence[str] = ()
    sql_functions: Sequence[str] = ()
    plain_resources: Sequence[str] = ()

    def __post_init__(self) -> None:
        sql.require_dialect(self.dialect)
        given = self.sql_arguments, self.dataset_arguments, self.text_arguments
        for names in (*given, self.sql_functions, self.plain_resources):
            if isinstance(names, str):
                raise RefusedError(f"declare a list of names, such as [{names!r}]")
            if len(names) > MAX_DECLARED or not all(name.strip() for name in names):
                raise RefusedError(f"declare at most {MAX_DECLARED} of a kind, and no empty name")

    @cached_property
    def declared(self) -> Declarations:
        return {
            "sql": sorted(set(self.sql_arguments)),
            "dataset": sorted(set(self.dataset_arguments)),
            "text": sorted(set(self.text_arguments)),
            "functions": sorted({name.lower() for name in self.sql_functions}),
            "resources": sorted(set(self.plain_resources)),
        }

    def members(self, tool: str, arguments: Any) -> Json:
        """Return all that a record keeps of the arguments."""
        reading = _Reading()
        for leaf in _leaves(arguments, ()):
            self._read(tool, leaf, reading)
        found = reading.certain | reading.by_guess
        rests_on_guess = not (reading.certain.writes or reading.certain.datasets)
        names: dict[str, Set[str]] = {
            "undeclared": reading.undeclared,
            "unread": reading.unread,
            "functions": found.functions.difference(self.declared["functions"]),
            "guessed": reading.guessed if rests_on_guess else set(),
            "schemas": found.schemas,
        }
        is_whole = (
            len(found.datasets) <= DATASETS_PER_CALL
            and max(map(len, names.values())) <= NAMES_PER_CALL
        )
        is_known = is_whole and reading.certain.known
        if not is_whole or reading.is_withheld:
            names["unread"] = set()  # no declaration about one argument would settle it
        return {
            "sql": "unknown" if not is_known else "parsed" if reading.has_sql else "none",
            "writes": found.writes,
            "datasets": sorted(found.datasets)[:DATASETS_PER_CALL],
            **{kind: sorted(each)[:NAMES_PER_CALL] for kind, each in names.items()},
        }

    def _read(self, tool: str, leaf: _Leaf, reading: _Reading) -> None:
        argument, name, value = leaf.path[0], leaf.path[-1], leaf.value
        if value is WITHHELD:
            reading.certain |= sql.UNKNOWN
            reading.is_withheld = True
            return
        own = argument_kind(self.declared, tool, name)
        inherited = argument_kind(self.declared, tool, *reversed(leaf.path), ANY_ARGUMENT)
        if own == "text":
            return
        # Calling a whole object text does not hide a member of it that plainly holds SQL.
        kind = inherited if inherited != "text" else None
        if kind := kind or ("sql" if _is_named_for_sql(tool, name) else None):
            touched = self._touched_as(kind, value)
            reading.certain |= touched
            reading.has_sql |= kind == "sql"
            if not touched.known:
                reading.unread.add(_recordable(name))
        elif not self._guess(name, value, reading) and inherited != "text":
            reading.undeclared.add(_recordable(argument))

    def _touched_as(self, kind: ArgumentKind, value: object) -> sql.Touched:
        if not isinstance(value, str):  # bytes, or a query builder's object
            return sql.UNKNOWN
        return sql.touched_by(value, self.dialect) if kind == "sql" else _dataset(value)

    def _guess(self, name: str, value: object, reading: _Reading) -> bool:
        """Take what an undeclared value seems to be. Return whether that accounts for all of it."""
        if not isinstance(value, str):
            return False
        if name.lower() in _TABLE_NAMES and (dataset := _dataset(value)).known:
            reading.guess(name, dataset)
            return True
        if not _MAY_BE_SQL.search(value):
            return False
        touched = sql.touched_by(value, self.dialect)
        if not touched.has_statement or _may_be_words(name, value, touched):
            return False
        reading.guess(name, touched)
        reading.has_sql |= touched.known or touched.writes
        return touched.known


def _is_named_for_sql(tool: str, name: str) -> bool:
    is_query = name.lower() in _QUERY_NAMES
    return bool(_SQL_NAME.fullmatch(name[-64:])) or (is_query and "sql" in tool.lower())


def _dataset(text: str) -> sql.Touched:
    """A server may paste the name into SQL, where "a UNION SELECT x FROM b" is no name."""
    is_clause = re.search(r"\s(select|from|join|delete|update|drop|truncate)\s", text, re.I)
    return sql.UNKNOWN if is_clause else sql.named(text)


def _may_be_words(name: str, text: str, touched: sql.Touched) -> bool:
    """A record must not keep the last word of "describe measles" as a dataset's name."""
    if touched.writes or name.lower() in _QUERY_NAMES or not (touched.datasets or touched.schemas):
        return False
    opening = _FIRST_WORD.match(text)
    first = opening[1] if opening else ""
    return not first.isupper() and first.lower() not in ("select", "with", "begin")


def _recordable(name: str) -> str:
    return name if _MEMBER_NAME.fullmatch(name) and mask(name) == name else ANY_ARGUMENT


def _leaves(value: Any, path: tuple[str, ...], depth: int = MAX_DEPTH) -> Iterator[_Leaf]:
    """Yield all that could be text. What lies too deep is WITHHELD."""
    if not depth:
        yield _Leaf(path or ("query",), WITHHELD)
    elif isinstance(value, Mapping):
        for member, inner in value.items():
            # The keys of a filter or a row are the caller's text as much as its values are.
            if path and (path[-1].lower() in _TABLE_NAMES or _recordable(str(member)) != member):
                yield from _leaves(member, path, depth - 1)
            yield from _leaves(inner, (*path, str(member)), depth - 1)
    elif isinstance(value, list | tuple | set | frozenset):
        for inner in value:
            yield from _leaves(inner, path, depth - 1)
    elif value.strip() if isinstance(value, str) else not _is_scalar(value):
        yield _Leaf(path or ("query",), value)


def _is_scalar(value: object) -> bool:
    return isinstance(value, Number | date | time | timedelta | None)
