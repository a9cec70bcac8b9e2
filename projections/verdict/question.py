"""A relying party's question, the streams that it needs, and the subject that it means."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ...ledger.format.errors import RefusedError
from ...ledger.log.events import Event
from ...ledger.log.views import View
from ...ledger.proofs.streams import document_stream, subject_stream
from ...ledger.records.kya import PROFILE, RECEIPT, Manifest, Profile
from ..evidence.builds import latest, manifests_of_build, signs_of_runs
from ..evidence.documents import find_document
from ..evidence.policy import Policy
from ..evidence.rules import NEWEST, Rules
from ..evidence.subjects import Subject, is_measured, is_vouched_for
from ..kya.reports import AssessmentReport
from ..runtime.catalog import catalog_needs

# Stands in a report when nothing names an evaluator and there is no receipt to take one from.
NO_EVALUATOR = "0" * 64


@dataclass(frozen=True)
class Question:
    """`profile` supplies one that the ledger lacks. `in_hand` is an assessment made earlier."""

    subject: Subject
    policy: Policy
    evaluator: str | None = None
    profile: Profile | None = None
    in_hand: AssessmentReport | None = None
    rules: Rules = NEWEST

    def __post_init__(self) -> None:
        if not (self.policy.is_json or self.rules.judges_builds):
            raise RefusedError(f"rules {self.rules.number} know only JSON policies")
        if (self.evaluator or self.profile or self.in_hand) and not self.policy.has_profile:
            raise RefusedError(
                "--evaluator, --profile and --assessment are for a policy that requires a KYA "
                "profile, and this one requires none"
            )

    def needs(self, view: View) -> Iterator[str]:
        yield from self.subject.needs(view)
        if self.in_hand:
            yield from Subject(self.in_hand["subjectDigest"]).needs(view)
        if self.policy.has_profile:
            yield document_stream(self.policy.profile)
        yield from catalog_needs(view, lambda event: self.hears(view, event))
        if self.policy.witnesses:
            from ..witnesses import witness_needs  # few policies ask, and start-up counts

            yield from witness_needs(view)
        # A correction of an evaluator is filed with that document.
        for name in list(view.streams) if self.policy.has_profile else ():
            yield from map(document_stream, self._evaluators(view.events(name, RECEIPT)))

    def hears(self, view: View, event: Event) -> bool:
        """Whether bad news in this record could stop the gate."""
        policy = self.policy
        return policy.trusts(event) or (
            self.rules.hears_granted_keys and policy.is_unvetted(view, event)
        )

    def manifest(self, view: View, now: str) -> Manifest:
        """Return the manifest that stands for the build: the one that the policy's checks ran on.

        One that was given exactly stands for itself, unless it is known only from other runs.
        """
        policy = self.policy
        if not self.rules.judges_builds:
            return self.subject.last_measured(view, policy)
        named = self.subject.ran_last(view, policy, now)
        if not policy.has_profile:
            return named
        if (subject := self.subject.digest) and (
            self.in_hand
            or is_measured(view, subject, policy)
            or not any(signs_of_runs(view, [subject], policy.trusts, now))
        ):
            return named
        return self._measured_in_build(view, named, now) or named

    def _measured_in_build(self, view: View, named: Manifest, now: str) -> Manifest | None:
        policy = self.policy
        # A copied `system` makes one build of two versions. That may share blame, but no pass.
        fitting = {
            subject: manifest
            for subject, manifest in manifests_of_build(view, named).items()
            if manifest["agent"]["version"] == named["agent"]["version"]
            and manifest["scope"]["id"] == policy.kya["scopeId"]
        }
        if receipt := latest(signs_of_runs(view, fitting, self.could_score, now)):
            return fitting[receipt.payload["subjectDigest"]]
        measured = [subject for subject in fitting if is_measured(view, subject, policy)]
        vouched = [subject for subject in fitting if is_vouched_for(view, subject, policy.trusts)]
        return next((fitting[subject] for subject in (*reversed(measured), *vouched)), None)

    def could_score(self, event: Event) -> bool:
        policy, claimed = self.policy, event.claimed
        return (
            event.type == RECEIPT
            and policy.trusts_to_score(event)
            and claimed["profileDigest"] == policy.profile
            and (self.evaluator or policy.evaluator) in (None, claimed["evaluatorDigest"])
            and claimed["source"] in policy.scoring_sources
        )

    def find_profile(self, view: View) -> Profile:
        profile = self.profile or find_document(view, self.policy.profile, PROFILE)
        if not profile:
            raise RefusedError(
                f"the ledger lacks the policy's profile {self.policy.profile}; "
                "give its file with --profile, or make a policy with `kya policy draft`"
            )
        return profile

    def choose_evaluator(self, view: View, subject: str) -> str:
        """Return the evaluator that was named, or else the only one in the trusted receipts."""
        policy = self.policy
        if self.evaluator and policy.evaluator and self.evaluator != policy.evaluator:
            raise RefusedError(f"the policy demands the evaluator {policy.evaluator}")
        named = (
            self.evaluator
            or policy.evaluator
            or (self.in_hand and self.in_hand.get("evaluatorDigest"))
        )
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
