"""Freeze a campaign's plan, with every document that it names."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from ...ledger.canonical import Json, digest
from ...ledger.envelopes import sign
from ...ledger.errors import RefusedError
from ...ledger.keys import PublicKey, SigningKey
from ...ledger.ledger import Ledger
from ...ledger.records.campaign import MAX_ATTEMPTS, PLAN
from ...ledger.records.kya import MANIFEST_SHAPE, PROFILE_SHAPE
from ...ledger.times import SECOND, later, to_time
from ...projections.kya.screening import Terms
from ...projections.policy import Policy
from ...projections.results import Result
from ..arguments import Document, Time, as_digest, as_document, as_policy
from ..starting.starters import AgentFiles, starter_policy


@dataclass(frozen=True)
class Contract:
    """What a campaign holds its subjects to. `evaluator` is a document, or another's digest."""

    manifests: Sequence[Json]
    profile: Json
    evaluator: Json | str
    policy: Policy

    @property
    def evaluator_digest(self) -> str:
        return self.evaluator if isinstance(self.evaluator, str) else digest(self.evaluator)

    def plan(
        self, name: str, attempts: int, assessors: Sequence[str], now: str, deadline: str | None
    ) -> Json:
        """Return a plan's payload. Without a deadline, it is for a run that already happened."""
        for manifest in self.manifests:  # refuses parts that do not fit together
            Terms(manifest, self.profile, self.policy.kya, self.evaluator_digest, now)
        subjects = list(dict.fromkeys(map(digest, self.manifests)))
        if not 0 < attempts * len(subjects) <= MAX_ATTEMPTS:
            raise RefusedError(f"a plan has 1 to {MAX_ATTEMPTS} attempts in all")
        return {
            "schema": PLAN,
            "name": name,
            "createdAt": now,
            "deadline": deadline or now,
            "afterTheFact": deadline is None,
            "profileDigest": digest(self.profile),
            "evaluatorDigest": self.evaluator_digest,
            "policyDigest": self.policy.digest,
            "assessors": sorted(set(assessors)),
            "attempts": [
                {"id": f"a-{number:03}", "subjectDigest": subject}
                for number, subject in enumerate(subjects * attempts, 1)
            ],
        }

    def documents(self, key: SigningKey) -> list[Json]:
        evaluator = [] if isinstance(self.evaluator, str) else [self.evaluator]
        documents = [*self.manifests, self.profile, *evaluator, self.policy.document]
        return [sign(document, key) for document in documents]

    def save(self, ledger: Ledger, manifest: Json) -> Json:
        """Leave files for one subject's verdict beside the ledger, and return their paths."""
        files = AgentFiles(ledger.path, manifest["agent"]["id"])
        documents = {"manifest": manifest, "profile": self.profile, "policy": self.policy.document}
        return {kind: str(files.save(kind, document)) for kind, document in documents.items()}


class Planned(Result):
    """A plan that `head` covers. `campaign` is its record's digest."""

    @property
    def campaign(self) -> str:
        return str(self.json["campaign"])


def default_policy(
    ledger: Ledger, manifest: Json, profile: Json, assessors: Sequence[PublicKey]
) -> Policy:
    """Return the agent's saved policy for this profile, or a starter that trusts the assessors."""
    starter = starter_policy(profile, manifest["scope"]["id"], assessors)
    return Policy(AgentFiles(ledger.path, manifest["agent"]["id"]).policy_like(starter))


def as_deadline(given: Time | timedelta, now: str) -> str:
    if isinstance(given, timedelta):
        return later(now, round(given.total_seconds() * SECOND))
    if to_time(given) < now:
        raise RefusedError(f"the deadline {given} has already passed")
    return to_time(given)


def plan_campaign(
    ledger: Ledger,
    manifests: Sequence[Document],
    profile: Document,
    evaluator: Json | str,
    *,
    attempts: int = 1,
    policy: Document | None = None,
    name: str | None = None,
    deadline: Time | timedelta = timedelta(days=1),
    assessors: Sequence[PublicKey] = (),
    key: SigningKey | None = None,
) -> Planned:
    """Commit a plan of so many attempts for each manifest. By default only `key` may run them."""
    ledger.require_writable()
    key, now = key or ledger.keys.load(), ledger.clock()
    subjects = [as_document(manifest, MANIFEST_SHAPE, "manifest") for manifest in manifests]
    if not subjects:
        raise RefusedError("a plan needs at least one manifest")
    checks = as_document(profile, PROFILE_SHAPE, "profile")
    runners = list(dict.fromkeys(assessors or [key.public]))
    contract = Contract(
        subjects,
        checks,
        as_digest(evaluator, "evaluator") if isinstance(evaluator, str) else evaluator,
        as_policy(policy) if policy else default_policy(ledger, subjects[0], checks, runners),
    )
    key_ids = [runner.id for runner in runners]
    plan = sign(
        contract.plan(name or checks["title"], attempts, key_ids, now, as_deadline(deadline, now)),
        key,
    )
    appended = ledger.append([*contract.documents(key), plan])
    return Planned(
        {
            "head": appended.head,
            "campaign": digest(plan),
            "deadline": plan["payload"]["deadline"],
            "attempts": plan["payload"]["attempts"],
            "evaluatorDigest": contract.evaluator_digest,
            "untrustedAssessors": [
                key_id for key_id in key_ids if key_id not in contract.policy.roles
            ],
            "subjects": [
                {"subject": digest(manifest), "files": contract.save(ledger, manifest)}
                for manifest in subjects
            ],
        }
    )
