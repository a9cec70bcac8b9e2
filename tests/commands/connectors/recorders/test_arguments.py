"""What is kept of a call's arguments."""

import pytest

from kya.commands.connectors.recorders.arguments import WITHHELD, SqlReading
from kya.ledger import RefusedError


def kept(arguments, tool="run", **reading):
    found = SqlReading(**reading).members(tool, arguments)
    is_in_doubt = found["undeclared"] or found["functions"]
    return "unknown" if is_in_doubt else found["sql"], found["writes"], " ".join(found["datasets"])


@pytest.mark.parametrize(
    ("sql", "writes", "datasets"),
    [
        (
            "SELECT * FROM \"Shop\".Orders o JOIN b USING (id) WHERE x = 'FROM c'",
            False,
            "b shop.orders",
        ),
        ("SELECT (SELECT 1 FROM a) UNION SELECT 2 FROM b; -- FROM c", False, "a b"),
        ("WITH t AS (SELECT * FROM a), u AS (SELECT * FROM t) SELECT * FROM u", False, "a"),
        ("WITH t AS (SELECT * FROM t) SELECT * FROM t", False, "t"),
        ("WITH t AS (SELECT * FROM u), u AS (SELECT 1) SELECT * FROM t", False, "u"),
        ("WITH RECURSIVE t AS (SELECT 1 UNION SELECT * FROM t) SELECT * FROM t", False, ""),
        ("SELECT * FROM t, (WITH t AS (SELECT 1) SELECT * FROM t) AS s", False, "t"),
        ("WITH t AS (SELECT 1) SELECT * FROM s.t", False, "s.t"),
        ("WITH t AS (SELECT 1) DELETE FROM t", True, "t"),
        ("WITH t AS (SELECT 1) SELECT * INTO t FROM t", True, "t"),
        ("WITH T AS (SELECT 1) SELECT * FROM t", False, ""),
        ('WITH "T" AS (SELECT 1) SELECT * FROM t', False, "t"),
        ("SELECT * FROM a, LATERAL (SELECT * FROM b) c, LATERAL UNNEST(a.x) d", False, "a b"),
        ("/* one */ SELECT * FROM a WHERE x IN (1, y) /* two */", False, "a"),
        ("WITH d AS (DELETE FROM a RETURNING *) SELECT * FROM d", True, "a"),
        ("SELECT 1; DROP TABLE a", True, "a"),
        ("SELECT * INTO b FROM a", True, "a b"),
        ("INSERT INTO b SELECT * FROM a", True, "a b"),
        ("UPDATE a SET x = 1", True, "a"),
        ("CREATE TABLE b AS SELECT * FROM a", True, "a b"),
        ("TRUNCATE TABLE a", True, "a"),
        ("BEGIN; SELECT * FROM a; COMMIT", False, "a"),
        ("truncate a", True, "a"),
        ("update a o set x = 1", True, "a"),
        ("insert or replace into a values (1)", True, "a"),
        ("REPLACE INTO a VALUES (1)", True, "a"),
        ("COMMENT ON TABLE a IS 'x'", True, "a"),
        ("EXPLAIN ANALYZE DELETE FROM a", True, "a"),
        ("EXPLAIN (FORMAT JSON, ANALYSE) DELETE FROM a", True, "a"),
        ("EXPLAIN SELECT 1; DELETE FROM a", True, "a"),
        ("SHOW TABLES; DELETE FROM a", True, "a"),
        ("EXPLAIN DELETE FROM a", False, "a"),
        ("/* why */ explain query plan select * from a;", False, "a"),
        ("EXPLAIN ANALYZE SELECT * FROM a", False, "a"),
        ("SHOW TABLES; show columns from a; SHOW CREATE TABLE a", False, ""),
        ("DESCRIBE a; desc table b", False, "a b"),
        ("SUMMARIZE a; SUMMARIZE SELECT * FROM b", False, "a b"),
        ("USE shop; SET search_path TO shop, public; SET TIME ZONE 'UTC'", False, ""),
        ("SET threads = 2; SET x = (SELECT 1 FROM a)", False, "a"),
        ("START TRANSACTION READ ONLY; SELECT now(), lower(x) FROM a; END", False, "a"),
        ("PRAGMA table_info('a'); PRAGMA main.user_version", False, ""),
        ("SELECT * FROM information_schema.tables, sqlite_master, duckdb_tables()", False, ""),
        ("id > 3 AND id IN (SELECT id FROM a)", False, "a"),
    ],
)
@pytest.mark.parametrize("dialect", [None, "postgres"])
def test_sql_gives_its_datasets_and_whether_it_writes(sql, writes, datasets, dialect):
    assert kept({"sql": sql}, dialect=dialect) == ("parsed", writes, datasets)


