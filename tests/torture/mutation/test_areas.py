"""A move must not quietly take a gate out of mutation."""

import tomllib
from pathlib import Path

import pytest

from tests.ledger.support import ROOT
from tests.torture.mutation.areas import AREAS


@pytest.mark.parametrize("area", AREAS)
def test_every_source_and_test_of_an_area_exists(area):
    patterns = (*AREAS[area].sources, *AREAS[area].tests)
    assert [pattern for pattern in patterns if not any(ROOT.glob(pattern))] == []


def test_every_listed_survivor_is_in_a_function_that_exists():
    listed = tomllib.loads(Path(__file__).with_name("survivors.toml").read_text())
    gone = [
        f"{file}: {key}"
        for file, reasons in listed.items()
        for key in reasons
        if not key.startswith("module:")
        and f"def {key.partition(':')[0]}(" not in (ROOT / file).read_text()
    ]
    assert gone == []
