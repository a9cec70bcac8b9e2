"""Which of a call's arguments hold SQL or name a dataset."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...ledger.canonical import MAX_DEPTH, Json
from ...ledger.records.runtime import DATASETS_PER_CALL
from . import sql

# Stands for arguments that the observer was not shown.
WITHHELD = object()

_SQL_NAME = re.compile(r"(.*[_.-]|raw)?(sql|stmt)([_.-]?(query|statement|text))?", re.IGNORECASE)
_QUERY_NAMES = ("query", "queries", "statement", "statements")
_TABLE_NAMES = ("table", "table_name", "tablename", "tables", "dataset", "dataset_name", "datasets")
_LEAD = r"(?:[\s(;]|--[^\n]*+|/\*(?>.*?\*/))*+"
# A `query` may as well be words for a search engine, and other arguments are mostly prose.
_STARTS_LIKE_SQL = re.compile(
    rf"{_LEAD}(select|with|from|table|insert|update|delete|merge|replace|create|drop|alter|truncate"
    r"|copy|grant|revoke|call|exec|execute|explain|describe|summarize|pivot|attach|pragma|begin"
    r"|set|use|do)\b",
    re.IGNORECASE | re.DOTALL,
)
_IS_PLAINLY_SQL = re.compile(
    rf"{_LEAD}(select\s+(distinct\s+)?(\*|\w++\(|[^\s,]++\s*+(,|from\b|as\b))"
    r"|with\s+(recursive\s+)?\S++\s+as\s*\(|insert\s+into\s|update\s+\S++\s+set\s"
    r"|delete\s+from\s|merge\s+into\s"
    r"|(create|drop|alter|truncate)\s+(or\s+replace\s+)?(table|view)\s)",
    re.IGNORECASE | re.DOTALL,
)


@dataclass(frozen=True)
class SqlReading:
    """The names given here are taken besides the usual ones."""

    dialect: str | None = None
    sql_arguments: Sequence[str] = ()
    dataset_arguments: Sequence[str] = ()
    text_arguments: Sequence[str] = ()

    def __post_init__(self) -> None:
        sql.require_dialect(self.dialect)

    def members(self, tool: str, arguments: Any) -> Json:
        """Return all that a record keeps of the arguments."""
        found, has_sql = sql.Touched(known=arguments is not WITHHELD), False
        for name, text in _texts(arguments, "query", MAX_DEPTH):
            if name in self.text_arguments:
                continue
            if text is None:
                found |= sql.UNKNOWN
            elif name in self.dataset_arguments or name.lower() in _TABLE_NAMES:
                found |= sql.named(text)
            elif self._is_sql(tool, name, text):
                found, has_sql = found | sql.touched_by(text, self.dialect), True
            elif name.lower() in _QUERY_NAMES and _STARTS_LIKE_SQL.match(text):
                # "Delete my account" parses too, and must not be taken for a write.
                touched = sql.touched_by(text, self.dialect)
                found, has_sql = found | (sql.UNKNOWN if touched.writes else touched), True
        known = found.known and len(found.datasets) <= DATASETS_PER_CALL
        return {
            "sql": "unknown" if not known else "parsed" if has_sql else "none",
            "writes": found.writes,
            "datasets": sorted(found.datasets)[:DATASETS_PER_CALL],
        }

    def _is_sql(self, tool: str, name: str, text: str) -> bool:
        if name in self.sql_arguments or _SQL_NAME.fullmatch(name):
            return True
        if name.lower() not in _QUERY_NAMES:
            return bool(_IS_PLAINLY_SQL.match(text))
        return "sql" in tool.lower() or bool(_IS_PLAINLY_SQL.match(text))


def _texts(value: Any, name: str, depth: int) -> Iterator[tuple[str, str | None]]:
    """Yield each string with the name of its member, or None where the nesting is too deep."""
    if not depth:
        yield name, None
    elif isinstance(value, str) and value.strip():
        yield name, value
    elif isinstance(value, Mapping):
        for member, inner in value.items():
            yield from _texts(inner, str(member), depth - 1)
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from _texts(inner, name, depth - 1)
