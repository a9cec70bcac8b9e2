"""All that a verdict weighs: one build's records, under one policy, at one head and time."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from ...ledger.format.canonical import digest
from ...ledger.format.errors import RefusedError
from ...ledger.log.views import View
from ...ledger.proofs.streams import subject_stream
from ...ledger.records.kya import Manifest
from ...ledger.records.runtime import TRACES
from ..campaigns.accounts import Account
from ..campaigns.announcements import Announcements
from ..campaigns.attempts import Attempt
from ..evidence.builds import Counts, grouped_by_build, manifests_of, manifests_of_build
from ..evidence.subjects import unknown_manifest
from .doubts import Doubts
from .history import History, PlannedAttempt
from .incidents import Incidents
from .needs import verdict_needs
from .pool import Pool
from .profile import ProfileCheck
from .question import Question
from .runs import RecentRecords, TaskRun, runs_of_attempt, runs_of_receipts

if TYPE_CHECKING:
    from ..runtime.status import RuntimeStanding
    from ..witnesses.vouching import Vouching


class Case:
    """Each part is worked out once, when a rule first asks. With `live`, `now` is the present."""

    def __init__(self, view: View, question: Question, now: str, *, live: bool) -> None:
        self.view, self.question, self.now, self.live = view, question, now, live
        self.policy, self.rules = question.policy, question.rules
        self.manifest = question.manifest(view, now)
        self.subject = digest(self.manifest)
        self.announcements = Announcements(view)
        self.falling_short: list[list[str]] | None = None
        self._histories: dict[str, History] = {}

    def require_policy_fits(self) -> None:
        """Raise if the policy is for another ledger or agent, or cannot be applied to this head."""
        agent = self.manifest["agent"]["id"]
        self.policy.check_readable(self.view, self.view.all_events())
        if self.policy.agent not in (None, agent):
            raise RefusedError(f"the policy is for the agent {self.policy.agent}, and not {agent}")
        if not (self.profile or any(self.view.events(subject_stream(s)) for s in self.build)):
            raise unknown_manifest(self.manifest)

    @cached_property
    def profile(self) -> ProfileCheck | None:
        if not self.policy.has_profile:
            return None
        return ProfileCheck.of(self.view, self.question, self.manifest, self.now)

    @cached_property
    def agent(self) -> dict[str, Manifest]:
        """Every manifest of the agent, by anyone, by subject digest."""
        known = manifests_of(self.view, self.manifest["agent"]["id"])
        return {subject: event.claimed for subject, event in known.items()}

    @cached_property
    def build(self) -> list[str]:
        """The subjects whose runs are this build's."""
        if self.rules.judges_builds or not self.profile:
            return list(manifests_of_build(self.view, self.manifest))
        assessed = self.profile.latest.context
        system = assessed.manifest["system"]
        alike = (subject for subject, each in self.agent.items() if each["system"] == system)
        return list(dict.fromkeys([assessed.subject, *alike]))

    @cached_property
    def other_builds(self) -> list[dict[str, Manifest]]:
        return grouped_by_build({s: each for s, each in self.agent.items() if s not in self.build})

    def history(self, subject: str) -> History:
        if subject not in self._histories:
            selected = self.profile.latest.selected if self.profile else []
            self._histories[subject] = History(self.view, subject, self.policy, self.now, selected)
        return self._histories[subject]

    @cached_property
    def histories(self) -> list[History]:
        return list(map(self.history, self.build))

    @cached_property
    def selected_attempt(self) -> PlannedAttempt | None:
        """The attempt that lists the run which KYA's assessment selected."""
        if not self.profile:
            return None
        latest = self.profile.latest
        return self.history(latest.context.subject).planned_as(latest.selected)

    @cached_property
    def results(self) -> list[tuple[Account, Attempt]]:
        """The build's attempts that trusted keys ended lately, each with its account."""
        if not self.rules.holds_receipts_to_items:
            return []
        return list(self._attempts(self.build, self.policy.trusts))

    @cached_property
    def runs(self) -> list[TaskRun]:
        """The build's recent runs, by keys that may score."""
        if not self.rules.holds_receipts_to_items:
            return []
        return self.runs_of(self.build, self.policy.trusts_to_score)

    def runs_of(self, subjects: Sequence[str], counts: Counts) -> list[TaskRun]:
        """The first subject gives the version, which a run must have to count as a pass."""
        version = self._manifest_of(subjects[0])["agent"]["version"]
        runs = [
            run
            for account, attempt in self._attempts(subjects, counts)
            for run in runs_of_attempt(
                account,
                attempt,
                self.doubts,
                self.announcements,
                is_of_this_version=self._manifest_of(attempt.subject)["agent"]["version"]
                == version,
            )
        ]
        for subject in subjects if self.policy.tasks else ():
            recent = RecentRecords(self.view, subject, self.policy, counts, self.now)
            runs += runs_of_receipts(self.view, recent.unlisted_receipts())
        return runs

    @cached_property
    def pools(self) -> list[Pool]:
        return [Pool(each, self.runs, self.policy, self.now) for each in self.policy.tasks]

    @cached_property
    def doubts(self) -> Doubts:
        return Doubts(self.view, self.policy)

    @cached_property
    def own_incidents(self) -> list[Incidents]:
        if not self.profile:
            return list(map(self._incidents, self.build))
        assessed = self.profile.report["subjectDigest"]
        others = [each for each in self.build if each != assessed and self.rules.judges_builds]
        return [self.profile.incidents, *map(self._incidents, others)]

    @cached_property
    def related_incidents(self) -> list[Incidents]:
        """Those of the agent's other builds: a new version closes no incident."""
        own = set(self.build if self.rules.judges_builds else ())
        own.add(self.profile.latest.context.subject if self.profile else self.subject)
        return [self._incidents(subject) for subject in self.agent if subject not in own]

    @cached_property
    def runtime(self) -> "RuntimeStanding | None":
        if not self.view.all_events(*TRACES) and not self.policy.requires_verified_runtime:
            return None
        from ..runtime.status import runtime_standing  # only now: start-up counts

        return runtime_standing(self.view, self.policy, self.manifest, self.now, self.rules)

    @cached_property
    def vouching(self) -> "Vouching | None":
        if not self.policy.witnesses:
            return None
        from ..witnesses.vouching import Vouching  # few policies ask, and start-up counts

        needs = verdict_needs(self.question, self.now)
        return Vouching.of(self.view, self.policy.witnesses, needs, self.now, live=self.live)

    def _incidents(self, subject: str) -> Incidents:
        return Incidents.of(self.view, subject, self.policy, self.now, self.rules)

    def _attempts(
        self, subjects: Sequence[str], counts: Counts
    ) -> Iterator[tuple[Account, Attempt]]:
        for subject in subjects:
            yield from RecentRecords(self.view, subject, self.policy, counts, self.now).attempts()

    def _manifest_of(self, subject: str) -> Manifest:
        return self.manifest if subject == self.subject else self.agent[subject]
