"""Judge everything that a status list has a bit for, at one head."""

from collections.abc import Iterator
from dataclasses import dataclass

from ....ledger.format.canonical import Json, digest
from ....ledger.format.errors import RefusedError
from ....ledger.ledger import Ledger
from ....ledger.log.events import open_event
from ....ledger.log.views import View
from ....ledger.records.kya import MANIFEST, Manifest
from ....projections.answers.credentials import status
from ....projections.answers.credentials.claims import selected_run
from ....projections.answers.credentials.forms import BitJson, BitState
from ....projections.evidence.builds import build_name
from ....projections.evidence.policy import Policy
from ....projections.evidence.rules import Rules
from ....projections.evidence.subjects import Subject
from ....projections.verdict.answer import Verdict
from ...support.arguments import Time
from .. import verdicts
from .issuing import subject_view


@dataclass(frozen=True)
class Survey:
    """`now` is None for the present. `earlier` holds the bits that were revoked before."""

    ledger: Ledger
    view: View
    policy: Policy
    profile: Json | None
    now: Time | None
    at: str
    earlier: bytes
    rules: Rules

    def take(self) -> tuple[list[int], list[BitJson]]:
        """Return the revoked bits, and the state of each bit that could be clear."""
        if not self.policy.is_json:
            bits = list(self._builds())
            return [each["index"] for each in bits if each["status"] == "revoked"], bits
        revoked: list[int] = []
        runs: list[BitJson] = []
        for subject, manifest in self._manifests().items():
            if manifest["scope"]["id"] == self.policy.kya["scopeId"]:
                view = subject_view(self.ledger, subject, self.view.head)
                why_revoked = status.revocations(view, subject, self.policy)
                revoked += why_revoked
                if self.at < manifest["expiresAt"]:
                    runs += self._runs(view, manifest, why_revoked)
        return revoked, runs

    def _manifests(self) -> dict[str, Manifest]:
        """Follow the whole chain, since no stream lists the subjects."""
        marker = f'"type":"{MANIFEST}"'.encode()
        found = [each for each in self.ledger.stored_events(self.view) if marker in each.header]
        events = (event for event in map(open_event, found) if event.type == MANIFEST)
        return {digest(event.claimed): event.claimed for event in events}

    def _builds(self) -> Iterator[BitJson]:
        named = self.policy.agent
        agents = {named} if named else {each["agent"]["id"] for each in self._manifests().values()}
        for agent in sorted(agents):
            view = self.ledger.view(Subject(agent=agent).needs, head=self.view.head)
            current = status.current_manifests(view, agent, self.policy, self.at)
            for subject, manifest in current.items():
                verdict, reasons = self._judge(subject, None)
                is_revoked = verdict is not None and "subject-revoked" in verdict.triggers
                why_revoked = "the policy revokes the build" if is_revoked else None
                state, reasons = self._state(manifest.seq, reasons, why_revoked)
                yield {
                    "agentId": agent,
                    "build": build_name(manifest.payload),
                    "subject": subject,
                    "evaluatorDigest": None,
                    "index": manifest.seq,
                    "status": state,
                    "reasons": reasons,
                }

    def _runs(
        self, view: View, manifest: Manifest, why_revoked: dict[int, str]
    ) -> Iterator[BitJson]:
        """Yield the newest run by each evaluator."""
        subject = digest(manifest)
        receipts = status.scoring_receipts(view, subject, self.policy)
        newest = {receipt.claimed["evaluatorDigest"]: receipt.seq for receipt in receipts}
        for evaluator, last in newest.items():
            if self.policy.evaluator not in (None, evaluator):
                continue
            verdict, reasons = self._judge(subject, evaluator)
            run = []
            if verdict is not None and verdict.report["subjectDigest"] == subject:
                run = selected_run(view, verdict)
            index = status.index_of(run) if run else last
            reasons = reasons if run or reasons else ["no usable receipt"]
            state, reasons = self._state(index, reasons, why_revoked.get(index))
            yield {
                "agentId": manifest["agent"]["id"],
                "subject": subject,
                "evaluatorDigest": evaluator,
                "index": index,
                "status": state,
                "reasons": reasons,
            }

    def _state(
        self, index: int, reasons: list[str], why_revoked: str | None
    ) -> tuple[BitState, list[str]]:
        if why_revoked:
            return "revoked", [why_revoked]
        if index < len(self.earlier) * 8 and status.is_set(self.earlier, index):
            return "revoked", ["an earlier list revoked it"]
        return "suspended" if reasons else "valid", reasons

    def _judge(self, subject: str, evaluator: str | None) -> tuple[Verdict | None, list[str]]:
        """Return the verdict, and the reasons not to rely on it."""
        try:
            verdict = verdicts.currency(
                self.ledger,
                subject,
                self.policy.document,
                evaluator=evaluator,
                profile=self.profile,
                head=self.view.head,
                now=self.now,
                rules=self.rules.number,
            )
        except RefusedError as error:  # one subject must not keep the others' news from going out
            return None, [str(error)]
        return verdict, status.why_not_reliable(verdict)
