"""What whoever set up a recorder told it about arguments, SQL functions and MCP resources."""

from collections.abc import Sequence
from typing import Literal, TypedDict

ArgumentKind = Literal["sql", "dataset", "text"]
# In `TOOL.*` it means all of a tool's arguments. A record has it for a name that is unfit to keep.
ANY_ARGUMENT = "*"

_STRICTEST_FIRST: tuple[ArgumentKind, ...] = ("sql", "dataset", "text")


class Declarations(TypedDict):
    """An argument is named as `TOOL.ARG`, or as `ARG` for every tool. A resource is a prefix."""

    sql: Sequence[str]
    dataset: Sequence[str]
    text: Sequence[str]
    functions: Sequence[str]
    resources: Sequence[str]


def argument_kind(declared: Declarations, tool: str, *arguments: str) -> ArgumentKind | None:
    """Return what the first of these arguments that is declared holds. `TOOL.ARG` beats `ARG`."""
    names = (name for each in arguments for name in (f"{tool}.{each}", each))
    kinds = (kind for name in names for kind in _STRICTEST_FIRST if name in declared[kind])
    return next(kinds, None)


def is_plain_resource(declared: Declarations, uri: str) -> bool:
    return uri.startswith(tuple(declared["resources"]))
