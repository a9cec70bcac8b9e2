"""What follows from a dossier's JSON alone: its answer, what speaks against it, and its gaps."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, cast

from ....ledger.format.errors import RefusedError
from ...campaigns.rereading import stands_against
from ...kya.reports import AssessmentReport
from ...verdict.forms import RequirementJson, VerdictJson
from .blind_spots import STANDING
from .forms import KyaDossier, LedgerDossier, PastIncident, RereadRun

DOSSIER_RESULT = "kya-ledger.dossier-result/v1"


class Refutation(NamedTuple):
    """`about` holds the ids of checks, or else the one problem that was found at event `seq`."""

    kind: Literal[
        "judged-otherwise", "unreadable-original", "unbacked", "item-results", "log-differs"
    ]
    about: Sequence[str]
    seq: int | None = None


class Unknown(NamedTuple):
    """A blind spot, by its id, with the checks or tasks that it concerns."""

    id: str
    about: Sequence[str] = ()


def rates_items(requirements: Sequence[RequirementJson]) -> bool:
    """Whether a profile's checks stand for many items, so that its score hides their failures."""
    return any(each["passRate"] and not each["pool"] for each in requirements)


@dataclass(frozen=True)
class Dossier:
    """KYA's dossier, a ledger's, or both: one from a ledger holds KYA's if it has a profile."""

    kya: KyaDossier | None
    ledger: LedgerDossier | None = None

    @classmethod
    def of(cls, document: Mapping[str, object]) -> "Dossier":
        """`document` must have been built here."""
        if document["schema"] == DOSSIER_RESULT:
            ledger = cast(LedgerDossier, document)
            return cls(ledger["dossier"], ledger)
        return cls(cast(KyaDossier, document))

    @property
    def name(self) -> str:
        return self.ledger["manifest"]["agent"]["name"] if self.ledger else self.report["agentName"]

    @property
    def report(self) -> AssessmentReport:
        if not self.kya:
            raise RefusedError("the policy requires no KYA profile, so there is no assessment")
        return self.kya["assessment"]

    @property
    def verdict(self) -> VerdictJson | None:
        verdict: VerdictJson | None = self.ledger
        return {**verdict, "assessment": self.report} if verdict and self.kya else verdict

    @property
    def is_signed_yes(self) -> bool:
        return self.ledger["reliable"] if self.ledger else self.report["decision"] == "qualified"

    @property
    def is_yes(self) -> bool:
        """A yes does not stand while the run's own originals speak against it."""
        return self.is_signed_yes and not self.contradictions

    @property
    def scored(self) -> KyaDossier | None:
        """KYA's dossier, unless its checks stand for many items: then its score is no measure."""
        if not self.ledger:
            return self.kya
        campaigns, requirements = self.ledger["campaigns"], self.ledger.get("requirements", ())
        return None if rates_items(requirements) or (campaigns and campaigns["items"]) else self.kya

    @property
    def reports(self) -> list[PastIncident]:
        rows = self.ledger["incidents"] if self.ledger else ()
        return [row for row in rows if row["kind"] == "report"]

    @property
    def open_reports(self) -> int:
        return sum(row["state"] == "open" for row in self.reports)

    @property
    def logs(self) -> list[RereadRun]:
        return self.ledger.get("logs", []) if self.ledger else []

    @cached_property
    def contradictions(self) -> list[Refutation]:
        return [*self._against_originals(), *self._against_items(), *self._against_logs()]

    @property
    def unknowns(self) -> list[Unknown]:
        """This dossier's own come first, and then those that every dossier has."""
        own: dict[str, list[str]] = {}
        for spot in self.kya["blindSpots"] if self.kya else ():
            name = spot["id"].partition(":")[0]
            if name not in STANDING and (self.scored or name == "fixture-generalization"):
                own.setdefault(name, []).extend(spot["checkIds"])
        found = [*self._unknown_of_runs(), *(Unknown(*each) for each in own.items())]
        return [*found, *map(Unknown, STANDING)]

    def _unknown_of_runs(self) -> Iterator[Unknown]:
        if not (ledger := self.ledger):
            return
        if ledger.get("plannedInAdvance") is False:
            yield Unknown("unplanned")
        roles = {key["id"]: key["role"] for key in ledger["trustedKeys"]}
        tasks = [task for task in ledger.get("tasks", ()) if task["required"] and task["outcomes"]]
        signers = [{roles[run["key"]] for run in task["runs"] if run["counts"]} for task in tasks]
        own = [task["task"] for task, by in zip(tasks, signers, strict=True) if by == {"self"}]
        if own:
            yield Unknown("self-tested", own)
        if tasks and not self.scored:
            yield Unknown("not-graded-again")
        if sized := [e["task"] for e in ledger.get("requirements", ()) if e["sizeIsOwnWord"]]:
            yield Unknown("size-is-own-word", sized)

    def _against_originals(self) -> Iterator[Refutation]:
        if not (kya := self.kya):
            return
        spots = {spot["id"]: spot["checkIds"] for spot in kya["blindSpots"]}
        if "contradictory-originals" in spots:
            yield Refutation("judged-otherwise", spots["contradictory-originals"])
        if not self.ledger:
            return
        is_held = any(original["held"] for original in self.ledger["originals"])
        if problem := self.ledger["unreadableOriginal"]:
            yield Refutation("unreadable-original", [problem])
        elif is_held and kya["observations"]["provided"]:
            # The run itself named this original, so whatever it lacks is the assessor's doing.
            passed = (entry["checkId"] for entry in kya["reportedPasses"])
            if lacking := [name for name in passed if name in spots.get("original-coverage", ())]:
                yield Refutation("unbacked", lacking)

    def _against_logs(self) -> Iterator[Refutation]:
        for log in filter(stands_against, self.logs):
            yield Refutation("log-differs", [log["detail"], *log["differences"]], log["seq"])

    def _against_items(self) -> Iterator[Refutation]:
        campaigns = self.ledger["campaigns"] if self.ledger else None
        for conflict in campaigns["contradictions"] if campaigns else ():
            yield Refutation("item-results", [conflict["problem"]], conflict["seq"])
