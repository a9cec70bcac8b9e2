"""A relying party's question, the streams that it needs, and the subject that it means."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ...ledger.canonical import Json, digest
from ...ledger.errors import RefusedError
from ...ledger.events import Event
from ...ledger.records.campaign import PLAN
from ...ledger.records.kya import MANIFEST, PROFILE, RECEIPT
from ...ledger.streams import agent_stream, document_stream, subject_stream
from ...ledger.views import View
from ..documents import find_document, find_manifest
from ..policy import Policy
from ..runtime.catalog import catalog_needs

# Stands in a report when nothing names an evaluator and there is no receipt to take one from.
NO_EVALUATOR = "0" * 64


@dataclass(frozen=True)
class Subject:
    """One exact system, by `digest` and perhaps with its manifest; or an `agent`'s latest."""

    digest: str | None = None
    manifest: Json | None = None
    agent: str | None = None
    version: str | None = None

    @classmethod
    def of_manifest(cls, manifest: Json) -> "Subject":
        return cls(digest(manifest), manifest)

    def needs(self, view: View) -> Iterator[str]:
        """Ask for every subject of the agent: their failures and incidents bear on this one."""
        agent = self.agent
        if self.digest:
            yield subject_stream(self.digest)
            known = subject_stream(self.digest) in view.streams
            if manifest := self.manifest or (known and find_manifest(view, self.digest)):
                agent = manifest["agent"]["id"]
        if agent:
            yield agent_stream(agent)
            if agent_stream(agent) in view.streams:
                yield from map(subject_stream, manifests_of(view, agent))

    def resolve(self, view: View, policy: Policy | None = None) -> Json:
        """Return the manifest. An agent's name means the newest that has records to go on."""
        if self.digest:
            manifest = self.manifest or find_manifest(view, self.digest)
            if manifest:
                return manifest
            raise RefusedError(
                f"unknown subject: no manifest at this head has the digest {self.digest}; "
                "check it, or give the manifest's file"
            )
        manifests = self._known(view)
        measured = [subject for subject in manifests if is_measured(view, subject, policy)]
        return manifests[(measured or list(manifests))[-1]].payload

    def newest(self, view: View) -> Json:
        """As `resolve`, for runtime evidence, where a name means the newest, measured or not."""
        return self.resolve(view) if self.digest else [*self._known(view).values()][-1].payload

    def candidates(self, view: View) -> dict[str, Event]:
        manifests = manifests_of(view, self.agent or "").items()
        return {
            subject: event
            for subject, event in manifests
            if self.version in (None, event.claimed["agent"]["version"])
        }

    def _known(self, view: View) -> dict[str, Event]:
        if manifests := self.candidates(view):
            return manifests
        name = f"{self.agent}@{self.version}" if self.version else self.agent
        raise RefusedError(
            f"unknown subject: {name} is no file, no digest and no agent at this head"
            "; see `kya log --type manifest`"
        )


def manifests_of(view: View, agent: str) -> dict[str, Event]:
    """Return an agent's manifests by subject digest, in the order that they first appeared."""
    manifests: dict[str, Event] = {}
    for event in view.events(agent_stream(agent), MANIFEST):
        manifests.setdefault(digest(event.claimed), event)
    return manifests


def is_measured(view: View, subject: str, policy: Policy | None) -> bool:
    """Whether it has a receipt or a plan, by a key and for the profile that the policy takes."""
    return any(
        not policy
        or (event.key_id in policy.roles and event.claimed["profileDigest"] == policy.profile)
        for event in view.events(subject_stream(subject), RECEIPT, PLAN)
    )


@dataclass(frozen=True)
class Question:
    """`profile` supplies one that the ledger lacks. `in_hand` is an assessment made earlier."""

    subject: Subject
    policy: Policy
    evaluator: str | None = None
    profile: Json | None = None
    in_hand: Json | None = None

    def needs(self, view: View) -> Iterator[str]:
        yield from self.subject.needs(view)
        if self.in_hand:
            yield from Subject(self.in_hand["subjectDigest"]).needs(view)
        yield document_stream(self.policy.profile)
        yield from catalog_needs(view, self.policy.trusts)
        if self.policy.witnesses:
            from ..witnesses import witness_needs  # few policies ask, and start-up counts

            yield from witness_needs(view)
        # A correction of an evaluator is filed with that document.
        for name in list(view.streams):
            yield from map(document_stream, self._evaluators(view.events(name, RECEIPT)))

    def find_profile(self, view: View) -> Json:
        profile = self.profile or find_document(view, self.policy.profile, PROFILE)
        if not profile:
            raise RefusedError(
                f"the ledger lacks the policy's profile {self.policy.profile}; "
                "give its file with --profile"
            )
        return profile

    def choose_evaluator(self, view: View, subject: str) -> str:
        """Return the evaluator that was named, or else the only one in the trusted receipts."""
        policy = self.policy
        if self.evaluator and policy.evaluator and self.evaluator != policy.evaluator:
            raise RefusedError(f"the policy demands the evaluator {policy.evaluator}")
        named = self.evaluator or policy.evaluator or (self.in_hand or {}).get("evaluatorDigest")
        if named:
            return named
        receipts = view.events(subject_stream(subject), RECEIPT)
        unrevoked = [each for each in receipts if each.key_id not in policy.revoked_keys]
        found = self._evaluators(unrevoked) or self._evaluators(receipts)
        if len(found) > 1:
            raise RefusedError(
                f"the trusted receipts come from {len(found)} evaluators; "
                f"choose one with --evaluator: {', '.join(found[:8])}"
            )
        return found[0] if found else NO_EVALUATOR

    def _evaluators(self, receipts: Iterable[Event]) -> list[str]:
        """Return those of the receipts whose key and profile allow them to score."""
        roles, profile = self.policy.roles, self.policy.profile
        scoring = {key for key, role in roles.items() if role in ("self", "independent")}
        return sorted(
            {
                receipt.claimed["evaluatorDigest"]
                for receipt in receipts
                if receipt.key_id in scoring and receipt.claimed["profileDigest"] == profile
            }
        )
