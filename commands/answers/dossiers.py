"""Build a dossier from a ledger or from KYA's frozen files, and check one that was handed over."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ...ledger.canonical import Json, digest
from ...ledger.errors import NotInSliceError, RefusedError
from ...ledger.files import read_json
from ...ledger.ledger import Ledger
from ...ledger.records.kya import MANIFEST_SHAPE, PROFILE_SHAPE
from ...ledger.shapes import ANYTHING, Array, checked
from ...ledger.streams import document_stream
from ...ledger.views import Needs, View
from ...projections.dossier.findings import (
    MAX_OBSERVATIONS,
    Support,
    dossier_of_inputs,
    verified_controls,
)
from ...projections.dossier.study import AtHand, Study
from ...projections.dossier.verification import OPTIONAL_PARTS, verify_of_ledger
from ...projections.holdouts.history import find_holdout
from ...projections.policy import Policy
from ...projections.results import Result
from ...projections.scenarios.stored import MAX_STORED_BYTES
from ...projections.verdict.currency import Verdict, currency
from ...projections.verdict.question import Question, Subject
from ..arguments import Document, File, Time, as_policy
from ..evaluations.evaluators import core_evaluator, load_suite
from ..evaluations.holdouts import shown_cases
from ..questions import as_question, now_or_clock
from .handed_over import require_checkable
from .verdicts import with_witnessed_proofs

MAX_FILE_BYTES = 64 << 20

# Gives views, all at one head.
Read = Callable[[Needs], View]


def read_large(path: File) -> Any:
    return read_json(Path(path), MAX_FILE_BYTES)


def read_controls(path: File | None) -> list[Json]:
    return verified_controls(core_evaluator(), read_large(path)) if path else []


def dossier_of_files(
    inputs: File, observations: File | None, benchmarks: File | None, suite: str | None
) -> Json:
    """Responses are judged again only if the inputs name the evaluator of `suite`."""
    supplied = read_large(observations) if observations else []
    checked(Array(ANYTHING, 0, MAX_OBSERVATIONS), supplied, str(observations))
    support = Support(supplied, load_suite(suite or "core"), read_controls(benchmarks))
    return dossier_of_inputs(read_large(inputs), support)


def dossier(
    ledger: Ledger,
    subject: Document,
    policy: Document,
    *,
    evaluator: str | None = None,
    profile: Document | None = None,
    benchmarks: File | None = None,
    head: str | None = None,
    pin: File | None = None,
    now: Time | None = None,
) -> Result:
    """Set out a verdict with all that bears on it, as of the clock or else of a given head."""
    question = as_question(subject, policy, evaluator, profile)
    controls = read_controls(benchmarks)
    view = ledger.view(question.needs, head=head, pin=pin)
    at = view.at if head and not now else now_or_clock(ledger, view, now)
    study = Study(view, question, verdict_in(ledger, view, question, at, live=not now))
    return complete(ledger, partial(ledger.view, head=view.head), study, controls)


def verdict_in(ledger: Ledger, view: View, question: Question, at: str, *, live: bool) -> Verdict:
    """Give what `kya currency` would, from a view that has been read already."""
    proven = with_witnessed_proofs(ledger, view, question, at, live=live)
    return currency(proven, question, at, live=live)


def complete(
    ledger: Ledger,
    read: Read,
    study: Study,
    controls: Sequence[Json] = (),
    without: Collection[str] = (),
) -> Result:
    """Fetch what else a study needs, but for the parts and originals named in `without`."""
    campaigns = None if "campaigns" in without else _if_held(read, study.campaign_needs)
    assessors = None if "disclosures" in without else _if_held(read, study.assessor_needs)
    held = [name for name in study.originals if name in ledger.originals and name not in without]
    document, stored, revealed = study.scenario_evaluator, None, {}
    for name in held:
        with ledger.originals.open(name) as file:  # opening checks the digest
            if document and name == study.originals[0]:
                stored = file.read(MAX_STORED_BYTES + 1)
    if stored and document and (commitment := document["holdoutCommitment"]):
        revealed = _revealed(ledger, read, commitment)
    return study.dossier(AtHand(campaigns, assessors, held, stored, revealed, controls))


def verify_dossier(
    ledger: Ledger, claimed: Json, *, policy: Document | None = None, benchmarks: File | None = None
) -> Json:
    """Build a ledger's dossier again at its own head, from no more than its maker said it had."""
    newest = ledger.view()
    require_checkable(ledger, newest, claimed, "the dossier")
    question = _question_of(claimed)
    if policy is not None and as_policy(policy).digest != question.policy.digest:
        raise RefusedError(f"the dossier was made under another policy, {question.policy.digest}")
    view = ledger.view(question.needs, head=claimed["head"])
    verdict = verdict_in(ledger, view, question, claimed["at"], live=False)
    if any(verdict.json.get(name) != claimed.get(name) for name in ("triggers", "witnesses")):
        # A dossier made by the clock also doubts a head or a cosignature from the future.
        verdict = verdict_in(ledger, view, question, claimed["at"], live=True)
    study = Study(view, question, verdict)
    had = {original["digest"] for original in claimed["originals"] if original["held"]}
    without = [name for name in study.originals if name not in had]
    without += [name for name in OPTIONAL_PARTS if claimed.get(name) is None]
    read = partial(ledger.view, head=view.head)
    rebuilt = complete(ledger, read, study, read_controls(benchmarks), without)
    needs = {"campaigns": study.campaign_needs, "disclosures": study.assessor_needs}
    held_here = [
        name
        for name in without
        if (_if_held(read, needs[name]) if name in needs else name in ledger.originals)
    ]
    return {
        **verify_of_ledger(claimed, rebuilt.json),
        "policyDigest": question.policy.digest,
        "madeWithout": held_here,
        "eventsSince": newest.seal.seq - view.seal.seq,
    }


def _question_of(claimed: Json) -> Question:
    manifest = checked(MANIFEST_SHAPE, claimed.get("manifest"), "the dossier's manifest")
    profile = claimed.get("profile")
    return Question(
        Subject(digest(manifest), manifest),
        Policy(claimed.get("policy"), "the dossier's policy"),
        claimed["evaluatorDigest"],
        None if profile is None else checked(PROFILE_SHAPE, profile, "the dossier's profile"),
    )


def _if_held(read: Read, needs: Needs) -> View | None:
    try:
        return read(needs)
    except NotInSliceError:
        return None


def _revealed(ledger: Ledger, read: Read, commitment: str) -> dict[int, Any]:
    view = _if_held(read, lambda _view: [document_stream(commitment)])
    holdout = view and find_holdout(view, commitment)
    return shown_cases(ledger, holdout).cases if holdout else {}
