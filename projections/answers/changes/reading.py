"""Builds, their runs and their incidents, as far as one reader takes the signers' word."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import cast

from ....ledger.format.errors import RefusedError
from ....ledger.format.keys import KeyId
from ....ledger.log.views import View
from ....ledger.proofs.streams import campaign_stream, subject_stream
from ....ledger.records.campaign import ENDING
from ....ledger.records.kya import INCIDENT, RECEIPT, SOURCES, Manifest
from ....ledger.records.policy import REQUIREMENTS_POLICY
from ....ledger.records.runtime import RUNGS
from ...campaigns.announcements import Announcements
from ...evidence.builds import UNSPECIFIED, build_name, grouped_by_build, manifests_of
from ...evidence.documents import documents_named_by, find_manifest
from ...evidence.policy import Policy
from ...evidence.results import stamp
from ...evidence.rules import NEWEST
from ...evidence.subjects import is_vouched_for
from ...kya.screening import roles_of
from ...verdict.doubts import Doubts
from ...verdict.incidents import Incidents
from ...verdict.runs import RecentRecords, TaskRun, runs_of_attempt, runs_of_receipts
from .forms import BuildIncidentJson, IncidentState, NamedBuildJson, ReadingJson

FOREVER = 10**15  # milliseconds


@dataclass(frozen=True)
class Build:
    name: str
    agent: str
    version: str
    subjects: tuple[str, ...]


class TrustedReading:
    """Without a policy, every key that the ledger has granted counts. No record ages out.

    With `only_subjects`, what was set aside is counted in their streams alone.
    """

    def __init__(self, view: View, policy: Policy | None) -> None:
        self.view, self._given = view, policy
        self.policy = copy(policy) if policy else _trusting(view.authority.granted)
        self.policy.longest_age = FOREVER
        self.only_subjects: Sequence[str] | None = None

    def builds(self, agent: str) -> list[Build]:
        """Leave out manifests that only strangers speak of, so that they can split no build."""
        manifests = {
            subject: event.payload
            for subject, event in manifests_of(self.view, agent).items()
            if subject_stream(subject) in self.view.streams
            and is_vouched_for(self.view, subject, self.policy.trusts)
        }
        groups = ((next(iter(each.values())), tuple(each)) for each in grouped_by_build(manifests))
        return [
            Build(build_name(first), agent, first["agent"]["version"], subjects)
            for first, subjects in groups
        ]

    def result_streams(self, builds: Iterable[Build]) -> Iterator[str]:
        for records in (each for build in builds for each in self._records(build)):
            plans = records.plans()
            yield from (campaign_stream(plan.record_digest) for plan in plans)
            yield from documents_named_by([*plans, *records.unlisted_receipts()])

    def require_policy_fits(self, agents: Iterable[str]) -> None:
        self.policy.check_readable(self.view, self.view.all_events())
        for agent in agents:
            if self.policy.agent not in (None, agent):
                raise RefusedError(
                    f"the policy is for the agent {self.policy.agent}, and not {agent}"
                )

    def runs(self, builds: Iterable[Build]) -> dict[Build, list[TaskRun]]:
        """Return each build's runs, in the order that they ran."""
        doubts, announcements = Doubts(self.view, self.policy), Announcements(self.view)
        return {
            build: sorted(
                self._runs(build, doubts, announcements),
                key=lambda run: (run.ran_at, run.identity, run.event.seq),
            )
            for build in builds
        }

    def incidents(self, build: Build) -> list[BuildIncidentJson]:
        found = (each for subject in build.subjects for each in self._incidents(subject))
        return sorted(found, key=lambda each: each["seq"])

    def named(self, build: Build) -> NamedBuildJson:
        manifests = (cast(Manifest, find_manifest(self.view, each)) for each in build.subjects)
        return {
            "build": build.name,
            "version": build.version,
            "subjects": list(build.subjects),
            "models": sorted({each["system"]["model"] for each in manifests} - {UNSPECIFIED}),
        }

    def signer(self, key_id: str) -> str:
        return self.view.authority.granted.get(key_id, key_id)

    def set_aside(self) -> int:
        """Count the results and incidents in the view that keys which do not count have signed."""
        view = self.view
        if self.only_subjects is not None:
            streams = map(subject_stream, self.only_subjects)
            view = replace(view, streams={name: view.streams[name] for name in streams})
        results, incidents = view.all_events(ENDING, RECEIPT), view.all_events(INCIDENT)
        return sum(not self.policy.trusts_to_score(each) for each in results) + sum(
            not self.policy.trusts(each) for each in incidents
        )

    def stamp(self, schema: str) -> ReadingJson:
        whose = {
            "policy": self._given.digest if self._given else None,
            "signers": sorted(map(self.signer, self.policy.trusted_ids)),
            "setAside": self.set_aside(),
        }
        return cast(ReadingJson, stamp(schema, self.view, NEWEST) | whose)

    def _records(self, build: Build) -> Iterator[RecentRecords]:
        view, policy = self.view, self.policy
        for subject in build.subjects:
            yield RecentRecords(view, subject, policy, policy.trusts_to_score, view.at)

    def _runs(
        self, build: Build, doubts: Doubts, announcements: Announcements
    ) -> Iterator[TaskRun]:
        for records in self._records(build):
            for account, attempt in records.attempts():
                yield from runs_of_attempt(
                    account, attempt, doubts, announcements, is_of_this_version=True
                )
            yield from runs_of_receipts(self.view, records.unlisted_receipts())

    def _incidents(self, subject: str) -> Iterator[BuildIncidentJson]:
        records = self.view.events(subject_stream(subject), INCIDENT)
        # The head's own time is earlier than a record's if the writer's clock ran backwards.
        now = max([self.view.at, *(event.at for event in records)])
        judged = Incidents.of(self.view, subject, self.policy, now, NEWEST)
        states: dict[int, IncidentState] = {event.seq: "waived" for event in judged.waived}
        states.update((event.seq, "open") for event in (*judged.open, *judged.lesser))
        for event in records:
            if self.policy.trusts(event) and (report := event.payload)["kind"] == "report":
                yield {
                    "id": report["id"],
                    "seq": event.seq,
                    "severity": report["severity"],
                    "state": states.get(event.seq, "resolved"),
                    "reportedAt": report["reportedAt"],
                    "signer": self.signer(event.key_id),
                    "detailsDigest": report["detailsDigest"],
                }


