"""`kya bench`, `bench-verify` and `benchmark`. They read no ledger, and print JSON as KYA's do."""

from pathlib import Path

import click

from ...ledger.canonical import Json
from ...ledger.times import system_clock
from ...projections.controls.bench import catalog, run_controls, verify_control_run
from ...projections.controls.modes import benchmark_of, run_modes
from ..answers.reports import assessment_files, require_absent, write_assessment, write_documents
from ..answers.scores import read_indented
from ..evaluations.evaluators import core_evaluator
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
    """Put the 16 frozen controls to the evaluator.

    Exits 2 unless each gives its known result. No real agent is measured.

    \b
    kya bench --out controls
    """
    core = core_evaluator()
    run = run_controls(core, invocation.now or system_clock())
    if out:
        write_documents(out, {"benchmark-catalog": catalog(core), "benchmark-run": run})
    _summarize(run, out=out and str(out.resolve()))


@click.command("bench-verify")
@click.argument("file", type=FILE)
@json_option
def bench_verify(file: Path) -> None:
    """Build a control run again, and compare.

    Exits 1 if it differs, and 2 if it is the same but a control failed.

    \b
    kya bench-verify controls/benchmark-run.json
    """
    _summarize(verify_control_run(core_evaluator(), read_indented(file)), replayed=True)


@click.command()
@option("--out", type=DIR, help="A folder for benchmark.json and each mode's files.")
@now_option
@json_option
@pass_invocation
def benchmark(invocation: Invocation, out: Path | None) -> None:
    """Assess the four synthetic reference agents.

    \b
    kya benchmark --out reference
    """
    core, now = core_evaluator(), invocation.now or system_clock()
    modes = run_modes(core, now)
    result = benchmark_of(core, now, modes)
    if not out:
        print_json(result)
        return
    names = [f"{mode}/{name}" for mode in modes for name in assessment_files(modes[mode].files)]
    require_absent(out, ["benchmark.json", *names])
    for mode, assessed in modes.items():
        write_assessment(out / mode, assessed.report, **assessed.files)
    write_documents(out, {"benchmark": result})
    decisions = {mode: assessed.report["decision"] for mode, assessed in modes.items()}
    print_json({"out": str(out.resolve()), "fixtureOnly": True, "decisions": decisions})


def _summarize(run: Json, **more: object) -> None:
    shown = {name: run[name] for name in ("fixtureOnly", "runDigest", "summary")}
    print_json({**shown, **more, "cases": {case["id"]: case["status"] for case in run["cases"]}})
    answer_no_unless(run["summary"]["allPassed"])
