"""Reading an agent in part changes no answer, no page and no record."""

from random import Random

import pytest

from tests.torture.outlines.twins import Twins
from tests.torture.scale import SEED, sized

OFTEN = ["import", "currency", "diff", "history", "page", "yes", "no"]
OFTEN += ["otherBuildsFellShort", "newerBuild"]


@pytest.mark.parametrize("history", range(sized(1, 4)))
def test_a_ledger_that_is_read_in_part_stays_the_twin_of_one_that_is_read_whole(
    history, tmp_path, monkeypatch
):
    monkeypatch.setattr("kya.commands.ui.agents.BUILDS_PER_PAGE", 3)
    monkeypatch.setattr("kya.commands.support.portions.VERSIONS_AT_ONCE", 8)
    with Twins(tmp_path, Random(f"{SEED} {history}")) as twins:
        for _ in range(sized(25, 70)):
            twins.live_a_while()
            twins.ask()
    assert [each for each in OFTEN if not twins.reached[each]] == [], twins.reached
