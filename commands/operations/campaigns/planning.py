"""Freeze a campaign's plan, with every document that it names."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import cast

from ....ledger.format.canonical import Json, digest
from ....ledger.format.envelopes import sign
from ....ledger.format.errors import RefusedError
from ....ledger.format.keys import PublicKey, SigningKey
from ....ledger.format.times import SECOND, later, to_time
from ....ledger.ledger import Ledger
from ....ledger.proofs.streams import agent_stream
from ....ledger.records.campaign import MAX_ATTEMPTS, PLAN
from ....ledger.records.filing import untyped
from ....ledger.records.kya import MANIFEST_SHAPE, PROFILE_SHAPE, Manifest
from ....projections.campaigns.import_forms import StarterFiles
from ....projections.campaigns.manifests import reused
from ....projections.evidence.policy import Policy
from ....projections.evidence.results import Result
from ....projections.kya.screening import AssessmentContext
from ...support.arguments import Document, Time, as_digest, as_document, as_policy
from ...support.drafted_policies import DraftedPolicies
from ...support.starters import AgentFiles


@dataclass(frozen=True)
class Contract:
    """What a campaign holds its subjects to. `evaluator` is a document, or another's digest."""

    manifests: Sequence[Json]
    profile: Json
    evaluator: Json | str
    policy: Policy

    @property
    def evaluator_digest(self) -> str:
        return _digest_of(self.evaluator)

    def plan(
        self, name: str, attempts: int, assessors: Sequence[str], now: str, deadline: str | None
    ) -> Json:
        """Return a plan's payload. Without a deadline, it is for a run that already happened."""
        for manifest in self.manifests:  # refuses parts that do not fit together
            AssessmentContext(manifest, self.profile, self.policy.kya, self.evaluator_digest, now)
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

    def save(self, ledger: Ledger, manifest: Json) -> StarterFiles:
        """Leave files for one subject's verdict beside the ledger, and return their paths."""
        agent = manifest["agent"]["id"]
        saved = AgentFiles(ledger.path, agent).save("manifest", manifest)
        return {"manifest": str(saved), **self.save_terms(ledger, agent)}

    def save_terms(self, ledger: Ledger, agent: str) -> StarterFiles:
        return {
            "profile": str(AgentFiles(ledger.path, agent).save("profile", self.profile)),
            "policy": str(DraftedPolicies(ledger.path, agent).save(self.policy)),
        }


class Planned(Result):
    """A plan that `head` covers. `campaign` is its record's digest."""

    @property
    def campaign(self) -> str:
        return str(self.json["campaign"])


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
    reuse_manifests: bool = False,
    key: SigningKey | None = None,
) -> Planned:
    """Commit a plan of so many attempts for each manifest. By default only `key` may run them.

    With `reuse_manifests`, one that `key` recorded stands in for one that differs only in dates.
    """
    ledger.require_writable()
    key, now = key or ledger.keys.load(), ledger.clock()
    subjects = [as_document(manifest, MANIFEST_SHAPE, "manifest") for manifest in manifests]
    if not subjects:
        raise RefusedError("a plan needs at least one manifest")
    checks = as_document(profile, PROFILE_SHAPE, "profile")
    runners = list(dict.fromkeys(assessors or [key.public]))
    due = as_deadline(deadline, now)
    if reuse_manifests:
        subjects = [_reused(ledger, manifest, now, due, key) for manifest in subjects]
    evaluator = as_digest(evaluator, "evaluator") if isinstance(evaluator, str) else evaluator
    drafts = DraftedPolicies(ledger.path, subjects[0]["agent"]["id"])
    # Drafted even where one is given, so that a damaged file is refused before the commit.
    drafted = drafts.draft(checks, subjects[0]["scope"]["id"], runners, _digest_of(evaluator))
    contract = Contract(subjects, checks, evaluator, as_policy(policy) if policy else drafted)
    if not contract.policy.is_json:
        raise RefusedError(
            "a plan records a JSON policy for its own profile, and this one is TOML. Leave out "
            "--policy: `kya check --policy` takes yours, and counts the planned runs too"
        )
    key_ids = [runner.id for runner in runners]
    plan = sign(contract.plan(name or checks["title"], attempts, key_ids, now, due), key)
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


def _reused(ledger: Ledger, manifest: Json, now: str, due: str, key: SigningKey) -> Json:
    view = ledger.view(lambda _view: [agent_stream(manifest["agent"]["id"])])
    return untyped(
        reused(view, cast(Manifest, manifest), now, due, lambda event: event.key_id == key.id)
    )


def _digest_of(evaluator: Json | str) -> str:
    return evaluator if isinstance(evaluator, str) else digest(evaluator)
