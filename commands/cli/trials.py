"""`kya example` and `kya eval`."""

from pathlib import Path
from tempfile import TemporaryDirectory

import click

from ...projections.render.text.trials import step_text, trial_text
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
    lines = [line for done, found in steps for line in step_text(done, found)]
    if out:
        asked = "--subject", "revenue-analyst@1.3", "--policy", out / POLICY, "--ledger", out
        lines.append(f"Next: {command_line('ask', *asked)}")
    result = [{"step": done, "detection": found.json} for done, found in steps]
    invocation.show({"head": steps[-1][1].head, "steps": result}, lines)


@click.command("eval")
@json_option
@pass_invocation
def eval_(invocation: Invocation, /) -> None:
    """Test kya's drift detectors on fixed, synthetic cases.

    It runs no eval of yours. For that, see `kya run` and `kya import`.

    \b
    kya eval
    """
    from ..selftest.trials.cases import are_all_right, evaluate

    result = evaluate()
    invocation.show(result, trial_text(result), yes=are_all_right(result))
