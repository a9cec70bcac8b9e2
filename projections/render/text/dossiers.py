"""A dossier that was written, and what came of verifying one, as text."""

from collections.abc import Iterator

from ....ledger.format.canonical import Json
from ...answers.dossier.conclusions import Dossier
from ...answers.dossier.forms import KyaDossier
from ...answers.second_opinion import objection
from .layout import completeness, head_row, indented, table
from .requirements import HEADINGS, requirement_row
from .rereadings import replayed_words
from .verdicts import build_of, score_words, verdict_words


def answer_of(dossier: Dossier) -> str:
    verdict = dossier.verdict
    words = verdict_words(verdict) if verdict else dossier.report["decision"]
    is_refuted = dossier.is_signed_yes and not dossier.is_yes
    return words.replace("-", " ") + (" as signed, but contradicted" if is_refuted else "")


def dossier_text(dossier: Dossier, page: str) -> Iterator[str]:
    if verdict := dossier.verdict:
        yield f"{build_of(verdict)}: {answer_of(dossier)}"
        if requirements := verdict.get("requirements"):
            yield from ("", *indented(table([HEADINGS, *map(requirement_row, requirements)])), "")
        yield from table(
            [
                *_score_rows(dossier.scored),
                ("passes", replayed_words(dossier.logs) if dossier.logs else None),
                ("as of", verdict["at"]),
                head_row(verdict),
            ]
        )
        yield from completeness(verdict)
    yield f"Wrote {page}, with dossier.md and dossier.json."


def file_summary(dossier: KyaDossier, folder: str) -> dict[str, object]:
    report = dossier["assessment"]
    return {
        "out": folder,
        "decision": report["decision"],
        "score": report["score"],
        "evidenceMode": report["evidenceMode"],
        "coverage": dossier["coverage"],
        "dossierDigest": dossier["dossierDigest"],
    }


def _score_rows(scored: KyaDossier | None) -> Iterator[tuple[str, str]]:
    if scored:
        coverage = scored["coverage"]
        replayed = f"{coverage['verifiedStructuredPasses']} of {coverage['reportedPasses']}"
        yield "assessment", score_words(scored["assessment"])
        yield "passes", f"{replayed} replayed from originals"


def verification_text(result: Json) -> Iterator[str]:
    pages = [name for name, state in result["pages"].items() if state != "same"]
    reworded = [f"the sentences in `{name}`" for name in result.get("otherWording", ())]
    if result.get("madeWithout"):
        yield "Its maker left out the evidence in `madeWithout`; run `kya dossier` to use it all."
    if not result["replayMatched"]:
        yield "Only a part was checked: `notChecked` lists what could not be built again here."
    elif pages or reworded:
        yield f"The facts in the JSON are verified. NOT verified: {', '.join(pages + reworded)}."
        yield (
            "Their words or style are not this version's, so another version wrote them or "
            "someone edited them. Add --out FOLDER, and read the pages that it writes instead."
        )
    else:
        yield "The dossier was built again, and matches."
    yield from objection(result.get("reliable", False), result.get("underNewestRules"))
