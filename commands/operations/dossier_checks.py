"""Check a dossier that was handed over, and the pages that lie beside it."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ...ledger.format.canonical import Json, digest
from ...ledger.format.errors import RefusedError
from ...ledger.format.shapes import checked
from ...ledger.ledger import Ledger
from ...ledger.log.views import View
from ...ledger.records.kya import MANIFEST_SHAPE, PROFILE_SHAPE
from ...projections.answers.dossier.conclusions import Dossier
from ...projections.answers.dossier.from_ledger import DossierDraft
from ...projections.answers.dossier.verification import (
    OPTIONAL_PARTS,
    verify_of_files,
    verify_of_ledger,
)
from ...projections.evidence.policy import Policy
from ...projections.evidence.rules import rules_numbered
from ...projections.evidence.subjects import Subject
from ...projections.render.dossier.first_edition import first_edition
from ...projections.render.dossier.page import dossier_page
from ...projections.render.dossier.page_checks import Edition
from ...projections.verdict.answer import Verdict
from ...projections.verdict.currency import decide
from ...projections.verdict.question import Question
from ..support.arguments import Document, File, as_policy
from ..support.received_results import require_checkable
from .dossiers import complete, dossier_of_files, if_held, read_controls
from .received_pages import PageStates, check_pages
from .recomputing import second_opinion, view_for


@dataclass(frozen=True)
class CheckedDossier:
    """`report` says how far the claimed dossier matched `rebuilt`, which is in our own words."""

    report: Json
    rebuilt: Json

    @property
    def is_whole(self) -> bool:
        """Whether all of it was checked, and its maker left out nothing that this copy holds."""
        return bool(self.report["replayMatched"] and not self.report.get("madeWithout"))

    def pages_in(self, folder: Path) -> PageStates:
        """No page can be drawn again from a dossier that was checked only in part."""
        if not self.report["replayMatched"]:
            return {}
        dossier = Dossier.of(self.rebuilt)
        editions = Edition(dossier_page(dossier)), first_edition(dossier)
        return check_pages(folder, [each for each in editions if each])


def verify_dossier_of_files(
    claimed: Json,
    inputs: File,
    observations: File | None,
    benchmarks: File | None,
    suite: str | None,
) -> CheckedDossier:
    rebuilt: Json = {**dossier_of_files(inputs, observations, benchmarks, suite)}
    return CheckedDossier(verify_of_files(claimed, rebuilt), rebuilt)


def verify_dossier(
    ledger: Ledger, claimed: Json, *, policy: Document | None = None, benchmarks: File | None = None
) -> CheckedDossier:
    """Build a ledger's dossier again at its own head, from no more than its maker said it had."""
    newest = ledger.view()
    require_checkable(ledger, newest, claimed, "the dossier")
    question = _question_of(claimed)
    if policy is not None and as_policy(policy).digest != question.policy.digest:
        raise RefusedError(f"the dossier was made under another policy, {question.policy.digest}")
    view, verdict, live = _judge_again(ledger, question, claimed)
    draft = DossierDraft(view, question, verdict)
    had = {original["digest"] for original in claimed["originals"] if original["held"]}
    without = [name for name in draft.originals if name not in had]
    unread = (
        each["original"] for each in claimed.get("logs", ()) if each["finding"] == "no-original"
    )
    without += [name for name in unread if name and name not in without]
    without += [name for name in OPTIONAL_PARTS if claimed.get(name) is None]
    read = partial(ledger.view, head=view.head)
    quoted = claimed.get("incidentTexts", ())
    rebuilt = complete(ledger, read, draft, read_controls(benchmarks), without, quoted=quoted)
    needs = {"campaigns": draft.campaign_needs, "disclosures": draft.assessor_needs}
    held_here = [
        name
        for name in without
        if (if_held(read, needs[name]) if name in needs else name in ledger.originals)
    ]
    report = {
        **verify_of_ledger(claimed, rebuilt.json),
        "policyDigest": question.policy.digest,
        "madeWithout": held_here,
        "eventsSince": newest.seal.seq - view.seal.seq,
        "underNewestRules": second_opinion(ledger, question, view.head, claimed["at"], live=live),
    }
    return CheckedDossier(report, {**rebuilt.json, "completeness": claimed["completeness"]})


def _judge_again(ledger: Ledger, question: Question, claimed: Json) -> tuple[View, Verdict, bool]:
    """Also return whether it was made by the clock, which doubts whatever is from the future."""
    head, at = claimed["head"], claimed["at"]

    def judged(live: bool) -> tuple[View, Verdict, bool]:
        view = view_for(ledger, question, head, at, live=live)
        return view, decide(view, question, at, live=live), live

    if not question.rules.commits_to_words:
        return judged(claimed["live"])
    # Rules 1 did not record it, so it shows only in what the dossier found.
    _, verdict, _ = as_of_then = judged(live=False)
    fits = all(verdict.json.get(name) == claimed.get(name) for name in ("triggers", "witnesses"))
    return as_of_then if fits else judged(live=True)


def _question_of(claimed: Json) -> Question:
    manifest = checked(MANIFEST_SHAPE, claimed.get("manifest"), "the dossier's manifest")
    profile, policy = claimed.get("profile"), Policy(claimed.get("policy"), "the dossier's policy")
    return Question(
        Subject(digest(manifest), manifest),
        policy,
        claimed.get("evaluatorDigest") if policy.has_profile else None,
        None if profile is None else checked(PROFILE_SHAPE, profile, "the dossier's profile"),
        rules=rules_numbered(claimed["rules"]),
    )
