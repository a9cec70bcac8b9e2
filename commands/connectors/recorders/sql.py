"""The datasets that SQL touches, and whether it writes. What cannot be read is never clean."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import sqlglot
from sqlglot import TokenType, exp
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers

from ....ledger.format.errors import RefusedError
from ...support.masking import mask
from . import sql_names

MAX_SQL = 200_000
_MAX_NAMES = 1000

# Its warnings quote the statement, which is an argument and may be private.
logging.getLogger("sqlglot").disabled = True

_WRITES = (
    *(exp.DML, exp.DDL, exp.Drop, exp.Alter, exp.TruncateTable, exp.Into),
    *(exp.Grant, exp.Revoke, exp.Comment),
)
_READS = (exp.Query, exp.Values, exp.Pivot, exp.Set)
_TRANSACTIONS = (exp.Transaction, exp.Commit, exp.Rollback)
_CONDITIONS = (exp.Predicate, exp.Connector, exp.Not, exp.Paren)
_SELF_CONTAINED = (exp.GenerateSeries, exp.Unnest, exp.Explode, exp.Anonymous)
# Functions that sqlglot knows, and that read a file or advance a sequence.
_REACHING_OUT = ("readcsv", "readparquet", "nextvaluefor")
# MySQL and MariaDB run what stands in /*! */, and databases differ on whether comments nest.
_DOUBTFUL_COMMENT = re.compile(r"/\*(M?!|((?!\*/).)*?/\*)", re.DOTALL)
_PLAIN_NAME = re.compile(r"[\w$ .-]{1,99}")
_FILE_NAME = re.compile(r"\.(csv|tsv|parquet|jsonl?|ndjson|gz|xlsx)$", re.IGNORECASE)

# sqlglot reads the statements below in few dialects or none, so their opening words are read here.
_FLAGS = re.IGNORECASE | re.DOTALL
_NAME = r"""(?:[\w$.]|"[\w$ .-]*+"|`[\w$ .-]*+`|'[\w$ .,-]*+')++"""
_EXPLAINING = re.compile(
    r"(?P<verb>explain|describe|desc|summarize)\s++(?P<options>(?:\((?!\s*select\b)[\w\s,]*+\)\s*+"
    r"|(?:analy[sz]e|verbose|extended|formatted|query\s++plan|plan\s++for|table|format\s*+=\s*+\w++)"
    r"\s++)*+)(?P<rest>.+)",
    _FLAGS,
)
_SHOWING = re.compile(r"""show\s[\w\s$.,%*='"`-]++""", _FLAGS)
_PRAGMA = re.compile(rf"pragma\s++(?:\w++\.)?(\w++)\s*+(\(\s*+{_NAME}\s*+\))?", _FLAGS)
_SWITCHING = re.compile(
    r"(?:use\s++(?:(?:database|schema|catalog)\s++)?"
    r"|set\s++(?:(?:session|local)\s++)?(?:search_path|schema)\b\s*+(?:=|to\s)?\s*+)"
    rf"({_NAME}(?:\s*+,\s*+{_NAME})*+)",
    _FLAGS,
)
_SETTING = re.compile(
    r"set\s++(?:(?:session|local)\s++)?(?:(?:time\s++zone|names|role)\s++(?:'[^'\\]*+'|\w++)"
    r"|\w++\s++(?:on|off)|transaction\s++(?:(?:isolation|level|read|only|write|(?:un)?committed"
    r"|repeatable|serializable)[\s,]*+)++)",
    _FLAGS,
)
_SETTING_FOR_ALL = re.compile(r"set\s.*?\b(global|persist|persist_only|password)\b", _FLAGS)
_BEGINNING = re.compile(r"(?:begin|start)\s++transaction(?:\s++read\s++only)?|end", _FLAGS)
_REPLACING = re.compile(r"(?:replace|upsert)(?=\s++into\s)", _FLAGS)


@dataclass(frozen=True)
class Touched:
    """`known` is false if there may be more than this, and any of `functions` may do more too.

    `schemas` are those that it switched to. `has_statement` is false for what parses but may as
    well be words, such as "delete my account" or "commit".
    """

    datasets: frozenset[str] = frozenset()
    writes: bool = False
    known: bool = True
    functions: frozenset[str] = frozenset()
    schemas: frozenset[str] = frozenset()
    has_statement: bool = False

    def __or__(self, other: "Touched") -> "Touched":
        return Touched(
            self.datasets | other.datasets,
            self.writes or other.writes,
            self.known and other.known,
            self.functions | other.functions,
            self.schemas | other.schemas,
            self.has_statement or other.has_statement,
        )


UNKNOWN = Touched(known=False)
_READ = Touched(has_statement=True)


def require_dialect(dialect: str | None) -> None:
    try:
        sqlglot.Dialect.get_or_raise(dialect)
    except ValueError as error:
        raise RefusedError(f"--sql-dialect: {error}") from None


def named(dataset: str) -> Touched:
    return Touched(frozenset([dataset.lower()])) if _is_name(dataset) else UNKNOWN


def _is_name(text: str) -> bool:
    """A path or a URL is no name, and could hold a secret."""
    is_plain = _PLAIN_NAME.fullmatch(text) and not _FILE_NAME.search(text)
    return bool(is_plain) and all(mask(each) == each for each in (text, text.lower()))


@lru_cache(maxsize=256)
def touched_by(sql: str, dialect: str | None) -> Touched:
    if len(sql) > MAX_SQL or _DOUBTFUL_COMMENT.search(sql):
        return UNKNOWN
    try:
        statements = list(_statements(sql, dialect))
    except Exception:  # on odd input sqlglot raises more than its own errors
        return UNKNOWN
    found = Touched(known=bool(dialect) or not _depends_on_dialect(sql, statements))
    for statement in dict.fromkeys(statements):
        found |= _of_utility(statement, dialect) or _of_parsed(statement, dialect)
        if len(found.datasets) + len(found.functions) + len(found.schemas) > _MAX_NAMES:
            return found | UNKNOWN
    return found


def _statements(sql: str, dialect: str | None) -> Iterator[str]:
    """Yield each statement from its first word, so that one unreadable does not hide the rest."""
    start = None
    for token in sqlglot.tokenize(sql, read=dialect):
        if token.token_type != TokenType.SEMICOLON:
            start = token.start if start is None else start
        elif start is not None:
            yield sql[start : token.start].strip()
            start = None
    if start is not None:
        yield sql[start:].strip()


def _depends_on_dialect(sql: str, statements: list[str]) -> bool:
    """Whether some database may end a string or a comment elsewhere, and run what follows."""
    hides_semicolon = any(";" in statement for statement in statements)
    return bool(re.search(r"""\\['"]""", sql) or (hides_semicolon and re.search(r"[$#`\[]", sql)))


def _of_utility(statement: str, dialect: str | None) -> Touched | None:
    if explaining := _EXPLAINING.fullmatch(statement):
        rest = explaining["rest"]
        inner = _of_parsed(f"SELECT * FROM {rest}" if re.fullmatch(_NAME, rest) else rest, dialect)
        runs = explaining["verb"].lower() == "summarize" or "analy" in explaining["options"].lower()
        return replace(inner, writes=inner.writes and runs)
    if pragma := _PRAGMA.fullmatch(statement):
        name = pragma[1].lower()
        reports = name in sql_names.REPORTING_PRAGMAS and not pragma[2]
        return _READ if reports or name in sql_names.DESCRIBING_PRAGMAS else UNKNOWN
    if switching := _SWITCHING.fullmatch(statement):
        names = [each.strip() for each in re.sub("[\"'`]", "", switching[1]).split(",")]
        schemas = frozenset(name.lower() for name in names)
        return replace(_READ, schemas=schemas) if all(map(_is_name, names)) else UNKNOWN
    if _SHOWING.fullmatch(statement) or _SETTING.fullmatch(statement):
        return _READ
    if _SETTING_FOR_ALL.match(statement):
        return UNKNOWN
    if replacing := _REPLACING.match(statement):
        return _of_parsed(f"INSERT{statement[replacing.end() :]}", dialect)
    return Touched() if _BEGINNING.fullmatch(statement) else None


def _of_parsed(text: str, dialect: str | None) -> Touched:
    try:
        # The dialect decides whether "T" and t are one name.
        statement = normalize_identifiers(sqlglot.parse_one(text, read=dialect), dialect=dialect)
    except Exception:  # on odd input sqlglot raises more than its own errors
        return UNKNOWN
    writes = any(isinstance(node, _WRITES) for node in statement.walk())
    is_statement = writes or isinstance(statement, _READS)
    found = Touched(writes=writes, has_statement=is_statement and not _lacks_its_body(statement))
    is_known = is_statement or isinstance(statement, (*_TRANSACTIONS, *_CONDITIONS))
    if not is_known or statement.find(exp.Command):
        return found | UNKNOWN
    if any(map(_may_hide_more, statement.walk())):
        found |= UNKNOWN
    for function in statement.find_all(exp.Anonymous):
        found |= _of_function(function)
    for table in statement.find_all(exp.Table):
        if not all(isinstance(part, exp.Identifier) for part in table.parts) or not table.parts:
            found |= Touched(known=isinstance(table.this, _SELF_CONTAINED))  # a table function
        elif not _is_the_databases_own(table) and (table.db or not _is_defined_by_with(table)):
            found |= named(".".join(part.name for part in table.parts))
    return found


def _lacks_its_body(statement: exp.Expr) -> bool:
    """sqlglot accepts "update my address", "insert coin" and "copy that"."""
    match statement:
        case exp.Delete():
            return not statement.this
        case exp.Update():
            return not statement.expressions
        case exp.Insert():
            return not (statement.expression or statement.args.get("default"))
        case exp.Copy():
            return not any(each.is_string for each in statement.args.get("files") or ())
    return False


def _of_function(function: exp.Anonymous) -> Touched:
    """In `shop.now()` the schema makes it a user's function, whatever its name."""
    name, parent = function.name, function.parent
    if isinstance(parent, exp.Dot) and parent.expression is function:
        name = f"{parent.this.name}.{name}"
    elif isinstance(parent, exp.Table) and parent.db:
        name = f"{parent.db}.{name}"
    if name.lower().removeprefix("pg_catalog.") in sql_names.FUNCTIONS:
        return Touched()
    return Touched(functions=frozenset([name.lower()])) if _is_name(name) else UNKNOWN


def _is_the_databases_own(table: exp.Table) -> bool:
    if table.db:
        return table.db.lower() in sql_names.SCHEMAS
    return table.name.lower() in sql_names.TABLES


def _may_hide_more(node: exp.Expr) -> bool:
    """Whether a database could take for a table, or for a write, what sqlglot does not."""
    match node:
        case exp.In():  # SQLite's `x IN orders`
            return isinstance(node.args.get("field"), exp.Column)
        case exp.Lateral():  # a table function
            return not isinstance(node.this, (exp.Query, *_SELF_CONTAINED))
        case exp.Func() if node.key in _REACHING_OUT:
            return True
        case exp.Column():  # Oracle's and Snowflake's way to advance a sequence
            return node.name.lower() == "nextval"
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
