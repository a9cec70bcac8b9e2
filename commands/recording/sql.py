"""The datasets that SQL touches, and whether it writes. What cannot be read is never clean."""

import logging
import re
from dataclasses import dataclass
from functools import lru_cache

import sqlglot
from sqlglot import exp
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers

from ...ledger.errors import RefusedError

MAX_SQL = 200_000

# Its warnings quote the statement, which is an argument and may be private.
logging.getLogger("sqlglot").disabled = True

_WRITES = (exp.DML, exp.DDL, exp.Drop, exp.Alter, exp.TruncateTable, exp.Into, exp.Grant)
_HARMLESS = (exp.Query, exp.Values, exp.Describe, exp.Transaction, exp.Commit, exp.Rollback)
_SELF_CONTAINED = (exp.GenerateSeries, exp.Unnest, exp.Explode)
# MySQL and MariaDB run what stands in /*! */, and databases differ on whether comments nest.
_DOUBTFUL_COMMENT = re.compile(r"/\*(M?!|((?!\*/).)*?/\*)", re.DOTALL)
_PLAIN_NAME = re.compile(r"[\w$ .-]{1,200}")
_FILE_NAME = re.compile(r"\.(csv|tsv|parquet|jsonl?|ndjson|gz|xlsx)$", re.IGNORECASE)


@dataclass(frozen=True)
class Touched:
    """`known` is false if there may be more than this."""

    datasets: frozenset[str] = frozenset()
    writes: bool = False
    known: bool = True

    def __or__(self, other: "Touched") -> "Touched":
        both = self.datasets | other.datasets
        return Touched(both, self.writes or other.writes, self.known and other.known)


UNKNOWN = Touched(known=False)


def require_dialect(dialect: str | None) -> None:
    try:
        sqlglot.Dialect.get_or_raise(dialect)
    except ValueError as error:
        raise RefusedError(f"--sql-dialect: {error}") from None


def named(dataset: str) -> Touched:
    """A path or a URL is no dataset's name, and could hold a secret."""
    is_name = _PLAIN_NAME.fullmatch(dataset) and not _FILE_NAME.search(dataset)
    return Touched(frozenset([dataset.lower()])) if is_name and len(dataset) < 100 else UNKNOWN


@lru_cache(maxsize=256)
def touched_by(sql: str, dialect: str | None) -> Touched:
    if len(sql) > MAX_SQL or _DOUBTFUL_COMMENT.search(sql):
        return UNKNOWN
    try:
        # The dialect decides whether "T" and t are one name.
        parsed = filter(None, sqlglot.parse(sql, read=dialect))
        statements = [normalize_identifiers(each, dialect=dialect) for each in parsed]
    except Exception:  # on odd input its parser raises more than its own errors
        return UNKNOWN
    found = Touched()
    for statement in statements:
        if not isinstance(statement, exp.Semicolon):
            found |= _of_statement(statement)
    return found


def _of_statement(statement: exp.Expr) -> Touched:
    writes = any(isinstance(node, _WRITES) for node in statement.walk())
    found = Touched(writes=writes, known=writes or isinstance(statement, _HARMLESS))
    if not found.known or statement.find(exp.Command):
        return found | UNKNOWN
    if any(map(_may_hide_more, statement.walk())):
        found |= UNKNOWN
    for table in statement.find_all(exp.Table):
        if not all(isinstance(part, exp.Identifier) for part in table.parts) or not table.parts:
            found |= Touched(known=isinstance(table.this, _SELF_CONTAINED))  # a table function
        elif table.db or not _is_defined_by_with(table):
            found |= named(".".join(part.name for part in table.parts))
    return found


def _may_hide_more(node: exp.Expr) -> bool:
    """Whether a database could take for a table, or for a write, what sqlglot does not."""
    match node:
        case exp.In():  # SQLite's `x IN orders`
            return isinstance(node.args.get("field"), exp.Column)
        case exp.Lateral():  # a table function
            return not isinstance(node.this, (exp.Query, *_SELF_CONTAINED))
        case exp.Identifier():  # SQL Server needs no semicolon in `SELECT 1 DELETE FROM orders`
            return not node.quoted and node.name.lower() == "delete"
    return False


def _is_defined_by_with(table: exp.Table) -> bool:
    """In `WITH t AS (SELECT * FROM t)`, the inner t is the real table."""
    if isinstance(table.parent, exp.Into):
        return False
    path: list[exp.Expr] = [table]
    while parent := path[-1].parent:
        path.append(parent)
        for clause in (each for each in parent.iter_expressions() if isinstance(each, exp.With)):
            for cte in clause.expressions:
                if not clause.recursive and any(cte is step for step in path):
                    break
                if cte.alias == table.name:
                    # A statement cannot write to its own WITH, so that is the table again.
                    return not (isinstance(parent, _WRITES) and path[-2] is parent.this)
    return False
