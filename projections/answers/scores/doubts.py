"""Why some of a campaign's passes do not count. A doubt never touches any other outcome."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from ....ledger.format.errors import UpgradeNeededError
from ....ledger.log.events import Event
from ....ledger.proofs.streams import campaign_stream
from ....ledger.records.filing import untyped
from ....ledger.records.kya import KYA_POLICY, RECEIPT
from ....ledger.records.policy import LEDGER_POLICY
from ...campaigns.accounts import Account
from ...campaigns.attempts import Attempt
from ...evidence.corrections import Corrections
from ...evidence.documents import document_events, find_document, manifest_events
from ...evidence.policy import Policy
from .forms import DoubtJson


@dataclass(frozen=True)
class Doubt:
    """`event` raises it. It covers one check, or one attempt, or with neither, the campaign."""

    event: Event
    reason: str
    attempt: str | None = None
    check: str | None = None

    def to_json(self) -> DoubtJson:
        self.event.verify()
        return {
            "seq": self.event.seq,
            "record": self.event.record_digest,
            "attempt": self.attempt,
            "check": self.check,
            "reason": self.reason,
        }


class ScoreDoubts:
    """A key has a voice if the plan names it, or the plan's policy trusts it."""

    def __init__(self, account: Account) -> None:
        self._account = account
        self._corrections = Corrections(account.view)
        plan = account.plan
        self._voices: set[str] = {account.campaign.plan.key_id, *plan["assessors"]}
        if found := find_document(account.view, plan["policyDigest"], KYA_POLICY, LEDGER_POLICY):
            policy = Policy(found)
            self._voices |= policy.trusted_ids

    def check_readable(self) -> None:
        for event in self._account.view.events(campaign_stream(self._account.campaign.id)):
            if event.key_id in self._voices and event.needs_upgrade:
                raise UpgradeNeededError(f"the record type {event.type} at event {event.seq}")

    def about(
        self, subject: str, attempts: Mapping[str, Attempt], holdout: str | None
    ) -> list[Doubt]:
        """Return each doubt once, though one retirement may touch every record of a key."""
        found = [*self._about_campaign(subject, holdout), *self._broken_rules(attempts)]
        for attempt in attempts.values():
            found += self._about_attempt(attempt)
        return list(dict.fromkeys(found))

    def _about_campaign(self, subject: str, holdout: str | None) -> Iterator[Doubt]:
        account = self._account
        view, plan = account.view, account.campaign.plan
        # Documents are taken by digest, so a compromise of whoever signed them changes nothing.
        records = [plan, *manifest_events(view, subject)]
        for name in (account.plan["profileDigest"], account.plan["evaluatorDigest"], holdout):
            records += document_events(view, name) if name else []
        for record in records:
            yield from self._corrected(record)
        yield from self._compromised([plan])

    def _broken_rules(self, attempts: Mapping[str, Attempt]) -> Iterator[Doubt]:
        for conflict in self._account.conflicts:
            name = conflict.event.claimed["attemptId"]
            if name in attempts and conflict.event.key_id in self._voices:
                yield Doubt(conflict.event, conflict.problem, name)

    def _about_attempt(self, attempt: Attempt) -> Iterator[Doubt]:
        steps = [step for step in (attempt.start, attempt.ending) if step]
        yield from self._compromised(steps, attempt.id)  # one key signs all of an attempt
        for record in (*steps, *attempt.receipts, *self._account.chunks(attempt)):
            yield from self._corrected(record, attempt.id, untyped(record.payload).get("checkId"))
        for conflict in self._account.contradictions(attempt):
            event = conflict.event
            check = event.payload["checkId"] if event.type == RECEIPT else None
            yield Doubt(event, conflict.problem, attempt.id, check)

    def _corrected(
        self, record: Event, attempt: str | None = None, check: str | None = None
    ) -> Iterator[Doubt]:
        for correction in self._corrections.of(record):
            if correction.key_id in self._voices:
                what = f"the {record.type} at event {record.seq}"
                reason = f"corrects {what}: {correction.payload['reason']}"
                yield Doubt(correction, reason, attempt, check)

    def _compromised(self, records: Iterable[Event], attempt: str | None = None) -> Iterator[Doubt]:
        for record in records:
            if retirement := self._corrections.compromise_of(record):
                yield Doubt(retirement, f"the key {record.key_id} is compromised", attempt)
