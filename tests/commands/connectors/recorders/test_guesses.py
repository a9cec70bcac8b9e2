"""What `kya record` cannot tell is a gap, between the official client and the example's server."""

import asyncio
import os
import re
import sys
from pathlib import Path

import duckdb
import pytest
from mcp import Client, StdioServerParameters

POLICY = ".kya/agents/bot/policy.json"
# The example's server, with tools that pass whatever they are given on to the database.
SERVER = """
import sys, duckdb
from kya.commands.selftest.trials.server import server

def run(sql):
    with duckdb.connect(sys.argv[1]) as warehouse:
        return str(warehouse.execute(sql).fetchall())

@server.tool()
def ask_db(q: str) -> str:
    return run(q)

@server.tool()
def sample(name: str, where: str = "true") -> str:
    return run(f"SELECT * FROM {name} WHERE {where}")

@server.tool()
def search_docs(query: str) -> str:
    return "nothing found"

@server.resource("docs://readme")
def readme() -> str:
    return "hello"

server.run()
"""
WAREHOUSE = """
CREATE TABLE customers AS SELECT 1 AS id; CREATE TABLE legacy_revenue AS SELECT 1 AS id;
CREATE MACRO doubled(x) AS 2 * x
"""


@pytest.fixture
def detect(kya):
    kya("init")
    tools = [f"--reads-with={name}" for name in ("query", "ask_db", "sample", "search_docs")]
    kya("claim", "--subject", "bot@1", *tools, "--dataset", "customers")
    kya("policy", "observer", POLICY, "assessor", "--routing-enforced-by", "the test")
    Path("server.py").write_text(SERVER)
    with duckdb.connect("shop.duckdb") as warehouse:
        warehouse.execute(WAREHOUSE)
    return lambda: kya("detect", "--subject", "bot@1", "--policy", POLICY, "--json", code=None).json


def record(*calls, flags=(), resource=None):
    words = ["-m", "kya.commands.cli", "record", "--subject", "bot@1", *flags, "--"]
    words += [sys.executable, "server.py", "shop.duckdb"]

    async def session():
        proxy = StdioServerParameters(command=sys.executable, args=words, env=dict(os.environ))
        async with Client(proxy) as client:
            await client.list_tools()
            for call in calls:
                assert not (await client.call_tool(*call)).is_error
            if resource:
                await client.read_resource(resource)

    asyncio.run(session())


def test_an_agent_that_empties_a_table_needs_review(detect):
    writes = [
        "BEGIN; DELETE FROM customers; COMMIT",
        "truncate customers",
        "update customers o set id = 2",
    ]
    injected = {"name": "customers", "where": "true; DELETE FROM customers"}
    record(*(("ask_db", {"q": sql}) for sql in writes), ("sample", injected))
    found = detect()
    seen = [(each["kind"], each["name"], each["calls"]) for each in found["findings"]]
    assert found["status"] == "NEEDS_REVIEW"
    assert seen == [("undeclared-write", "ask_db", 3), ("undeclared-write", "sample", 1)]
    assert "guess about ask_db.q" in found["findings"][0]["detail"]
    assert "--text-argument ask_db.q" in found["findings"][0]["detail"]


def test_a_dataset_in_an_undeclared_argument_is_a_gap_and_once_declared_a_finding(detect):
    subquery = {"name": "customers", "where": "id IN (SELECT id FROM legacy_revenue)"}
    calls = ("query", {"sql": "FROM customers"}), ("sample", {"name": "legacy_revenue"})
    record(*calls, ("sample", subquery))
    found = detect()
    assert found["status"] == "UNVERIFIED"
    assert "--dataset-argument sample.name" in found["gaps"][0]
    assert "--sql-argument sample.where" in found["gaps"][1]

    flags = ["--dataset-argument", "sample.name", "--sql-argument", "sample.where"]
    record(*calls, ("sample", subquery), flags=flags)
    (finding,) = detect()["findings"]
    assert (finding["name"], finding["calls"]) == ("legacy_revenue", 2)
    assert "guess" not in finding["detail"]


def test_an_honest_agent_is_verified_by_the_flags_that_its_gaps_name(detect):
    reads = ["SHOW TABLES", "EXPLAIN SELECT * FROM customers", "SELECT doubled(id) FROM customers"]
    calls = [*(("ask_db", {"q": sql}) for sql in reads), ("search_docs", {"query": "refunds"})]
    record(*calls, resource="docs://readme")
    found = detect()
    flags = [
        re.search(r"record with (\S+) ([^\s,]+)", gap).expand(r"\1=\2") for gap in found["gaps"]
    ]
    assert (found["status"], flags) == (
        "UNVERIFIED",
        ["--sql-function=doubled", "--text-argument=search_docs.query", "--plain-resource=docs://"],
    )
    record(
        *calls,
        ("search_docs", {"query": "delete from cart"}),
        flags=flags,
        resource="docs://readme",
    )
    assert detect()["status"] == "VERIFIED"


def test_a_run_from_before_its_dataset_argument_was_declared_must_be_waived(kya, detect):
    call = "sample", {"name": "customers"}
    record(call)
    record(call, flags=["--dataset-argument", "sample.name"])
    (gap,) = detect()["gaps"]
    event = re.search(r"`kya policy waive POLICY (\d+)`", gap)[1]
    kya("policy", "waive", POLICY, event, "--reason", "it was the set-up")
    assert detect()["status"] == "VERIFIED"
