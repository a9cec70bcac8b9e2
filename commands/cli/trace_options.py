"""The options of every command that records tool calls."""

import click

from ...ledger.records.kya import SOURCES
from ...ledger.records.runtime import SOURCE_CLASSES
from .options import Decorator, together

_ARGUMENTS = {"sql": "always holds SQL", "dataset": "names a dataset", "text": "does neither"}
TRACE_FLAGS = ("source_class", "source", "sql_dialect", *(f"{k}_arguments" for k in _ARGUMENTS))


def class_option(default: str | None, purpose: str = "Where the observer stood.") -> Decorator:
    return click.option(
        "--class",
        "source_class",
        type=click.Choice(SOURCE_CLASSES),
        metavar="CLASS",
        default=default,
        help=f"{purpose} Default: {default or SOURCE_CLASSES[0]}.",
    )


def trace_options(source_class: str | None = None) -> Decorator:
    return together(
        class_option(source_class),
        click.option("--source", type=click.Choice(SOURCES[:2]), help="Default: runtime."),
        click.option("--sql-dialect", metavar="NAME", help="As sqlglot names it, such as duckdb."),
        *(
            click.option(
                f"--{kind}-argument",
                f"{kind}_arguments",
                multiple=True,
                metavar="NAME",
                help=f"An argument that {does}.",
            )
            for kind, does in _ARGUMENTS.items()
        ),
    )
