"""Put the frozen controls and the reference agents to the evaluator."""

from pathlib import Path

from ...ledger.format.canonical import Json
from ...ledger.records.filing import untyped
from ...projections.campaigns.controls.bench import catalog, run_controls, verify_control_run
from ...projections.campaigns.controls.modes import benchmark_of, run_modes
from ..support.evaluators import core_evaluator
from ..support.report_files import (
    assessment_files,
    require_absent,
    write_assessment,
    write_documents,
)
from .scores import read_indented


def run_bench(now: str, out: Path | None) -> Json:
    core = core_evaluator()
    run = run_controls(core, now)
    if out:
        write_documents(out, {"benchmark-catalog": catalog(core), "benchmark-run": run})
    return run


def verify_bench(file: Path) -> Json:
    return verify_control_run(core_evaluator(), read_indented(file))


def run_benchmark(now: str, out: Path | None) -> Json:
    """Return the benchmark, or write its files to `out` and return their summary."""
    core = core_evaluator()
    modes = run_modes(core, now)
    result = benchmark_of(core, now, modes)
    if not out:
        return result
    names = [f"{mode}/{name}" for mode in modes for name in assessment_files(modes[mode].files)]
    require_absent(out, ["benchmark.json", *names])
    for mode, assessed in modes.items():
        write_assessment(out / mode, untyped(assessed.report), **assessed.files)
    write_documents(out, {"benchmark": result})
    decisions = {mode: assessed.report["decision"] for mode, assessed in modes.items()}
    return {"out": str(out.resolve()), "fixtureOnly": True, "decisions": decisions}
