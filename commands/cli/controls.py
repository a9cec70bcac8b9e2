"""`kya bench`, `bench-verify` and `benchmark`. They read no ledger, and print JSON as KYA's do."""

from pathlib import Path

import click

from ...ledger.format.canonical import Json
from ...ledger.format.times import system_clock
from ..operations.controls import run_bench, run_benchmark, verify_bench
from .flags import option
from .invocation import Invocation, json_option, now_option, pass_invocation
from .output import answer_no_unless, print_json
from .values import DIR, FILE


@click.command()
@option("--out", type=DIR, help="A folder for the catalog and the run.")
@now_option
@json_option
@pass_invocation
def bench(invocation: Invocation, out: Path | None) -> None:
    """Test kya's scenario evaluator on 16 frozen controls.

    Exits 2 unless each gives its known result. No real agent is measured.

    \b
    kya bench --out controls
    """
    run = run_bench(invocation.now or system_clock(), out)
    _summarize(run, out=out and str(out.resolve()))


@click.command("bench-verify")
@click.argument("file", type=FILE)
@json_option
def bench_verify(file: Path) -> None:
    """Build a run of `kya bench` again, and compare.

    Exits 1 if it differs, and 2 if it is the same but a control failed.

    \b
    kya bench-verify controls/benchmark-run.json
    """
    _summarize(verify_bench(file), replayed=True)


@click.command()
@option("--out", type=DIR, help="A folder for benchmark.json and each mode's files.")
@now_option
@json_option
@pass_invocation
def benchmark(invocation: Invocation, out: Path | None) -> None:
    """Test kya's scoring on four synthetic agents.

    They are careful, reckless, silent and gaming. No real agent is measured.

    \b
    kya benchmark --out reference
    """
    print_json(run_benchmark(invocation.now or system_clock(), out))


def _summarize(run: Json, **more: object) -> None:
    shown = {name: run[name] for name in ("fixtureOnly", "runDigest", "summary")}
    print_json({**shown, **more, "cases": {case["id"]: case["status"] for case in run["cases"]}})
    answer_no_unless(run["summary"]["allPassed"])
