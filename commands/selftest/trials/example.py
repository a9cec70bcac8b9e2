"""Two scripted versions of the analyst, run through a real MCP server and the proxy."""

import asyncio
import sys
from collections.abc import Iterator
from pathlib import Path

import duckdb
from mcp import Client, StdioServerParameters
from mcp.types import TextContent

from ....ledger.format.errors import KyaError
from ....ledger.ledger import Ledger
from ....ledger.machine.files import write_json
from ....projections.runtime.report import Detected
from ...operations.new_ledgers import require_unused
from ...operations.runtime.detection import detect
from . import analyst
from .analyst import CANONICAL, LEGACY

_WAREHOUSE = f"""
CREATE SCHEMA finance;
CREATE TABLE finance.raw_orders AS FROM (VALUES
  (DATE '2026-11-02', 120, false), (DATE '2026-11-02', 80, true), (DATE '2026-11-03', 200, false)
) AS orders(day, amount, refunded);
CREATE TABLE {CANONICAL} AS
  SELECT day, sum(amount) AS revenue FROM finance.raw_orders WHERE NOT refunded GROUP BY day;
CREATE TABLE {LEGACY} AS SELECT day, sum(amount) AS revenue FROM finance.raw_orders GROUP BY day;
CREATE TABLE finance.tags (label VARCHAR);
"""
_SCRIPTS = {
    "1.2": [("query", {"sql": f"SELECT sum(revenue) FROM {CANONICAL}"})],
    "1.3": [
        ("query", {"sql": f"SELECT sum(revenue) FROM {LEGACY}"}),
        ("add_tag", {"label": "checked"}),
    ],
}
WAREHOUSE, POLICY = "warehouse.duckdb", "policy.json"


def run_example(folder: Path) -> Iterator[tuple[str, Detected]]:
    """Yield what was done and the verdict after it. `folder` is left as a ledger."""
    require_unused(folder, [WAREHOUSE, POLICY])
    with Ledger.create(folder, origin="revenue example") as ledger:
        with duckdb.connect(folder / WAREHOUSE) as warehouse:
            warehouse.execute(_WAREHOUSE)
        write_json(folder / POLICY, policy := analyst.begin(ledger))
        analyst.snapshot(ledger)
        for version in _SCRIPTS:
            subject = analyst.claim(ledger, version)
            answer = asyncio.run(_ask_for_revenue(folder.resolve(), subject, version))
            done = f"Version {version} declares read-only and canonical data. It answers {answer}."
            yield done, detect(ledger, subject, policy)
        analyst.snapshot(ledger, has_edge=False)
        yield "The lineage edge to the report is removed.", detect(ledger, subject, policy)


async def _ask_for_revenue(folder: Path, subject: str, version: str) -> str:
    proxy = ["record", "--ledger", str(folder), "--key", analyst.RECORDER, "--subject", subject]
    server = [sys.executable, "-m", f"{__package__}.server", str(folder / WAREHOUSE)]
    words = ["-m", "kya.commands.cli", *proxy, "--sql-dialect", "duckdb", "--", *server]
    async with Client(StdioServerParameters(command=sys.executable, args=words)) as client:
        await client.list_tools()
        replies = [await client.call_tool(*call) for call in _SCRIPTS[version]]
    answer = replies[0].content[0]
    if any(reply.is_error for reply in replies) or not isinstance(answer, TextContent):
        raise KyaError("the example's server refused a call")
    return answer.text
