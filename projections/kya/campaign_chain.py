"""The entries of a KYA campaign file, followed one by one from its plan."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ...ledger.format.canonical import Json, canon, digest
from ...ledger.format.envelopes import EnvelopeError, check_form, check_signature
from ...ledger.format.shapes import ANYTHING, ShapeError
from ...ledger.records.kya_campaign import (
    CAMPAIGN_FILE,
    ENTRY_SHAPE,
    KyaPlanAttempt,
    SignedKyaPlan,
)
from .campaign_forms import CampaignTally, ChainEntry, EntryKind

MAX_ATTEMPTS = 256

# KYA's code for a problem, and our words for it.
Problem = tuple[str, str]

_MAY_FOLLOW: dict[EntryKind, tuple[EntryKind, ...]] = {
    "started": ("planned",),
    "completed": ("started",),
    "errored": ("started",),
    "abandoned": ("planned", "started"),
}


@dataclass
class ChainedAttempt:
    """`parameters` are what a retry must keep: the subject, the scenario set and the seed."""

    parameters: tuple[str, str, int | None]
    status: EntryKind = "planned"
    retried: bool = False

    @classmethod
    def of(cls, planned: KyaPlanAttempt) -> "ChainedAttempt":
        return cls((planned["subjectDigest"], planned["scenarioSetDigest"], planned["seed"]))


class CampaignChain:
    """The state of a campaign under a plan whose signature holds."""

    def __init__(self, plan: SignedKyaPlan) -> None:
        self.plan = plan["payload"]
        self.attempts = {
            each["attemptId"]: ChainedAttempt.of(each) for each in self.plan["attempts"]
        }
        self._proof: Json = plan["proof"]
        self._plan_digest = self._previous = digest(plan)
        self._latest: str = self.plan["createdAt"]
        self._runs: set[str] = set()
        self._bundles: set[str] = set()

    def follow(self, position: int, entry: Any) -> list[Problem]:
        """Take in the next entry. One that is not the signer's is skipped, and breaks the chain."""
        if problem := self._why_not_signed(entry):
            return [problem]
        payload = entry["payload"]
        problems = [*self._misplaced(position, payload), *self._apply(position, payload)]
        self._previous = digest(entry)
        self._latest = max(self._latest, payload["at"])
        return problems

    def open_attempts(self) -> list[str]:
        return [
            name for name, each in self.attempts.items() if each.status in ("planned", "started")
        ]

    def tally(self) -> CampaignTally:
        statuses = Counter(attempt.status for attempt in self.attempts.values())
        superseded = sum(attempt.retried for attempt in self.attempts.values())
        still_open = self.open_attempts()
        return {
            "campaignId": self.plan["campaignId"],
            "planned": len(self.attempts),
            "completed": statuses["completed"],
            "errored": statuses["errored"],
            "abandoned": statuses["abandoned"],
            "unaccounted": len(still_open),
            "unaccountedAttemptIds": still_open,
            "amendments": len(self.attempts) - len(self.plan["attempts"]),
            "superseded": superseded,
            "closed": not still_open,
            "allCompleted": statuses["completed"] == len(self.attempts) - superseded,
        }

    def _why_not_signed(self, entry: Any) -> Problem | None:
        try:
            ENTRY_SHAPE.check(entry)
        except ShapeError as error:
            return "bad-entry", str(error)
        if entry["proof"]["keyId"] != self._proof["keyId"]:
            return "signer-mismatch", "its key is not the one that signed the plan"
        whole = {**entry, "proof": {**entry["proof"], "publicKey": self._proof["publicKey"]}}
        # Entries are signed under the file's schema, not their own.
        message = f"{CAMPAIGN_FILE}\n".encode() + canon(entry["payload"])
        try:
            signer = check_form(whole, ANYTHING)
            check_signature(whole["proof"]["signature"].encode(), signer, message)
        except EnvelopeError as error:
            return "bad-entry-signature", str(error)
        return None

    def _misplaced(self, position: int, entry: ChainEntry) -> Iterator[Problem]:
        plan = self.plan
        if (entry["planDigest"], entry["campaignId"]) != (self._plan_digest, plan["campaignId"]):
            yield "plan-mismatch", "it belongs to another plan"
        if (entry["seq"], entry["prevDigest"]) != (position, self._previous):
            yield "chain-broken", "it does not follow the last good entry before it"
        if entry["at"] < plan["createdAt"]:
            yield "entry-before-plan", "it is dated before the plan"
        elif entry["at"] < self._latest:
            yield "time-regression", "it is dated before an earlier entry"

    def _apply(self, position: int, entry: ChainEntry) -> Iterator[Problem]:
        kind, name, planned = entry["kind"], entry["attemptId"], self.plan["attempts"]
        if position < len(planned):
            expected = planned[position]["attemptId"]
            if (kind, name) != ("planned", expected):
                yield "planned-mismatch", f"this place is for the planned entry of {expected}"
        elif kind == "planned":
            yield "planned-mismatch", "planned entries come first, one for each attempt in the plan"
        elif kind == "amended":
            yield from self._amend(entry)
        elif name not in self.attempts:
            yield "not-planned", f"no attempt {name} was planned"
        elif (status := self.attempts[name].status) not in _MAY_FOLLOW[kind]:
            yield "bad-transition", f"{name} is {status}, so it cannot become {kind}"
        else:
            self.attempts[name].status = kind
            yield from self._note_evidence(entry)

    def _amend(self, entry: ChainEntry) -> Iterator[Problem]:
        name, retry = entry["attemptId"], ChainedAttempt.of(entry)
        original = self.attempts.get(entry["retryOf"])
        if name in self.attempts:
            yield "duplicate-attempt", f"the attempt id {name} is in use"
        elif len(self.attempts) >= MAX_ATTEMPTS:
            yield "attempt-limit", f"a campaign has at most {MAX_ATTEMPTS} attempts"
        elif not original or original.status != "errored" or original.retried:
            yield "bad-retry", f"{entry['retryOf']} is not an errored attempt that awaits a retry"
        elif original.parameters != retry.parameters:
            yield "bad-retry", "a retry keeps the subject, scenario set and seed of its original"
        else:
            original.retried = True
            self.attempts[name] = retry

    def _note_evidence(self, entry: ChainEntry) -> Iterator[Problem]:
        for seen, member, value in (
            (self._runs, "runId", entry.get("runId")),
            (self._bundles, "evidenceBundleDigest", entry.get("evidenceBundleDigest")),
        ):
            if value:
                if value.lower() in seen:
                    yield "duplicate-evidence", f"an earlier attempt has the same {member}"
                seen.add(value.lower())
