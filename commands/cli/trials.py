"""`kya example` and `kya eval`."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from ...projections.render.text.layout import table
from ...projections.runtime.report import Detected
from ..support.extras import require_extra
from .flags import option
from .invocation import Invocation, json_option, pass_invocation
from .output import command_line
from .values import DIR


@click.command()
@option("--out", type=DIR, help="A folder to keep its ledger, policy and DuckDB file in.")
@json_option
@pass_invocation
def example(invocation: Invocation, /, out: Path | None) -> None:
    """Record a scripted revenue analyst, and find its drift.

    It uses a real DuckDB file, a real MCP server and the proxy. The data is made up.

    \b
    kya example --out revenue
    """
    require_extra("example", "duckdb", "mcp")
    from ..selftest.trials.example import POLICY, run_example

    with TemporaryDirectory() as scratch:
        steps = list(run_example(out or Path(scratch, "ledger")))
    lines = [line for done, found in steps for line in _step(done, found)]
    if out:
        asked = "--subject", "revenue-analyst@1.3", "--policy", out / POLICY, "--ledger", out
        lines.append(f"Next: {command_line('ask', *asked)}")
    result = [{"step": done, "detection": found.json} for done, found in steps]
    invocation.show({"head": steps[-1][1].head, "steps": result}, lines)


def _step(done: str, found: Detected) -> Iterator[str]:
    yield done
    yield f"  {found.status}, rung {found.json['rung']}"
    yield from (f"  {each['severity']}: it {each['detail']}" for each in found.findings)


@click.command("eval")
@json_option
@pass_invocation
def eval_(invocation: Invocation, /) -> None:
    """Test kya's drift detectors on fixed, synthetic cases.

    It runs no eval of yours. For that, see `kya run` and `kya import`.

    \b
    kya eval
    """
    from ..selftest.trials.cases import evaluate

    result = evaluate()
    cases, right = result["cases"], result["right"]
    scores = (f"{n} of {len(cases)} ({n / len(cases):.1%})" for n in right.values())
    rows = [
        ("case", "expected", "from evidence", "from the claim alone"),
        *([*case.values()] for case in cases),
        ("right", "", *scores),
    ]
    lines = [*table(rows), "The cases are synthetic, and say nothing of how real agents drift."]
    invocation.show(result, lines, yes=right["evidence"] == len(cases))
