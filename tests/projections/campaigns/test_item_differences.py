"""What two readers of one log may disagree on."""

import pytest

from kya.projections.campaigns.item_differences import beyond_names, item_differences
from kya.projections.campaigns.items import ItemResult


def results(*items):
    """Each is an id, an outcome and perhaps an execution."""
    parts = (each.split() for each in items)
    return [
        (None, ItemResult(name, said, execution=next(iter(x), None))) for name, said, *x in parts
    ]


@pytest.mark.parametrize(
    ("signed", "read", "differing"),
    [
        (["a pass", "b fail"], ["x pass", "y fail"], []),
        (["a pass 1", "b fail 2"], ["b pass 1", "a fail 2"], []),
        (["a pass", "b pass"], ["a fail", "y pass"], ["a"]),
        (["a pass"], ["x fail"], ["a", "x"]),
    ],
)
def test_other_names_alone_are_no_difference(signed, read, differing):
    found = beyond_names(results(*signed), results(*read))
    assert [each.partition(":")[0] for each in found] == differing


def test_a_difference_names_the_scorer_and_a_later_epoch():
    [found] = item_differences([("match", ItemResult("a", "pass", 2))], [])
    assert found.startswith("a (match, epoch 2): signed as pass")
