"""A dossier that was written, and what came of verifying one, as text."""

from collections.abc import Iterator, Mapping

from ....ledger.format.canonical import Json
from ...answers.dossier.conclusions import Dossier
from ...answers.dossier.forms import KyaDossier
from ...answers.second_opinion import objection
from .layout import completeness, head_row, indented, table
from .requirements import HEADINGS, requirement_row
from .rereadings import replayed_words
from .verdicts import build_of, score_words, verdict_words

_MATCHES = "The dossier was built again, and matches."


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


def verification_text(result: Json, pages: Mapping[str, str] | None) -> Iterator[str]:
    reworded = ", ".join(f"`{name}`" for name in result.get("otherWording", ()))
    if result.get("madeWithout"):
        yield "Its maker left out the evidence in `madeWithout`; run `kya dossier` to use it all."
    if not result["replayMatched"]:
        yield "Only a part was checked: `notChecked` lists what could not be built again here."
    else:
        doubts = list(pages_text(pages))
        if reworded:
            doubts.append(
                f"NOT verified: the sentences in {reworded}, which are not this version's. "
                "Add --out FOLDER to have them written again."
            )
        yield from ["The facts in the JSON are verified.", *doubts] if doubts else [_MATCHES]
    yield from objection(result.get("reliable", False), result.get("underNewestRules"))


def pages_text(pages: Mapping[str, str] | None) -> Iterator[str]:
    """`pages` is None if the reader asked for the JSON alone."""
    if pages is None:
        yield "NOT verified: any page beside it, because of --without-pages."
    elif unknown := [name for name, state in pages.items() if state != "same"]:
        yield f"NOT verified: {', '.join(unknown)}. Another version drew it, or it was edited."
        yield (
            "Add --out FOLDER, and read or hand on that folder instead. "
            "To verify the JSON alone, add --without-pages."
        )
