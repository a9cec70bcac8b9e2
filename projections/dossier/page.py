"""A dossier as a page, for HTML and Markdown alike. It reads nothing but the dossier's JSON."""

from ...ledger.canonical import Json
from ..html import blocks as b
from ..text.witnesses import witness_rows
from . import checks_page, past_page
from .assessment_page import basis, dimensions
from .disclosures import disclosure_section
from .drift_page import drift
from .study import DOSSIER_RESULT
from .verdict_page import answer, lead
from .words import moment


def dossier_page(document: Json, *, limit: int | None = None) -> b.Page:
    """Take KYA's dossier, or a ledger's result around one. `limit` cuts the lists of its past."""
    result = document if document["schema"] == DOSSIER_RESULT else {}
    dossier = result.get("dossier", document)
    report = dossier["assessment"]
    sections = [dimensions(report)]
    if result:
        sections += [past_page.over_time(result), past_page.scores(result)]
    sections += [checks_page.failures(dossier, result), checks_page.passes(dossier, result)]
    if result:
        sections += [past_page.attempts(result, limit), past_page.incidents(result, limit)]
        sections.append(drift(result["drift"]))
    sections += [
        checks_page.cost(dossier, result),
        checks_page.controls(dossier),
        *([disclosure_section(result["disclosures"])] if result else []),
        checks_page.blind_spots(dossier),
        b.Section("What this rests on", [b.Facts([*basis(report), *_ledger_basis(result)])]),
        b.Section("Reproduce", _of_ledger(result) if result else _of_files(dossier)),
    ]
    top = list(lead(dossier, result))
    return b.Page("Dossier", report["agentName"], top, sections, answer(dossier, result))


def _asking_again(result: Json) -> list[str]:
    """Return the lines of the command that asks a result's question again."""
    return [
        f"kya dossier --out again --policy dossier-policy.json --now {result['at']}",
        f"--subject {result['subject']}",
        f"--evaluator {result['evaluatorDigest']}",
        f"--head {result['head']}",
        *(["--profile dossier-profile.json"] if result["profile"] else []),
        *_benchmarks(result["dossier"]),
    ]


def command(lines: list[str]) -> b.Listing:
    return b.Listing(" \\\n  ".join(lines).split("\n"))


def _ledger_basis(result: Json) -> list[tuple[str, b.Inline]]:
    if not result:
        return []
    keys = tuple(
        (" ", b.Code(key["id"]), b.Aside(key["role"] + (", revoked" if key["revoked"] else "")))
        for key in result["trustedKeys"]
    )
    sealed = f"event {result['headSeq']}, {moment(result['headAt'])}"
    return [
        ("Trusted keys", keys or "none"),
        ("Ledger", b.Code(result["ledger"])),
        ("Head", (b.Code(result["head"]), b.Aside(sealed))),
        *_witnesses(result["witnesses"]),
        *(("Set aside", f"{n:,}: {why}") for why, n in result["receiptsSetAside"].items()),
    ]


def _witnesses(tally: Json | None) -> list[tuple[str, b.Inline]]:
    if not tally:
        return []
    summary, *each = (words for _, words in witness_rows(tally))
    return [("Witnesses", (summary, *map(b.Aside, each)))]


def _of_ledger(result: Json) -> list[b.Block]:
    verify = ["kya dossier-verify --dossier dossier.json", *_benchmarks(result["dossier"])]
    return [
        b.Text(
            (
                "In this dossier's folder, with ",
                b.Code("KYA_LEDGER"),
                " naming a copy of the ledger:",
            )
        ),
        command(verify),
        b.Text("Or build it again:"),
        command(_asking_again(result)),
    ]


def _of_files(dossier: Json) -> list[b.Block]:
    lines = ["kya dossier-verify --dossier dossier.json --inputs inputs.json"]
    lines += ["--observations observations.json"] if dossier["observations"]["provided"] else []
    digests = [
        (name.capitalize(), b.Code(dossier[f"{name}Digest"])) for name in ("inputs", "dossier")
    ]
    return [
        b.Text("With the files that it was made from, this builds the dossier again and compares:"),
        command([*lines, *_benchmarks(dossier)]),
        b.Facts(digests),
    ]


def _benchmarks(dossier: Json) -> list[str]:
    return ["--benchmarks benchmark-run.json"] if dossier["benchmarks"] else []
