"""How long work says how far it has come, to a caller who may draw that."""

from collections.abc import Callable

# Called with the number of records handled since the last call.
Progress = Callable[[int], object]


def no_progress(_count: int) -> None:
    """Report nothing."""
