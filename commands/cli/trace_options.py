"""The options of every command that records tool calls."""

import click

from ...ledger.records.kya import SOURCES
from ...ledger.records.runtime import SOURCE_CLASSES
from .flags import option
from .options import Decorator, together

_ARGUMENTS = {
    "sql": "always holds SQL",
    "dataset": "names a dataset",
    "text": "is neither SQL nor a dataset",
}
TRACE_FLAGS = (
    *("source_class", "source", "sql_dialect", "sql_functions", "plain_resources"),
    *(f"{kind}_arguments" for kind in _ARGUMENTS),
)


def class_option(default: str | None, purpose: str = "") -> Decorator:
    return option(
        "--class",
        "source_class",
        type=click.Choice(SOURCE_CLASSES),
        metavar="CLASS",
        default=default,
        help=purpose if default else f"Without it, {SOURCE_CLASSES[0]}.",
    )


def trace_options(source_class: str | None = None) -> Decorator:
    return together(
        class_option(source_class),
        option("--source", type=click.Choice(SOURCES[:2]), help="Default: runtime."),
        option(
            "--sql-dialect",
            metavar="NAME",
            help="The dialect of the SQL, as sqlglot names it, such as duckdb.",
        ),
        *(
            option(
                f"--{kind}-argument",
                f"{kind}_arguments",
                multiple=True,
                metavar="TOOL.ARG",
                help=f"An argument that {does}. A bare ARG means it in every tool.",
            )
            for kind, does in _ARGUMENTS.items()
        ),
        option(
            "--sql-function",
            "sql_functions",
            multiple=True,
            metavar="NAME",
            help="A SQL function that writes nothing and reads no dataset.",
        ),
        option(
            "--plain-resource",
            "plain_resources",
            multiple=True,
            metavar="PREFIX",
            help="MCP resources that hold no dataset, by how their URIs begin.",
        ),
    )
