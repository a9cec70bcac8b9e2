"""Import an eval log as one attempt."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from pathlib import Path

from ...ledger.canonical import digest
from ...ledger.errors import RefusedError, StorageError
from ...ledger.files import os_errors
from ...ledger.keys import SigningKey
from ...ledger.ledger import Ledger
from ...ledger.records.kya import MANIFEST_SHAPE, PROFILE_SHAPE
from ...ledger.times import CLOCK_SKEW, later, to_time
from ...projections.campaigns.accounts import Account, campaign_needs
from ...projections.campaigns.items import tally
from ...projections.results import Result
from ..arguments import Document, File, Time, as_digest, as_document
from ..committing import commit, kept_original
from .drafting import Draft, Placed
from .logs import EvalLog
from .readers import read_log
from .terms import as_pass_rate, as_reading
from .wishes import Wishes

Number = str | float | Fraction


class Imported(Result):
    """A log that `head` covers, as one attempt of a campaign."""

    @property
    def subject(self) -> str:
        return str(self.json["subject"])

    @property
    def campaign(self) -> str:
        return str(self.json["campaign"])

    @property
    def counts(self) -> dict[str, int]:
        """The items: planned, pass, fail, error and missing."""
        return dict(self.json["counts"])

    @property
    def policy(self) -> Path:
        """The file of a policy that fits this import."""
        return Path(self.json["files"]["policy"])

    @property
    def conflicts(self) -> list[str]:
        """The items that an earlier import of this run recorded with another outcome."""
        return list(self.json["conflicts"])


def import_log(
    ledger: Ledger,
    file: File,
    *,
    agent: str | None = None,
    agent_version: str | None = None,
    manifest: Document | None = None,
    pass_rate: Number | None = None,
    scorers: Sequence[str] = (),
    pass_score: Number | None = None,
    provider: str | None = None,
    profile: Document | None = None,
    item_checks: Mapping[str, str] | None = None,
    ran_at: Time | None = None,
    campaign: str | None = None,
    attempt: str | None = None,
    key: SigningKey | None = None,
) -> Imported:
    """Record an Inspect AI, JUnit or promptfoo log. The same run again changes nothing.

    Name its subject with `agent`, a `manifest`, or the `campaign` whose plan it fills.
    """
    ledger.require_writable()
    key, now, path = key or ledger.keys.load(), ledger.clock(), Path(file)
    reading = as_reading(scorers, pass_score, provider)
    log = read_log(path, reading, to_time(ran_at) if ran_at else None)
    if log.ended_at and log.ended_at > later(now, CLOCK_SKEW):
        raise RefusedError(f"{path} is dated {log.ended_at}, which is ahead of the clock ({now})")
    wishes = Wishes(
        agent,
        agent_version,
        None if manifest is None else as_document(manifest, MANIFEST_SHAPE, "manifest"),
        None if profile is None else as_document(profile, PROFILE_SHAPE, "profile"),
        item_checks or {},
        None if pass_rate is None else as_pass_rate(pass_rate),
    )
    if campaign:
        campaign = as_digest(campaign, "campaign")
        account = Account.of(ledger.view(campaign_needs(campaign)), campaign)
        log, contract = wishes.under_plan(log, account, attempt)
    elif attempt:
        raise RefusedError("--attempt needs --campaign")
    else:
        log, contract = wishes.on_its_own(log, ledger, key, now)

    with path.open("rb") as content, kept_original(ledger, content) as original:
        exact, rate_chosen = manifest is not None, pass_rate is not None or bool(campaign)
        draft = Draft(log, contract, original, key, now, exact, campaign, attempt, rate_chosen)
        committed = commit(ledger, draft.needs, draft.decide)
    if not committed.added:
        ledger.originals.remove(original)
    placed = committed.outcome
    try:
        with os_errors("save the agent's files"):
            files = contract.save(ledger, placed.manifest)
    except StorageError as error:
        raise StorageError(f"{path} was recorded, but {error}; import it again") from None
    return Imported(
        {
            "head": committed.head,
            "status": placed.status,
            "format": log.format,
            "task": log.task,
            "agent": placed.manifest["agent"]["id"],
            "subject": digest(placed.manifest),
            "campaign": placed.campaign,
            "attempt": placed.attempt,
            "afterTheFact": placed.after_the_fact,
            "brokeOff": log.broke_off,
            "ranAt": log.ended_at,
            "evaluatorDigest": contract.evaluator_digest,
            "passRate": str(draft.pass_rate),
            "counts": tally(log.items()),
            "checks": draft.outcomes(),
            "conflicts": placed.conflicts,
            "original": original if committed.added else None,
            "files": files,
            "notes": list(_notes(log, placed)),
        }
    )


def _notes(log: EvalLog, placed: Placed) -> Iterator[str]:
    yield from log.notes
    if not log.ended_at and not placed.dated_before:
        yield "It does not say when it ran, so it cannot score. Import it again with --ran-at."
    if log.zone_unknown:
        yield "Its time has no zone, so the earliest that it could mean is taken; see --ran-at."
