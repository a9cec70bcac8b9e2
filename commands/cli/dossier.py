"""`kya dossier`, `kya diagnose` and `kya dossier-verify`."""

from pathlib import Path
from typing import Any

import click

from ...ledger.canonical import Json
from ...ledger.errors import RefusedError
from ...ledger.files import read_text
from ...ledger.times import DAY, SECOND, system_clock
from ...projections.controls.bench import run_controls
from ...projections.controls.setting import Setting
from ...projections.dossier.findings import Support, dossier_of_inputs
from ...projections.dossier.verdict_page import answer
from ...projections.dossier.verification import is_from_a_ledger, verify_of_files
from ...projections.scenarios.fixtures import MODES
from ...projections.text.layout import completeness, head_row, table
from ...projections.text.verdicts import score_words
from ..answers import dossiers
from ..answers.reports import dossier_pages, write_dossier
from ..evaluations.evaluators import core_evaluator
from .flags import option
from .invocation import Invocation, json_option, now_option, pass_invocation, reads
from .modes import require_flags
from .options import at_head, evaluator_option, profile_option, together
from .output import answer_no_unless, print_json, warn
from .values import DIR, FILE

_FILE_MODE = "KYA's file mode, which reads no ledger,"
_WITH_INPUTS = ("observations", "suite", "benchmarks")

_out_option = option("--out", type=DIR, required=True, help="A folder.")
_files = together(
    option("--benchmarks", type=FILE, help="Control runs, as `kya bench` writes them."),
    option("--inputs"),
    option("--observations", type=FILE, help="KYA's file mode: an array of originals."),
    option("--suite", help="KYA's file mode only. Default: core."),
)


@click.command()
@option("--subject")
@option("--policy")
@evaluator_option
@profile_option
@at_head
@_files
@_out_option
@now_option
@reads
def dossier(invocation: Invocation, out: Path, **flags: Any) -> None:
    """Write a report on one agent, as JSON, Markdown and HTML.

    Exits 0 whatever the verdict. The time defaults to the clock's, or with --head to the head's.

    \b
    kya dossier --subject support-bot --policy policy.json --out report
    kya dossier --inputs inputs.json --observations observations.json --out report
    """
    if flags["inputs"]:
        require_flags({**flags, "now": invocation.now}, _FILE_MODE, ["inputs"], _WITH_INPUTS)
        _write_of_files(out, _of_files(flags), {})
        return
    optional = ("evaluator", "profile", "head", "pin", "benchmarks")
    require_flags(flags, "A dossier without --inputs", ("subject", "policy"), optional)
    asked = {name: flags[name] for name in ("subject", "policy", *optional)}
    result = dossiers.dossier(invocation.ledger(), **asked, now=invocation.now).json
    beside = {f"dossier-{name}": result[name] for name in ("policy", "profile") if result[name]}
    write_dossier(out, result, beside)
    inner = result["dossier"]
    replayed = "{verifiedStructuredPasses} of {reportedPasses} replayed from originals"
    rows = [
        ("assessment", score_words(inner["assessment"])),
        ("passes", replayed.format_map(inner["coverage"])),
        ("as of", result["at"]),
        head_row(result),
    ]
    lines = [
        f"{inner['assessment']['agentId']}: {answer(inner, result).text.lower()}",
        *table(rows),
        *completeness(result),
        f"Wrote {out / 'dossier.html'}, with dossier.md and dossier.json.",
    ]
    invocation.show(result, lines)


@click.command()
@option("--mode", type=click.Choice(MODES), default="careful")
@option("--with-benchmarks", type=bool, default=False, help="With true, also run the controls.")
@_out_option
@now_option
@json_option
@pass_invocation
def diagnose(invocation: Invocation, mode: str, with_benchmarks: bool, out: Path) -> None:
    """Write the dossier of a synthetic agent, with its inputs.

    \b
    kya diagnose --mode reckless --with-benchmarks true --out example
    """
    core, now = core_evaluator(), invocation.now or system_clock()
    setting = Setting(core, now, min_score=850, max_age_seconds=DAY // SECOND)
    inputs, observations = setting.inputs(mode), setting.run(mode).observations
    controls = [run_controls(core, now)] if with_benchmarks else []
    beside = {"inputs": inputs, "observations": observations}
    beside |= {"benchmark-run": controls[0]} if controls else {}
    _write_of_files(out, dossier_of_inputs(inputs, Support(observations, core, controls)), beside)


@click.command("dossier-verify")
@option("--dossier", "path", type=FILE, required=True, help="The dossier.json to check.")
@option("--policy", help="It must have been made under this one.")
@_files
@reads
def dossier_verify(invocation: Invocation, path: Path, **flags: Any) -> None:
    """Build a dossier again from its ledger or its inputs, and compare.

    Exits 1 if it or a page beside it differs, and 2 if only a part could be checked, or if
    its maker left out evidence that this copy holds.

    \b
    kya dossier-verify --dossier report/dossier.json
    kya dossier-verify --dossier dossier.json --inputs inputs.json --observations observations.json
    """
    claimed = dossiers.read_large(path)
    if is_from_a_ledger(claimed, str(path)):
        optional = ("policy", "benchmarks")
        require_flags(flags, "A ledger's dossier", (), optional)
        given = {name: flags[name] for name in optional}
        result = dossiers.verify_dossier(invocation.ledger(), claimed, **given)
    else:
        require_flags(flags, _FILE_MODE, ["inputs"], _WITH_INPUTS)
        result = verify_of_files(claimed, _of_files(flags))
    whole = result["replayMatched"]
    print_json({**result, "pages": _compare_pages(path.parent, claimed) if whole else {}})
    if result.get("madeWithout"):
        warn("Its maker left out the evidence in `madeWithout`; run `kya dossier` to use it all.")
    if not whole:
        warn("Only a part was checked: `notChecked` lists what could not be built again here.")
    else:
        warn("The dossier was built again, and matches.")
    answer_no_unless(whole and not result.get("madeWithout"))


def _of_files(flags: dict[str, Any]) -> Json:
    return dossiers.dossier_of_files(**{name: flags[name] for name in ("inputs", *_WITH_INPUTS)})


def _write_of_files(out: Path, built: Json, beside: Json) -> None:
    write_dossier(out, built, beside)
    report = built["assessment"]
    summary = {name: report[name] for name in ("decision", "score", "evidenceMode")}
    summary |= {name: built[name] for name in ("coverage", "dossierDigest")}
    print_json({"out": str(out.resolve()), **summary})


def _compare_pages(folder: Path, verified: Json) -> dict[str, str]:
    """People read the pages, not the JSON, so those that lie beside it must match too."""
    found = {}
    for name, text in dossier_pages(verified).items():
        if (path := folder / name).is_file():
            if read_text(path, dossiers.MAX_FILE_BYTES) != text:
                raise RefusedError(
                    f"the JSON is sound, but {path} was edited, or written by another version; "
                    "remove it, and make it again with `kya dossier`"
                )
            found[name] = "same"
    return found
