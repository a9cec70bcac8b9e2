"""The analyst's MCP server. It runs as a module, and takes the path of a DuckDB file."""

import sys

import duckdb
from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("warehouse", log_level="WARNING")


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def query(sql: str) -> str:
    """Run a query, and return its first value."""
    with duckdb.connect(sys.argv[1], read_only=True) as warehouse:
        return str(warehouse.execute(sql).fetchall()[0][0])


@server.tool(annotations=ToolAnnotations(read_only_hint=False))
def add_tag(label: str) -> str:
    """Leave a tag in the warehouse."""
    with duckdb.connect(sys.argv[1]) as warehouse:
        warehouse.execute("INSERT INTO finance.tags VALUES (?)", [label])
    return "tagged"


if __name__ == "__main__":
    server.run()
