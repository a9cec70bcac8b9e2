"""Move a campaign's attempts along. Several assessors may do so at once."""

from collections.abc import Callable
from dataclasses import replace

from ....ledger.format.canonical import Json
from ....ledger.format.errors import RefusedError
from ....ledger.format.keys import SigningKey
from ....ledger.format.times import CLOCK_SKEW, later
from ....ledger.ledger import Ledger
from ....ledger.log.views import View
from ....ledger.proofs.streams import subject_stream
from ....ledger.records.kya import RECEIPT, Manifest
from ....projections.campaigns.accounts import Account, campaign_needs
from ....projections.campaigns.attempts import Attempt
from ....projections.campaigns.manifests import covers
from ....projections.evidence.results import Result
from ...support.arguments import as_digest
from ...support.committing import commit
from .attempts import AttemptRecords, Run


class NothingToStartError(RefusedError):
    """Every attempt of the plan has been started or abandoned."""


class Step(Result):
    """One attempt moved, and `head` covers that."""

    @property
    def attempt(self) -> str:
        return str(self.json["attempt"])

    @property
    def subject(self) -> str:
        return str(self.json["subject"])


class CampaignWriter:
    """One key's hand on one campaign. Each method commits before it returns."""

    def __init__(self, ledger: Ledger, campaign: str, *, key: SigningKey | None = None) -> None:
        ledger.require_writable()
        self._ledger = ledger
        self._campaign = as_digest(campaign, "campaign")
        self._key = key or ledger.keys.load()

    def account(self) -> Account:
        """Return the campaign as it stands now."""
        return Account.of(self._ledger.view(campaign_needs(self._campaign)), self._campaign)

    def start(self, attempt: str | None = None, *, subject: str | None = None) -> Step:
        """Claim an attempt, by default the first unclaimed one of `subject`, or of any.

        No two callers get the same one.
        """

        def decide(account: Account) -> tuple[list[Json], Attempt]:
            chosen = account.attempt(attempt) if attempt else _first_unclaimed(account, subject)
            now = self._ledger.clock()
            require_covered(account.manifest(chosen.subject), now)
            return [records_for(account, chosen.id, self._key).start(now)], chosen

        return self._step(decide, "started")

    def finish(self, attempt: str, run: Run) -> Step:
        """End an attempt that ran to its end, pass or fail. A check left out is an error."""
        return self._end(attempt, "completed", None, run)

    def error(self, attempt: str, reason: str, run: Run | None = None) -> Step:
        """End an attempt that broke off, with whatever it observed."""
        return self._end(attempt, "errored", reason, run or Run({}))

    def abandon(self, attempt: str, reason: str) -> Step:
        """Give up on an attempt. It stays in the denominator, and counts as adverse."""
        return self._end(attempt, "abandoned", reason, Run({}))

    def retry(self, attempt: str) -> Step:
        """Plan one more attempt after an errored or abandoned one, which still counts."""

        def decide(account: Account) -> tuple[list[Json], Attempt]:
            earlier = account.attempt(attempt)
            record = records_for(account, attempt, self._key).retry(self._ledger.clock())
            return [record], Attempt(earlier.retry_id, earlier.subject)

        return self._step(decide, "planned")

    def _end(self, name: str, status: str, reason: str | None, run: Run) -> Step:
        def decide(account: Account) -> tuple[list[Json], Attempt]:
            attempt = account.attempt(name)
            _require_new(run, account, attempt)
            whole = _for_every_check(run, account) if run.outcomes or status == "completed" else run
            at = untied(account, _ending_time(attempt, self._ledger.clock()))
            return records_for(account, name, self._key).ending(status, reason, whole, at), attempt

        return self._step(decide, status)

    def _step(self, decide: Callable[[Account], tuple[list[Json], Attempt]], state: str) -> Step:
        def checked(view: View) -> tuple[list[Json], Attempt]:
            account = Account.of(view, self._campaign)
            records, attempt = decide(account)
            require_allowed(account, records[-1])
            return records, attempt

        committed = commit(self._ledger, campaign_needs(self._campaign), checked)
        attempt = committed.outcome
        moved = {"attempt": attempt.id, "subject": attempt.subject, "state": state}
        return Step({"head": committed.head, "campaign": self._campaign, **moved})


def records_for(account: Account, attempt: str, key: SigningKey) -> AttemptRecords:
    manifest = account.manifest(account.attempt(attempt).subject)
    return AttemptRecords(key, account.campaign.id, account.plan, attempt, manifest)


def require_allowed(account: Account, step: Json) -> None:
    if problem := account.campaign.why_refused(step["payload"], step["proof"]["keyId"]):
        raise RefusedError(problem)


def require_covered(manifest: Manifest, at: str) -> None:
    if not covers(manifest, at, at):
        raise RefusedError(
            f"the manifest of {manifest['agent']['id']} is valid from {manifest['issuedAt']} to "
            f"{manifest['expiresAt']}, which does not cover a run at {at}"
        )


def _ending_time(attempt: Attempt, now: str) -> str:
    """An attempt ends after its start, unless a wrong clock put that where no record may go."""
    after_start = later(attempt.start.at, 1) if attempt.start else now
    return after_start if now < after_start <= later(now, CLOCK_SKEW) else now


def untied(account: Account, at: str) -> str:
    """KYA cannot choose between runs of the same millisecond, so a later one takes the next."""
    attempts = account.campaign.attempts.values()
    taken = {attempt.ending.payload["endedAt"] for attempt in attempts if attempt.ending}
    while at in taken:
        at = later(at, 1)
    return at


def _first_unclaimed(account: Account, subject: str | None) -> Attempt:
    for attempt in account.campaign.attempts.values():
        if attempt.state == "planned" and subject in (None, attempt.subject):
            return attempt
    raise NothingToStartError("every attempt of this campaign is started or has ended")


def _require_new(run: Run, account: Account, attempt: Attempt) -> None:
    """Receipts under one run id are assessed as one run."""
    receipts = account.view.events(subject_stream(attempt.subject), RECEIPT) if run.id else []
    if any(receipt.claimed["runId"] == run.id for receipt in receipts):
        raise RefusedError(f"this subject already has a run {run.id}; an attempt is one new run")


def _for_every_check(run: Run, account: Account) -> Run:
    checks = [check["id"] for check in account.profile()["checks"]]
    if unknown := sorted(run.outcomes.keys() - set(checks)):
        raise RefusedError(
            f"the plan's profile has no check {unknown[0]}; it has {', '.join(checks[:20])}"
        )
    return replace(run, outcomes={check: run.outcomes.get(check, "error") for check in checks})
