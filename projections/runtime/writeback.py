"""What a writeback would do, and whether it has been approved."""

from collections.abc import Iterator

from ...ledger.canonical import Json, digest
from ...ledger.events import Event
from ...ledger.records.writeback import (
    APPROVAL,
    DOCUMENT_PREFIX,
    NEEDS_REVIEW_TAG,
    OPERATIONS,
    STEP,
)
from ...ledger.streams import subject_stream
from ..results import stamp
from ..text.runtime import answer_text
from .standing import Standing, link

WRITEBACK_RESULT = "kya-ledger.writeback-result/v1"
_MAX_LINES, _MAX_LINE = 150, 600


def operations_for(detection: Json, server: str, target: str) -> Json:
    """The catalog renders Markdown, so others' text goes in an indented block, where it is text."""
    lines = ["".join(filter(str.isprintable, line)) for line in answer_text(detection)]
    if len(lines) > _MAX_LINES:
        lines[_MAX_LINES - 4 : -3] = ["(and more, which `kya ask` lists)"]
    origin = f"Ledger {detection['ledger']}, subject {detection['subject']}."
    block = "".join(f"    {line[:_MAX_LINE]}\n" for line in lines)
    document = {
        "urn": DOCUMENT_PREFIX + digest([detection, server, target])[:32],
        "title": "{agent} {version}: {status}".format_map(detection),
        "text": f"{origin}\n\n{block}",
    }
    return {"server": server, "target": target, "tag": NEEDS_REVIEW_TAG, "document": document}


class Writeback:
    def __init__(self, standing: Standing, request: Event, now: str) -> None:
        self._standing, self.request, self._now = standing, request, now
        self.operations: Json = request.payload["operations"]
        events = standing.view.events(subject_stream(request.payload["subjectDigest"]))
        related = [each for each in events if each.claimed.get("request") == request.record_digest]
        self._decisions = [
            each
            for each in related
            if each.type == APPROVAL
            and not self.why_cannot_decide(each.key_id)
            and each.payload["operationsDigest"] == digest(self.operations)
        ]
        self._steps = [e for e in related if e.type == STEP and standing.policy.trusts(e)]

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

    def remaining(self) -> list[str]:
        """What was verified stays done, even if somebody has since removed it from the catalog."""
        steps = (step.payload for step in self._steps)
        done = {step["operation"] for step in steps if step["state"] == "verified"}
        return [name for name in OPERATIONS if name not in done]

    @property
    def state(self) -> str:
        if not self.remaining():
            return "APPLIED"
        if self._decided("rejected"):
            return "REJECTED"
        if not self.approvals():
            return "PENDING"
        has_failed = self._steps and self._steps[-1].payload["state"] == "failed"
        return "FAILED" if has_failed else "APPROVED"

    def to_json(self) -> Json:
        said = ("operation", "state", "detail", "at")
        return {
            **stamp(WRITEBACK_RESULT, self._standing.view),
            "request": self.request.record_digest,
            "requester": self.request.key_id,
            "subject": self.request.payload["subjectDigest"],
            "state": self.state,
            "operations": self.operations,
            "operationsDigest": digest(self.operations),
            "approvals": [{**link(each), "key": each.key_id} for each in self.approvals()],
            "obstacles": list(self.obstacles()),
            "steps": [{**link(e), **{name: e.payload[name] for name in said}} for e in self._steps],
        }

    def _decided(self, decision: str) -> list[Event]:
        return [each for each in self._decisions if each.payload["decision"] == decision]
