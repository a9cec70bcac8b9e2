"""The trials of the drift detectors, as text."""

from collections.abc import Iterator

from ....ledger.format.canonical import Json
from ...runtime.report import Detected
from .layout import table


def step_text(done: str, found: Detected) -> Iterator[str]:
    yield done
    yield f"  {found.status}, rung {found.json['rung']}"
    yield from (f"  {each['severity']}: it {each['detail']}" for each in found.findings)


def trial_text(result: Json) -> list[str]:
    cases = result["cases"]
    scores = (
        f"{right} of {len(cases)} ({result['accuracy'][system]:.1%})"
        for system, right in result["right"].items()
    )
    rows = [
        ("case", "expected", "from evidence", "from the claim alone"),
        *([*case.values()] for case in cases),
        ("right", "", *scores),
    ]
    return [*table(rows), "The cases are synthetic, and say nothing of how real agents drift."]