def nobody_counts(what: str, set_aside: int) -> RefusedError:
    if not set_aside:
        return RefusedError(f"{what} has no runs at this head")
    return RefusedError(
        f"{what} has no runs by a key that counts, and {set_aside} record(s) by other keys were "
        "set aside. Give a --policy that trusts their signer; without one, only keys that the "
        "ledger has granted count"
    )


def _trusting(key_ids: Iterable[str]) -> Policy:
    """Nothing here gives a verdict, so what this policy demands is never asked."""
    lists: Sequence[str] = (
        *("trustedKeys", "revokedKeyIds", "revokedSubjectDigests", "revokedEvidenceIds"),
        *("revokedVersions", "observers", "approvers", "writebackTargets", "waivers"),
        "requirements",
    )
    policy = Policy(
        {
            "schema": REQUIREMENTS_POLICY,
            **dict.fromkeys(("agent", "ledger", "witnesses", "profile")),
            **{name: [] for name in lists},
            **dict.fromkeys(("maxEvidenceAgeSeconds", "maxHeadAgeSeconds"), 1),
            "allowedSources": list(SOURCES),
            "maxAdverseRuns": 0,
            "requirePlannedRuns": False,
            "minRung": RUNGS[0],
            "requireVerifiedRuntime": True,
        }
    )
    # As independent keys, any of them can resolve an incident that another reported.
    policy.anchors["trustedKeys"] = [{"id": KeyId(each), "role": "independent"} for each in key_ids]
    policy.roles = roles_of(policy.anchors["trustedKeys"])
    return policy
