"""The three jobs, done for real on a synthetic agent."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ...ledger.format.canonical import Json, canon, digest
from ...ledger.format.errors import KyaError, VerificationError
from ...ledger.format.keys import SigningKey
from ...ledger.ledger import Ledger
from ...ledger.proofs.streams import subject_stream
from ...ledger.records.campaign import ENDING
from ...ledger.records.kya import RECEIPT
from ...projections.campaigns.scenarios.stored import decode_run
from ...projections.render.text.layout import counted
from ...projections.render.text.verdicts import verdict_words
from ..connectors.agents.reference import ReferenceAdapter
from ..operations.campaigns.planning import plan_campaign
from ..operations.campaigns.runner import run_campaign
from ..operations.incidents import report_incident, resolve_incident
from ..operations.new_ledgers import require_unused, sample_manifest, sample_policy
from ..operations.replay import replay
from ..operations.verdicts import assess, currency
from ..support.evaluators import core_evaluator
from ..support.report_files import assessment_files, write_assessment
from ..support.starters import trust_anchor

_INPUTS = ("manifest", "profile", "policy", "evidence", "observations")
_INCIDENT = "INC-1"


class DemoFailedError(KyaError):
    """A step did not do what the story says of it."""


@dataclass(frozen=True)
class Told:
    lines: list[str]
    report: Json
    head: str


def tell(folder: Path, scratch: Path) -> Told:
    """Leave the ledger and KYA's files in `folder`. Exports and the pin go in `scratch`."""
    require_unused(folder, assessment_files(_INPUTS))
    with Ledger.create(folder, origin="synthetic demo", marks=scratch / "marks") as ledger:
        story = _Story(ledger, scratch)
        lines = [*story.assessor(), "", *story.auditor(), "", *story.relying_party()]
        return Told(lines, story.leave_files(), ledger.view().head)


class _Story:
    def __init__(self, ledger: Ledger, scratch: Path) -> None:
        self._ledger, self._scratch, self._pin = ledger, scratch, scratch / "my.pin"
        self._core = core_evaluator()
        self._reviewer: SigningKey = ledger.keys.create("reviewer")
        self._manifest = sample_manifest("agent:careful", "kya-reference-fixture", ledger.clock())
        anchors = [
            trust_anchor(ledger.keys.load().public, "self"),
            trust_anchor(self._reviewer.public, "independent"),
        ]
        self._policy = sample_policy(
            "synthetic-demo-policy", allowedSources=["fixture"], trustedKeys=anchors
        )

    def assessor(self) -> Iterator[str]:
        contract = [self._manifest], self._core.profile, self._core.document
        planned = plan_campaign(self._ledger, *contract, policy=self._policy)
        self._ran = run_campaign(self._ledger, planned.campaign, ReferenceAdapter("careful"))
        (attempt,) = self._ran.json["attempts"]
        yield "1. An assessor commits a plan, then runs the agent under it."
        outcomes = counted(Counter(attempt["checks"].values()))
        yield f"   {len(attempt['checks'])} checks planned: {outcomes}"
        yield f"   head {self._ran.head}"

    def auditor(self) -> Iterator[str]:
        head = self._ran.head
        with Ledger(self._export("early")) as bundle:
            ours, theirs = (canon(replay(each, head).json) for each in (self._ledger, bundle))
        _require(ours == theirs, "the export replayed to other bytes")
        yield "2. An auditor gets one exported file and that head, and replays it offline."
        yield f"   the same {len(theirs):,} bytes as the assessor's own replay"

    def relying_party(self) -> Iterator[str]:
        ledger, subject = self._ledger, self._manifest
        ledger.pin(self._pin)
        yield "3. A relying party pins the ledger, and asks if the assessment holds."
        yield _row("at first", self._ask(ledger, reliable=True))
        filed = report_incident(ledger, subject, "high", "Made up.", incident_id=_INCIDENT)
        yield _row("an incident is filed", self._ask(ledger, reliable=False))
        resolve_incident(ledger, subject, _INCIDENT, "Made up.", key=self._reviewer)
        yield _row("another key resolves it", self._ask(ledger, reliable=True))
        yield _row("a copy drops the incident", self._refusal(self._without(filed.json["record"])))
        yield _row("a copy is rolled back", self._refusal(self._scratch / "early.jsonl"))

    def leave_files(self) -> Json:
        ledger, stream = self._ledger, subject_stream(digest(self._manifest))
        view = ledger.view(lambda _view: [stream])
        (ending,) = view.events(stream, ENDING)
        stored = decode_run(ledger.originals.read(ending.payload["originals"][0]))
        evidence = [event.envelope for event in view.events(stream, RECEIPT)]
        inputs = self._manifest, self._core.profile, self._policy, evidence, stored.observations
        report = assess(ledger, self._manifest, self._policy).report
        write_assessment(ledger.path, report, **dict(zip(_INPUTS, inputs, strict=True)))
        return report

    def _ask(self, ledger: Ledger, *, reliable: bool) -> str:
        verdict = currency(ledger, self._manifest, self._policy, pin=self._pin)
        _require(verdict.reliable == reliable, f"the verdict was {verdict_words(verdict.members)}")
        return ": ".join([verdict_words(verdict.members), *verdict.triggers])

    def _refusal(self, copy: Path) -> str:
        try:
            with Ledger(copy) as ledger:
                ledger.audit(pin=self._pin)
        except VerificationError as error:
            return f"fails verification: {error}"
        raise DemoFailedError("a damaged copy was verified")

    def _export(self, name: str) -> Path:
        self._ledger.export(path := self._scratch / f"{name}.jsonl")
        return path

    def _without(self, record: str) -> Path:
        path = self._export("edited")
        lines = path.read_bytes().splitlines(keepends=True)
        path.write_bytes(b"".join(line for line in lines if record.encode() not in line))
        return path


def _row(what: str, answer: str) -> str:
    return f"   {what:<27}{answer}"


def _require(holds: bool, problem: str) -> None:
    if not holds:
        raise DemoFailedError(problem)
