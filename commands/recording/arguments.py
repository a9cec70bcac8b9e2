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
_LEAD = r"(?:[\s(;\ufeff]|(?:--|//|#)[^\r\n]*+|/\*(?>.*?\*/))*+"
# A `query` may as well be words for a search engine, and other arguments are mostly prose.
_MAY_BE_SQL = re.compile(
    rf"(?:{_LEAD}|[^;]*+;.*?\b)"
    r"(select|with|from|table|insert|update|upsert|delete|merge|replace|create|drop|alter|truncate"
    r"|copy|unload|grant|revoke|call|exec|execute|explain|describe|desc|summarize|pivot|unpivot"
    r"|attach|pragma|begin|declare|set|use|do|rename\s+table|load\s+data|refresh\s+materialized"
    r"|(export|import)\s+database|comment\s+on|vacuum\s+(full|into)|values(?=\s*\())\b",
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
        found, has_sql = sql.Touched(), False
        for name, value in _leaves(arguments, "query", MAX_DEPTH):
            if name in self.text_arguments and value is not WITHHELD:
                continue
            is_dataset = name in self.dataset_arguments or name.lower() in _TABLE_NAMES
            is_sql = name in self.sql_arguments or bool(_SQL_NAME.fullmatch(name))
            is_query = name.lower() in _QUERY_NAMES
            if not isinstance(value, str):  # bytes, or a query builder's object
                if value is WITHHELD or is_dataset or is_sql or is_query:
                    found |= sql.UNKNOWN
            elif is_dataset:
                found |= sql.named(value)
            elif is_sql or (is_query and "sql" in tool.lower()) or _is_plainly_sql(value, is_query):
                found, has_sql = found | sql.touched_by(value, self.dialect), True
            elif is_query and _MAY_BE_SQL.match(value):
                # "Delete my account" parses too, and must not be taken for a write.
                touched = sql.touched_by(value, self.dialect)
                found, has_sql = found | (sql.UNKNOWN if touched.writes else touched), True
        known = found.known and len(found.datasets) <= DATASETS_PER_CALL
        return {
            "sql": "unknown" if not known else "parsed" if has_sql else "none",
            "writes": found.writes,
            "datasets": sorted(found.datasets)[:DATASETS_PER_CALL],
        }


def _is_plainly_sql(text: str, is_query: bool) -> bool:
    """A query's first statement may be one that we do not know, as in `SHOW x; DROP TABLE y`."""
    return any(map(_IS_PLAINLY_SQL.match, [text, *text.split(";")] if is_query else [text]))


def _leaves(value: Any, name: str, depth: int) -> Iterator[tuple[str, Any]]:
    """Yield all that could be text, with its member's name. What lies too deep is WITHHELD."""
    if not depth:
        yield name, WITHHELD
    elif isinstance(value, Mapping):
        for member, inner in value.items():
            yield from _leaves(inner, str(member), depth - 1)
    elif isinstance(value, list | tuple | set | frozenset):
        for inner in value:
            yield from _leaves(inner, name, depth - 1)
    elif value.strip() if isinstance(value, str) else not isinstance(value, int | float | None):
        yield name, value
