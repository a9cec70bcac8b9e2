"""A dossier as a page, for HTML and Markdown alike. It reads nothing but the dossier's JSON."""

from collections.abc import Iterator

from ...answers.dossier.conclusions import Dossier
from ...answers.dossier.forms import KyaDossier, LedgerDossier
from ...evidence.builds import UNSPECIFIED
from ..html import blocks as b
from ..text.witnesses import witness_rows
from . import checks_page, past_page, tasks_page
from .assessment_page import basis, dimensions, rejections
from .blind_spots_page import blind_spots
from .drift_page import drift
from .verdict_page import answer, lead, meaning
from .words import moment

_WHY_NO_TEXT = "What a record says may be private. Ask the dossier's maker for any that is missing."


def dossier_page(dossier: Dossier) -> b.Page:
    sections = list(_of_ledger(dossier, dossier.ledger) if dossier.ledger else _of_files(dossier))
    return b.Page("Dossier", dossier.name, list(lead(dossier)), sections, answer(dossier))


def of_checks(dossier: Dossier) -> Iterator[b.Section]:
    """Yield what KYA's assessment shows, where its score is a measure of the agent."""
    ledger = dossier.ledger
    if scored := dossier.scored:
        yield dimensions(scored["assessment"])
        yield checks_page.failures(scored, {})
        yield checks_page.passes(scored, ledger["originals"] if ledger else (), {})
    elif dossier.kya and (rejected := list(rejections(dossier.kya["assessment"]))):
        yield b.Section("Receipts that do not count", rejected)


def rests_on(dossier: Dossier) -> b.Section:
    facts = basis(dossier.kya["assessment"]) if dossier.kya else []
    if ledger := dossier.ledger:
        digests = [
            ("Subject", b.Code(ledger["subject"])),
            ("Policy", b.Code(ledger["policyDigest"])),
        ]
        facts = [*(facts or digests), *_ledger_basis(ledger)]
    return b.Section("What this rests on", [b.Facts(facts)])


def _of_files(dossier: Dossier) -> Iterator[b.Section]:
    yield from of_checks(dossier)
    yield from checks_page.cost(dossier)
    if kya := dossier.kya:
        yield from checks_page.controls(kya)
        yield blind_spots(dossier.unknowns)
        yield rests_on(dossier)
        yield b.Section("Check this dossier", checking_files(kya))


def _of_ledger(dossier: Dossier, ledger: LedgerDossier) -> Iterator[b.Section]:
    kya, tasks, names = dossier.kya, ledger.get("tasks", []), ledger.get("signers", {})
    yield meaning(ledger)
    table = tasks_page.tested(tasks, ledger.get("requirements", []), names)
    yield b.Section("What was tested", [b.Facts(_agent(ledger)), *table])
    if dossier.logs:
        yield tasks_page.held_to_logs(dossier.logs)
    if missed := list(tasks_page.not_passed(tasks)):
        yield b.Section("What did not pass", missed)
    elif not tasks and ledger["campaigns"] and ledger["campaigns"]["items"]:
        yield checks_page.items_of_checks(ledger["campaigns"]["items"])
    yield from of_checks(dossier)
    yield past_page.incidents(ledger, None, _WHY_NO_TEXT)
    yield blind_spots(dossier.unknowns)
    runs = tasks_page.runs_table(tasks, names, None)
    if runs := runs if kya else [*runs, *past_page.unfinished(ledger, None)]:
        yield b.Section("Runs of this version", runs)
    if kya:
        yield past_page.over_time(ledger)
        yield past_page.attempts(ledger, kya["assessment"], None)
        yield past_page.scores(ledger["campaigns"])
        yield from checks_page.controls(kya)
    yield drift(ledger["drift"])
    yield from checks_page.cost(dossier)
    yield past_page.disclosures(ledger["disclosures"], names)
    yield rests_on(dossier)
    yield b.Section("Check this dossier", _checking_ledger(ledger))


def _agent(ledger: LedgerDossier) -> list[tuple[str, b.Inline]]:
    agent, system = ledger["manifest"]["agent"], ledger["manifest"]["system"]
    models = [run["model"] for task in ledger.get("tasks", ()) for run in task["runs"]]
    named = [name for name in dict.fromkeys(models or [system["model"]]) if name != UNSPECIFIED]
    return [
        ("Agent", agent["id"]),
        ("Version", "not stated" if agent["version"] == UNSPECIFIED else agent["version"]),
        ("Model", ", ".join(named) or "not stated"),
    ]


def _ledger_basis(ledger: LedgerDossier) -> Iterator[tuple[str, b.Inline]]:
    names, keys = ledger.get("signers", {}), []
    for key in ledger["trustedKeys"]:
        about = (names.get(key["id"]), key["role"], "revoked" if key["revoked"] else None)
        keys.append((" ", b.Code(key["id"]), b.Aside(", ".join(filter(None, about)))))
    sealed = f"event {ledger['headSeq']}, {moment(ledger['headAt'])}"
    yield "Trusted keys", tuple(keys) or "none"
    yield "Ledger", b.Code(ledger["ledger"])
    yield "Head", (b.Code(ledger["head"]), b.Aside(sealed))
    if tally := ledger["witnesses"]:
        summary, *each = (words for _, words in witness_rows(tally))
        yield "Witnesses", (summary, *map(b.Aside, each))
    for why, number in ledger.get("receiptsSetAside", {}).items():
        yield "Set aside", f"{number:,}: {why}"


def _checking_ledger(ledger: LedgerDossier) -> list[b.Block]:
    where = (
        "Anyone with a copy of the ledger can check every fact here. In this folder, with ",
        b.Code("KYA_LEDGER"),
        " naming that copy:",
    )
    return [b.Paragraph(where), *ledger_commands(ledger)]


def ledger_commands(ledger: LedgerDossier) -> list[b.Block]:
    controls = _benchmarks(ledger["dossier"])
    again = [
        f"kya dossier --out again --policy dossier-policy.json --now {ledger['at']}",
        f"--subject {ledger['subject']}",
        *([f"--evaluator {ledger['evaluatorDigest']}"] if "evaluatorDigest" in ledger else []),
        f"--head {ledger['head']}",
        *(["--profile dossier-profile.json"] if ledger["profile"] else []),
        *(["--with-incident-text"] if ledger.get("incidentTexts") else []),
    ]
    return [
        _command(["kya dossier-verify --dossier dossier.json", *controls]),
        b.Paragraph("Or build it again:"),
        _command([*again, *controls]),
    ]


def checking_files(kya: KyaDossier) -> list[b.Block]:
    lines = ["kya dossier-verify --dossier dossier.json --inputs inputs.json"]
    lines += ["--observations observations.json"] if kya["observations"]["provided"] else []
    digests = [("Inputs", b.Code(kya["inputsDigest"])), ("Dossier", b.Code(kya["dossierDigest"]))]
    return [
        b.Paragraph(
            "With the files that it was made from, this builds the dossier again and compares:"
        ),
        _command([*lines, *_benchmarks(kya)]),
        b.Facts(digests),
    ]


def _command(lines: list[str]) -> b.Listing:
    return b.Listing(" \\\n  ".join(lines).split("\n"))


def _benchmarks(kya: KyaDossier | None) -> list[str]:
    return ["--benchmarks benchmark-run.json"] if kya and kya["benchmarks"] else []
