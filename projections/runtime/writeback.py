"""What a writeback would do, and whether it has been approved."""

from collections.abc import Iterable, Iterator
from typing import Literal, cast

from ...ledger.format.canonical import Json, digest
from ...ledger.log.events import Event
from ...ledger.proofs.streams import subject_stream
from ...ledger.records.writeback import (
    APPROVAL,
    OPERATIONS,
    REQUESTS,
    STEP,
    AgentFlow,
    WritebackApproval,
    WritebackOperation,
    WritebackRequest,
    WritebackStep,
)
from ..evidence.results import stamp
from .forms import WritebackState, WritebackStepJson
from .standing import RuntimeTrust, link

WRITEBACK_RESULT = "kya-ledger.writeback-result/v1"


class Writeback:
    def __init__(self, standing: RuntimeTrust, request: Event[WritebackRequest], now: str) -> None:
        self._standing, self.request, self._now = standing, request, now
        self.operations = request.payload["operations"]
        self.flow = cast(AgentFlow | None, self.operations.get("flow"))
        events = standing.view.events(subject_stream(request.payload["subjectDigest"]))
        related = [each for each in events if each.claimed.get("request") == request.record_digest]
        self._decisions: list[Event[WritebackApproval]] = [
            each
            for each in related
            if each.type == APPROVAL
            and not self.why_cannot_decide(each.key_id)
            and each.payload["operationsDigest"] == digest(self.operations)
        ]
        self._steps: list[Event[WritebackStep]] = [
            e for e in related if e.type == STEP and standing.policy.trusts(e)
        ]

    def why_cannot_decide(self, key_id: str) -> str | None:
        policy = self._standing.policy
        if key_id == self.request.key_id:
            return "the key that asked for a writeback cannot approve it"
        if key_id not in policy.approvers or key_id in policy.revoked_keys:
            return f"the policy does not name {key_id} as an approver"
        return None

    def obstacles(self) -> Iterator[str]:
        """Yield what forbids it, approved or not."""
        policy, target = self._standing.policy, self.operations["target"]
        if not policy.trusts(self.request):
            yield "the policy does not trust the key that asked for it"
        if target not in policy.writeback_targets:
            yield f"the policy does not allow writing to {target}"
        if doubt := self._standing.doubt(self.request):
            yield doubt
        if policy.has_aged_out(self.request.payload["requestedAt"], self._now):
            yield "the request is older than the policy's evidence age"
        for event in self._decided("rejected"):
            yield f"it was rejected at event {event.seq}"

    def approvals(self) -> list[Event]:
        return [each for each in self._decided("approved") if not self._standing.doubt(each)]

    def remaining(self) -> list[WritebackOperation]:
        """What was verified stays done, even if somebody has since removed it from the catalog."""
        steps = (step.payload for step in self._steps)
        done = {step["operation"] for step in steps if step["state"] == "verified"}
        return [name for name in OPERATIONS if name not in done]

    @property
    def state(self) -> WritebackState:
        if not self.remaining():
            return "APPLIED"
        if self._decided("rejected"):
            return "REJECTED"
        if not self.approvals():
            return "PENDING"
        has_failed = self._steps and self._steps[-1].payload["state"] == "failed"
        return "FAILED" if has_failed else "APPROVED"

    def to_json(self) -> Json:
        return {
            **stamp(WRITEBACK_RESULT, self._standing.view, self._standing.rules),
            "request": self.request.record_digest,
            "requester": self.request.key_id,
            "subject": self.request.payload["subjectDigest"],
            "state": self.state,
            "operations": self.operations,
            "operationsDigest": digest(self.operations),
            "approvals": [{**link(each), "key": each.key_id} for each in self.approvals()],
            "obstacles": list(self.obstacles()),
            "steps": self.steps(),
        }

    def steps(self) -> list[WritebackStepJson]:
        return list(map(_step, self._steps))

    def _decided(self, decision: Literal["approved", "rejected"]) -> list[Event[WritebackApproval]]:
        return [each for each in self._decisions if each.payload["decision"] == decision]


def requests_of(standing: RuntimeTrust, subjects: Iterable[str]) -> list[Event[WritebackRequest]]:
    """Return those that a trusted key made, newest first, so that no stranger crowds them out."""
    events = reversed(standing.events(subjects))
    return [each for each in events if each.type in REQUESTS and standing.policy.trusts(each)]


def _step(event: Event[WritebackStep]) -> WritebackStepJson:
    step = event.payload
    return {
        **link(event),
        "operation": step["operation"],
        "state": step["state"],
        "detail": step["detail"],
        "at": step["at"],
    }