@pytest.mark.parametrize(
    "sql",
    [
        "SELEC * FRM a",
        "SELECT 'unclosed",
        "CALL purge()",
        "EXECUTE prepared",
        "PRAGMA user_version = 3",
        "PRAGMA journal_mode(wal)",
        "PRAGMA wal_checkpoint",
        "SET GLOBAL read_only = 0",
        "SET NOCOUNT ON DELETE FROM a",
        "EXPLAIN ANALYZE EXECUTE prepared",
        "SUMMARIZE 'secret.csv'",
        "CHECKPOINT",
        "SELECT purge()",
        "SELECT shop.now()",
        "SELECT nextval('s')",
        "SELECT s.nextval FROM dual",
        "SELECT read_csv('secret.csv')",
        "SELECT * FROM read_csv('secret.csv')",
        "SELECT * FROM query('SELECT * FROM a')",
        "SELECT * FROM 'secret.csv'",
        "SELECT * FROM 's3://secret/x'",
        "SELECT 1 /*! FROM a */",
        "SELECT 1 /*M! FROM a */",
        "SELECT 1 /* /* */; DELETE FROM a; -- */",
        "SELECT 1 DELETE FROM a",
        "SELECT 1 IN a",
        "SELECT * FROM a, LATERAL read_csv('secret.csv')",
        "SELECT " + "(" * 3000,
        "SELECT 1" + " " * 200_000,
        "SELECT * FROM " + ", ".join(f"t{n}" for n in range(33)),
    ],
    ids=lambda sql: sql[:30],
)
def test_sql_that_cannot_be_followed_is_unknown_and_leaks_nothing(sql, capfd, caplog):
    state, _, datasets = kept({"sql": sql}, dialect="duckdb")
    assert (state, "secret" in datasets) == ("unknown", False)
    assert (capfd.readouterr().err, caplog.text) == ("", "")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"query": "invoices from march"}, ("unknown", False, "")),
        ({"text": "Select the best one, then delete the rest"}, ("unknown", False, "")),
        ({"query": "delete my account"}, ("unknown", False, "")),
        ({"query": "/* why */ select x from a"}, ("parsed", False, "a")),
        ({"query": "delete from a"}, ("parsed", True, "a")),
        ({"query": "show invoices; march"}, ("unknown", False, "")),
        ({"query": "SHOW TABLES; DROP TABLE a"}, ("parsed", True, "a")),
        ({"query": "SHOW TABLES; /* ; */ DROP TABLE a"}, ("parsed", True, "a")),
        ({"query": "# why\nDELETE FROM a"}, ("unknown", False, "")),
        ({"query": "\ufeffDELETE FROM a"}, ("unknown", False, "")),
        ({"query": "RENAME TABLE a TO b"}, ("unknown", False, "")),
        ({"query": "VALUES ((SELECT x FROM a))"}, ("parsed", False, "a")),
        ({"sql": b"DELETE FROM a"}, ("unknown", False, "")),
        ({"statement": object()}, ("unknown", False, "")),
        ({"limit": 1.5, "query": None, "table": 7, "note": " "}, ("none", False, "")),
        ({"connection": object()}, ("unknown", False, "")),
        ({"q": "BEGIN; DELETE FROM a; COMMIT"}, ("parsed", True, "a")),
        ({"q": "truncate a"}, ("parsed", True, "a")),
        ({"q": "DESCRIBE a"}, ("parsed", False, "a")),
        ({"q": "describe measles"}, ("unknown", False, "")),
        ({"q": "update my address"}, ("unknown", False, "")),
        ({"action": "commit"}, ("unknown", False, "")),
        ({"where": "1 = 1; DELETE FROM a"}, ("parsed", True, "a")),
        ({"filters": {"id IN (SELECT id FROM a) OR 1": 1}}, ("unknown", False, "")),
        ({"tables": {"a": 5}}, ("none", False, "a")),
        ({"table": "a UNION SELECT x FROM b"}, ("unknown", False, "")),
        ({"tables": {"a"}}, ("none", False, "a")),
        ({"steps": [{"code": "select count(*) from a"}]}, ("parsed", False, "a")),
        ("SELECT * FROM a", ("parsed", False, "a")),
        ({"table": "Shop.Orders"}, ("none", False, "shop.orders")),
        ({"sql_dialect": "duckdb", "sqlite_path": "a b c"}, ("unknown", False, "")),
        (None, ("none", False, "")),
    ],
)
def test_sql_is_told_from_prose(arguments, expected):
    assert kept(arguments) == expected


def test_the_user_can_say_what_an_argument_holds():
    assert kept({"q": "nonsense here now"}, sql_arguments=["q"])[0] == "unknown"
    assert kept({"name": "a"}, dataset_arguments=["name"]) == ("none", False, "a")
    assert kept({"query": "delete from my list"}, text_arguments=["query"])[0] == "none"
    assert kept(WITHHELD, text_arguments=["query"])[0] == "unknown"
    with pytest.raises(RefusedError, match="duckdb"):
        SqlReading("duckdbb")


def test_a_declaration_for_one_tool_holds_for_no_other():
    declared = {"text_arguments": ["search.q", "name"], "dataset_arguments": ["sample.name"]}
    assert kept({"q": "delete from a"}, "search", **declared) == ("none", False, "")
    assert kept({"q": "delete from a"}, "ask", **declared) == ("parsed", True, "a")
    assert kept({"name": "a"}, "sample", **declared) == ("none", False, "a")


@pytest.mark.parametrize("declared", ["run.request", "run.*"])
def test_calling_an_object_text_hides_no_sql_inside_it(declared):
    request = {"note": "hello", "step": "DELETE FROM a"}
    assert kept({"request": request}, text_arguments=[declared]) == ("parsed", True, "a")


def test_a_doubt_keeps_the_name_of_the_argument_and_nothing_under_it():
    arguments = {"rows": {"ada": "x"}, "ghp_" + "a1B2" * 9: "x", "two words": "x"}
    assert SqlReading().members("run", arguments)["undeclared"] == ["*", "rows"]


@pytest.mark.parametrize(
    "sql", ["SELECT '\\''; DELETE FROM a; -- '", "SELECT 1 # '\n; DELETE FROM a; -- '"]
)
def test_sql_whose_meaning_depends_on_an_unnamed_dialect_is_unknown(sql):
    assert kept({"sql": sql})[0] == "unknown"
    assert kept({"sql": sql}, dialect="mysql")[1:] == (True, "a")


def test_arguments_that_never_end_are_unknown():
    endless = {}
    endless["next"] = endless
    assert kept(endless)[0] == "unknown"
