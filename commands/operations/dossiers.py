"""Build a dossier from a ledger or from KYA's frozen files."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ...ledger.format.canonical import Json
from ...ledger.format.errors import NotInSliceError, RefusedError
from ...ledger.format.shapes import ANYTHING, Array, checked
from ...ledger.format.times import DAY, SECOND
from ...ledger.ledger import Ledger
from ...ledger.log.views import Needs, View
from ...ledger.machine.files import read_json
from ...ledger.proofs.streams import document_stream
from ...projections.answers.dossier.findings import (
    MAX_OBSERVATIONS,
    Support,
    dossier_of_inputs,
    verified_controls,
)
from ...projections.answers.dossier.forms import KyaDossier, RereadRun
from ...projections.answers.dossier.from_ledger import AtHand, DossierDraft
from ...projections.campaigns.controls.bench import run_controls
from ...projections.campaigns.controls.reference_subject import ReferenceSubject
from ...projections.campaigns.holdouts.history import find_holdout
from ...projections.campaigns.scenarios.stored import MAX_STORED_BYTES
from ...projections.evidence.results import Result
from ...projections.verdict.answer import Verdict
from ...projections.verdict.currency import decide
from ...projections.verdict.question import Question
from ..support.arguments import Document, File, Time
from ..support.evaluators import core_evaluator, load_suite
from ..support.numbered_rules import rules_at
from ..support.questions import VerdictReading, as_question
from ..support.report_files import write_dossier
from .campaigns.holdouts import shown_cases
from .rereading import reread
from .verdicts import with_witnessed_proofs

MAX_FILE_BYTES = 64 << 20
MAX_TEXT_BYTES = 8 << 10

# Gives views, all at one head.
Read = Callable[[Needs], View]


def read_large(path: File) -> Any:
    return read_json(Path(path), MAX_FILE_BYTES)


def read_controls(path: File | None) -> list[Json]:
    return verified_controls(core_evaluator(), read_large(path)) if path else []


def dossier_of_files(
    inputs: File, observations: File | None, benchmarks: File | None, suite: str | None
) -> KyaDossier:
    """Responses are judged again only if the inputs name the evaluator of `suite`."""
    supplied = read_large(observations) if observations else []
    checked(Array(ANYTHING, 0, MAX_OBSERVATIONS), supplied, str(observations))
    support = Support(supplied, load_suite(suite or "core"), read_controls(benchmarks))
    return dossier_of_inputs(read_large(inputs), support)


def diagnose(mode: str, now: str, *, with_controls: bool) -> tuple[KyaDossier, dict[str, object]]:
    """Return the dossier of a synthetic agent, and its inputs by the names of their files."""
    core = core_evaluator()
    subject = ReferenceSubject(core, now, min_score=850, max_age_seconds=DAY // SECOND)
    inputs, observations = subject.inputs(mode), subject.run(mode).observations
    controls = [run_controls(core, now)] if with_controls else []
    beside: dict[str, object] = {"inputs": inputs, "observations": observations}
    beside |= {"benchmark-run": controls[0]} if controls else {}
    return dossier_of_inputs(inputs, Support(observations, core, controls)), beside


def write_with_policy(folder: Path, document: Json) -> None:
    """Write a dossier with the files that its own commands name."""
    names = (name for name in ("policy", "profile") if document.get(name))
    write_dossier(folder, document, {f"dossier-{name}": document[name] for name in names})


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
    rules: int | None = None,
    now: Time | None = None,
    with_incident_text: bool = False,
    without_logs: bool = False,
) -> Result:
    """Set out a verdict with all that bears on it, as of the clock or else of a given head."""
    question = as_question(subject, policy, evaluator, profile, rules=rules_at(head, rules))
    if with_incident_text and not question.rules.judges_builds:
        raise RefusedError(f"a dossier under rules {question.rules.number} holds no incident text")
    controls = read_controls(benchmarks)
    moment = now or (ledger.view(head=head).at if head else None)
    view, at = VerdictReading(ledger, question, moment).whole(head, pin)
    draft = DossierDraft(view, question, verdict_in(ledger, view, question, at, live=not now))
    quoted = draft.incident_originals if with_incident_text else ()
    endings = (each.ending for _, each in draft.imported if each.ending and without_logs)
    without = {name for ending in endings for name in ending.payload["originals"]}
    read = partial(ledger.view, head=view.head)
    return complete(ledger, read, draft, controls, without, quoted=quoted)


def verdict_in(ledger: Ledger, view: View, question: Question, at: str, *, live: bool) -> Verdict:
    """Give what `kya currency` would, from a view that has been read already."""
    proven = with_witnessed_proofs(ledger, view, question, at, live=live)
    return decide(proven, question, at, live=live)


def complete(
    ledger: Ledger,
    read: Read,
    draft: DossierDraft,
    controls: Sequence[Json] = (),
    without: Collection[str] = (),
    *,
    quoted: Collection[str] = (),
) -> Result:
    """Fetch what else a draft needs, but for the parts and originals named in `without`.

    `quoted` names the incident records whose text it may show.
    """
    campaigns = None if "campaigns" in without else if_held(read, draft.campaign_needs)
    assessors = None if "disclosures" in without else if_held(read, draft.assessor_needs)
    held = [name for name in draft.originals if name in ledger.originals and name not in without]
    document, stored, revealed = draft.scenario_evaluator, None, {}
    for name in held:
        with ledger.originals.open(name) as file:  # opening checks the digest
            if document and name == draft.originals[0]:
                stored = file.read(MAX_STORED_BYTES + 1)
    if stored and document and (commitment := document["holdoutCommitment"]):
        revealed = _revealed(ledger, read, commitment)
    texts = {
        record: text_of(ledger, original)
        for record, original in (draft.incident_originals.items() if quoted else ())
        if record in quoted and original in ledger.originals
    }
    logs = list(_reread_runs(ledger, draft, without))
    return draft.dossier(
        AtHand(campaigns, assessors, held, stored, revealed, controls, texts, logs)
    )


def _reread_runs(
    ledger: Ledger, draft: DossierDraft, without: Collection[str]
) -> Iterator[RereadRun]:
    for account, attempt in draft.imported:
        ending, evaluator = attempt.ending, account.evaluator
        assert ending and evaluator
        wanted = not any(name in without for name in ending.payload["originals"])
        if found := reread(ledger, account, attempt, read=wanted):
            yield {**found, "seq": ending.seq, "task": evaluator.task}


def text_of(ledger: Ledger, original: str) -> str:
    with ledger.originals.open(original) as file:
        start = file.read(MAX_TEXT_BYTES).decode("utf-8-sig", "replace")
        return f"{start}…" if file.read(1) else start


def if_held(read: Read, needs: Needs) -> View | None:
    try:
        return read(needs)
    except NotInSliceError:
        return None


def _revealed(ledger: Ledger, read: Read, commitment: str) -> dict[int, Any]:
    view = if_held(read, lambda _view: [document_stream(commitment)])
    holdout = view and find_holdout(view, commitment)
    return shown_cases(ledger, holdout).cases if holdout else {}
