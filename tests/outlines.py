"""Ask with and without outlines, however few builds an agent has."""

from contextlib import contextmanager
from math import inf
from unittest.mock import patch

from kya.commands.support import narrowing


@contextmanager
def reading(*, in_part):
    with patch.object(narrowing, "FEWEST_MANIFESTS", 0 if in_part else inf):
        yield


def either_way(ask):
    """Return an answer that is the same in part and whole. Any error comes from the first."""
    with reading(in_part=True):
        answer = ask()
    with reading(in_part=False):
        assert ask().json == answer.json
    return answer
