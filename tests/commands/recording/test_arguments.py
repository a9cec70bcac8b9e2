"""What is kept of a call's arguments."""

import pytest

from kya.commands.recording.arguments import WITHHELD, SqlReading
from kya.ledger import RefusedError


def kept(arguments, tool="run", **reading):
    found = SqlReading(**reading).members(tool, arguments)
    return found["sql"], found["writes"], " ".join(found["datasets"])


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
    ],
)
def test_sql_gives_its_datasets_and_whether_it_writes(sql, writes, datasets):
    assert kept({"sql": sql}) == ("parsed", writes, datasets)


@pytest.mark.parametrize(
    "sql",
    [
        "SELEC * FRM a",
        "SELECT 'unclosed",
        "CALL purge()",
        "EXECUTE prepared",
        "EXPLAIN ANALYZE DELETE FROM a",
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
        ({"query": "invoices from march"}, ("none", False, "")),
        ({"text": "Select the best one, then delete the rest"}, ("none", False, "")),
        ({"query": "delete my account"}, ("unknown", False, "")),
        ({"query": "/* why */ select x from a"}, ("parsed", False, "a")),
        ({"query": "delete from a"}, ("parsed", True, "a")),
        ({"query": "show invoices; march"}, ("none", False, "")),
        ({"query": "SHOW TABLES; DROP TABLE a"}, ("unknown", True, "a")),
        ({"query": "SHOW TABLES; /* ; */ DROP TABLE a"}, ("unknown", False, "")),
        ({"query": "# why\nDELETE FROM a"}, ("unknown", False, "")),
        ({"query": "\ufeffDELETE FROM a"}, ("unknown", False, "")),
        ({"query": "RENAME TABLE a TO b"}, ("unknown", False, "")),
        ({"query": "VALUES ((SELECT x FROM a))"}, ("parsed", False, "a")),
        ({"sql": b"DELETE FROM a"}, ("unknown", False, "")),
        ({"statement": object()}, ("unknown", False, "")),
        ({"connection": object(), "query": None, "table": 7}, ("none", False, "")),
        ({"tables": {"a"}}, ("none", False, "a")),
        ({"steps": [{"code": "select count(*) from a"}]}, ("parsed", False, "a")),
        ("SELECT * FROM a", ("parsed", False, "a")),
        ({"table": "Shop.Orders"}, ("none", False, "shop.orders")),
        ({"sql_dialect": "duckdb", "sqlite_path": "a b c"}, ("none", False, "")),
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


def test_arguments_that_never_end_are_unknown():
    endless = {}
    endless["next"] = endless
    assert kept(endless)[0] == "unknown"
