"""Build a dossier from a ledger or from KYA's frozen files, and check one that was handed over."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from ..ledger.canonical import Json, digest
from ..ledger.errors import NotInSliceError, RefusedError
from ..ledger.files import read_json
from ..ledger.ledger import Ledger
from ..ledger.records.kya import MANIFEST_SHAPE, PROFILE_SHAPE
from ..ledger.shapes import ANYTHING, Array, checked
from ..ledger.streams import document_stream
from ..ledger.times import to_time
from ..ledger.views import View
from ..projections.dossier.findings import (
    MAX_OBSERVATIONS,
    Support,
    dossier_of_inputs,
    verified_controls,
)
from ..projections.dossier.study import AtHand, Study
from ..projections.dossier.verification import verify_of_ledger
from ..projections.holdouts.history import find_holdout
from ..projections.policy import Policy
from ..projections.results import Result
from ..projections.scenarios.stored import MAX_STORED_BYTES
from ..projections.verdict.currency import present
from ..projections.verdict.question import Question, Subject
from .arguments import Document, File, Time, as_digest, as_document, as_policy, as_subject
from .evaluation import core_evaluator, load_suite
from .holdouts import shown_cases

MAX_FILE_BYTES = 64 << 20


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
    question = Question(
        as_subject(subject),
        as_policy(policy),
        None if evaluator is None else as_digest(evaluator, "evaluator"),
        None if profile is None else as_document(profile, PROFILE_SHAPE, "profile"),
    )
    controls = read_controls(benchmarks)
    view = ledger.view(question.needs, head=head, pin=pin)
    at = to_time(now) if now else view.at if head else present(view, ledger.clock())
    return complete(ledger, view, Study(view, question, at, live=not now), controls)


def complete(
    ledger: Ledger,
    view: View,
    study: Study,
    controls: Sequence[Json] = (),
    *,
    only: Collection[str] | None = None,
    with_campaigns: bool = True,
) -> Result:
    """Fetch the campaigns and originals that a study needs. `only` limits the originals used."""
    try:
        campaigns = ledger.view(study.needs, head=view.head) if with_campaigns else None
    except NotInSliceError:
        campaigns = None
    held = [name for name in study.originals if name in ledger.originals]
    held = [name for name in held if only is None or name in only]
    document, stored, revealed = study.scenario_evaluator, None, {}
    for name in held:
        with ledger.originals.open(name) as file:  # opening checks the digest
            if document and name == study.originals[0]:
                stored = file.read(MAX_STORED_BYTES + 1)
    if stored and document and (commitment := document["holdoutCommitment"]):
        revealed = _revealed(ledger, view, commitment)
    return study.dossier(campaigns, AtHand(held, stored, revealed, controls))


def verify_dossier(
    ledger: Ledger, claimed: Json, *, policy: Document | None = None, benchmarks: File | None = None
) -> Json:
    """Build a ledger's dossier again at its own head, from no more than its maker said it had."""
    # Before the head is looked up: the wrong ledger is a slip, and must not look like a cut one.
    newest = ledger.view()
    if (ours := newest.authority.ledger_id) != claimed["ledger"]:
        raise RefusedError(
            f"the dossier is from the ledger {claimed['ledger']}, but this is {ours}"
        )
    question = _question_of(claimed)
    if policy is not None and as_policy(policy).digest != question.policy.digest:
        raise RefusedError(f"the dossier was made under another policy, {question.policy.digest}")
    view = ledger.view(question.needs, head=claimed["head"])
    # Only a dossier made by the clock calls a head from the future stale.
    live = any(isinstance(t, dict) and t.get("id") == "head-stale" for t in claimed["triggers"])
    study = Study(view, question, claimed["at"], live=live)
    had = {original["digest"] for original in claimed["originals"] if original["held"]}
    with_campaigns = claimed.get("campaigns") is not None
    controls = read_controls(benchmarks)
    rebuilt = complete(ledger, view, study, controls, only=had, with_campaigns=with_campaigns)
    unused = [name for name in study.originals if name not in had and name in ledger.originals]
    return {
        **verify_of_ledger(claimed, rebuilt.json),
        "policyDigest": question.policy.digest,
        "originalsLeftOut": unused,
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


def _revealed(ledger: Ledger, view: View, commitment: str) -> dict[int, Any]:
    try:
        reveals = ledger.view(lambda _view: [document_stream(commitment)], head=view.head)
    except NotInSliceError:
        return {}
    holdout = find_holdout(reveals, commitment)
    return shown_cases(ledger, holdout).cases if holdout else {}
