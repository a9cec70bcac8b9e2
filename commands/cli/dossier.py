"""`kya dossier`, `kya diagnose` and `kya dossier-verify`."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import click

from ...ledger.format.canonical import Json
from ...ledger.format.times import system_clock
from ...projections.answers.dossier.conclusions import Dossier
from ...projections.answers.dossier.verification import is_from_a_ledger
from ...projections.campaigns.scenarios.fixtures import MODES
from ...projections.render.period import period_text
from ...projections.render.text.dossiers import (
    dossier_text,
    file_summary,
    pages_text,
    verification_text,
)
from ..operations import dossiers, periods
from ..operations.dossier_checks import verify_dossier, verify_dossier_of_files
from ..operations.received_pages import PageStates, are_vouched_for
from ..support.report_files import write_dossier
from .flags import option
from .invocation import Invocation, json_option, now_option, pass_invocation, reads
from .modes import require_flags
from .options import at_head_and_rules, evaluator_option, profile_option, roots_option, together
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
@at_head_and_rules
@option("--with-incident-text", is_flag=True, help="Quote what incidents say, which is private.")
@option("--without-logs", is_flag=True, help="Read no stored log. Any export then verifies it.")
@option(
    "--from",
    "start",
    metavar="DATE",
    help="Start at this time. With --to, it reports on every build.",
)
@option("--to", "end", metavar="DATE", help="End at this time. A date is a whole day in UTC.")
@roots_option
@_files
@_out_option
@now_option
@reads
def dossier(invocation: Invocation, out: Path, **flags: Any) -> None:
    """Write a report on one agent, as JSON, Markdown and HTML.

    Exits 0 whatever the verdict. The time defaults to the clock's, or with --head to the head's.

    \b
    kya dossier --subject support-bot --policy kya.toml --out report
    kya dossier --subject support-bot --policy kya.toml --from 2026-01-01 --to 2026-03-31 --out q1
    kya dossier --inputs inputs.json --observations observations.json --out report
    """
    if flags["inputs"]:
        require_flags({**flags, "now": invocation.now}, _FILE_MODE, ["inputs"], _WITH_INPUTS)
        built = dossiers.dossier_of_files(**_given(flags, "inputs", *_WITH_INPUTS))
        write_dossier(out, built, {})
        print_json(file_summary(built, str(out.resolve())))
        return
    if flags["start"] is not None or flags["end"] is not None:
        needed, optional_here = ("subject", "policy", "start", "end"), ("head", "pin", "roots")
        require_flags(
            {**flags, "now": invocation.now}, "A report for a period", needed, optional_here
        )
        report = periods.report_on_period(
            invocation.ledger(), **_given(flags, *needed, *optional_here)
        )
        periods.write_period(out, report)
        invocation.show(report, period_text(report, str(out / "dossier.html")))
        return
    optional: tuple[str, ...] = (
        "evaluator",
        "profile",
        "head",
        "pin",
        "rules",
        "benchmarks",
        "with_incident_text",
    )
    optional += ("without_logs",)
    require_flags(flags, "A dossier without --inputs", ("subject", "policy"), optional)
    asked = _given(flags, "subject", "policy", *optional)
    result = dossiers.dossier(invocation.ledger(), **asked, now=invocation.now).json
    dossiers.write_with_policy(out, result)
    invocation.show(result, dossier_text(Dossier.of(result), str(out / "dossier.html")))


@click.command()
@option("--mode", type=click.Choice(MODES), default="careful")
@option("--with-benchmarks", type=bool, default=False, help="With true, also run the controls.")
@_out_option
@now_option
@json_option
@pass_invocation
def diagnose(invocation: Invocation, mode: str, with_benchmarks: bool, out: Path) -> None:
    """Test kya's dossier on a synthetic agent.

    It writes the dossier and its inputs. To see why your own build failed, use `kya diff`.

    \b
    kya diagnose --mode reckless --with-benchmarks true --out example
    """
    now = invocation.now or system_clock()
    built, inputs = dossiers.diagnose(mode, now, with_controls=with_benchmarks)
    write_dossier(out, built, inputs)
    print_json(file_summary(built, str(out.resolve())))


@click.command("dossier-verify")
@option("--dossier", "path", type=FILE, required=True, help="The dossier.json to check.")
@option("--policy", help="It must have been made under this one.")
@option("--out", type=DIR, help="A folder for the dossier as it was built again, with its pages.")
@option("--without-pages", is_flag=True, help="Verify the JSON alone, and no page beside it.")
@roots_option
@_files
@reads
def dossier_verify(
    invocation: Invocation, path: Path, out: Path | None, without_pages: bool, **flags: Any
) -> None:
    """Build a dossier again from its evidence, and compare.

    Exits 1 if it differs or a page beside it was edited, and 2 if only a part could be checked,
    or if its maker left out evidence that this copy holds. A page in another version's words
    or style cannot be checked, so it also exits 2.

    In --json, notChecked lists the parts that this copy could not check, madeWithout what the maker
    left out, and otherWording the sentences that another release words differently.

    \b
    kya dossier-verify --dossier report/dossier.json
    kya dossier-verify --dossier dossier.json --inputs inputs.json --observations observations.json
    """
    claimed = dossiers.read_large(path)
    if periods.is_for_a_period(claimed):
        _verify_period(invocation, claimed, None if without_pages else path.parent, out, flags)
        return
    if is_from_a_ledger(claimed, str(path)):
        optional = ("policy", "benchmarks")
        require_flags(flags, "A ledger's dossier", (), optional)
        found = verify_dossier(invocation.ledger(), claimed, **_given(flags, *optional))
    else:
        require_flags(flags, _FILE_MODE, ["inputs"], _WITH_INPUTS)
        found = verify_dossier_of_files(claimed, **_given(flags, "inputs", *_WITH_INPUTS))
    if out:
        dossiers.write_with_policy(out, found.rebuilt)
        warn(f"Wrote {out / 'dossier.html'} from what was built again here.")
    pages = None if without_pages else found.pages_in(path.parent)
    _conclude(found.report, pages, verification_text(found.report, pages), found.is_whole)


def _verify_period(
    invocation: Invocation,
    claimed: Json,
    folder: Path | None,
    out: Path | None,
    flags: dict[str, Any],
) -> None:
    require_flags(flags, "A report for a period", (), ("policy", "roots"))
    given = _given(flags, "policy", "roots")
    report = periods.verify_period(invocation.ledger(), claimed, **given)
    if out:
        periods.write_period(out, report.rebuilt)
        warn(f"Wrote {out / 'dossier.html'} from what was built again here.")
    pages, is_whole = report.pages_in(folder) if folder else None, report.outcome["replayMatched"]
    untimed = "All but its timestamps match. Give the authority's --timestamp-root to check those."
    _conclude(report.outcome, pages, pages_text(pages) if is_whole else [untimed], is_whole)


def _conclude(
    report: Mapping[str, object], pages: PageStates | None, lines: Iterable[str], is_whole: bool
) -> None:
    print_json({**report, "pages": pages or {}})
    for line in lines:
        warn(line)
    answer_no_unless(is_whole and are_vouched_for(pages or {}))


def _given(flags: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: flags[name] for name in names}
