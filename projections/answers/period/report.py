"""What was tested in a period, by whom and against which bar, and all that went wrong."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from ....ledger.log.events import Event
from ....ledger.log.views import Needs, View
from ....ledger.proofs.streams import document_stream, subject_stream
from ....ledger.records.campaign import ENDING, ENDING_V2, PLAN, RETRY, START
from ....ledger.records.kya import INCIDENT, RECEIPT
from ...campaigns.attempts import Attempt, Campaign, fold
from ...campaigns.evaluators import PassRateEvaluator
from ...evidence.documents import document_events
from ...evidence.policy import Policy
from ...evidence.subjects import Subject
from ...verdict.counting import PooledRun
from ...verdict.runs import TaskRun
from ...verdict.weighing import Grade, Graded, tally_of
from ...witnesses.timestamps import ProvenTimes
from ..changes.history import history_needs, run_json
from ..changes.reading import Build, TrustedReading
from ..changes.series import Series, TaskKey, by_task, counts_of, series_of
from . import forms


@dataclass(frozen=True)
class PeriodQuestion:
    """Both ends belong to the period."""

    agent: str
    policy: Policy
    start: str
    end: str

    @property
    def needs(self) -> Needs:
        of_agent = history_needs(self.agent, self.policy)
        return lambda view: [*of_agent(view), document_stream(self.policy.digest)]

    def holds(self, time: str) -> bool:
        return self.start <= time <= self.end


def period_report(
    view: View, question: PeriodQuestion, times: ProvenTimes | None
) -> forms.PeriodReportJson:
    Subject(agent=question.agent).resolve(view)  # refuses an agent that is not here
    period, policy = _Period(view, question), question.policy
    reading = period.reading
    reading.require_policy_fits([question.agent])
    runs = reading.runs(reading.builds(question.agent))
    builds = [period.build(build, of_build) for build, of_build in runs.items()]
    covered = (each for each in builds if each["tasks"] or each["unfinished"] or each["incidents"])
    recorded = (run for each in runs.values() for run in each if question.holds(run.event.at))
    seqs: dict[str, int] = {event.record_digest: event.seq for event in view.all_events()}
    return {
        **reading.stamp(forms.PERIOD_REPORT),
        "agent": question.agent,
        "start": question.start,
        "end": question.end,
        "policyDocument": policy.document,
        "policyOnRecord": _place(period.policy_event) if period.policy_event else None,
        "builds": sorted(covered, key=_first_run),
        "datedOutside": sorted(
            {run.event.seq for run in recorded if not question.holds(run.ran_at)}
        ),
        "waivers": [
            {"record": record, "seq": seqs.get(record), "reason": reason}
            for record, reason in policy.waivers.items()
        ],
        "timestamps": times,
    }


class _Period:
    def __init__(self, view: View, question: PeriodQuestion) -> None:
        self._view, self._question, self._policy = view, question, question.policy
        self.reading = TrustedReading(view, question.policy)

    @cached_property
    def policy_event(self) -> Event | None:
        return next(iter(document_events(self._view, self._policy.digest)), None)

    def build(self, build: Build, runs: Sequence[TaskRun]) -> forms.PeriodBuildJson:
        policy, tasks = self._policy, by_task(r for r in runs if self._question.holds(r.ran_at))
        attempts = [pair for subject in build.subjects for pair in self._attempts(subject)]
        ended = {attempt.ending: (of, attempt) for of, attempt in attempts if attempt.ending}
        untested = {
            each.task
            for each in policy.tasks
            if not any(key.task == each.task and each.scorer in (None, key.scorer) for key in tasks)
        }
        return {
            **self.reading.named(build),
            "revoked": build.version in policy.revoked_versions
            or not policy.revoked_subjects.isdisjoint(build.subjects),
            "tasks": [self._task(key, of_task, ended) for key, of_task in tasks.items()],
            "untested": sorted(untested),
            "unfinished": [row for pair in attempts for row in self._unfinished(*pair)],
            "incidents": list(self._incidents(build)),
        }

    def _attempts(self, subject: str) -> Iterator[tuple[Campaign, Attempt]]:
        view, stream = self._view, subject_stream(subject)
        steps = view.events(stream, PLAN, START, ENDING, ENDING_V2, RETRY)
        campaigns, _ = fold(steps, view.events(stream, RECEIPT))
        for campaign in campaigns.values():
            yield from ((campaign, a) for a in campaign.attempts.values() if a.subject == subject)

    def _task(
        self, key: TaskKey, runs: Sequence[TaskRun], ended: dict[Event, tuple[Campaign, Attempt]]
    ) -> forms.PeriodTaskJson:
        series = series_of(self.reading, key, runs)
        return {
            **counts_of(series.graded),
            "task": key.task,
            "scorer": key.scorer,
            "passRate": None if series.bar is None else str(series.bar),
            "passScore": series.pass_score,
            "belowBar": _is_below(series.graded, series),
            "runs": [self._run(each, series, ended.get(each.run.event)) for each in series.runs],
        }

    def _run(
        self, each: PooledRun, series: Series, planned: tuple[Campaign, Attempt] | None
    ) -> forms.PeriodRunJson:
        event, graded, policy = each.run.event, each.weighed.graded, self.policy_event
        began = _began(planned[1]) if planned else None
        not_passed: dict[Grade, list[str]] = {}
        for one in (one for one in graded if one.grade != "pass"):
            not_passed.setdefault(one.grade, []).append(one.item.id)
        return {
            **run_json(self.reading, each),
            **counts_of(graded),
            "key": event.key_id,
            "recordedAt": event.at,
            "plan": self._planned_bar(planned[0].plan, each.run) if planned else None,
            "policyCameFirst": bool(
                policy and began and policy.seq < event.seq and policy.at <= began
            ),
            "belowBar": _is_below(graded, series),
            "notPassed": not_passed,
            "logs": event.payload["originals"] if planned else [],
        }

    def _planned_bar(self, plan: Event, run: TaskRun) -> forms.PlannedBarJson:
        named = plan.payload["evaluatorDigest"]
        evaluator = PassRateEvaluator.find(self._view, named)
        return {
            **_place(plan),
            "passRate": evaluator.document["passRate"] if evaluator else None,
            "evaluator": named,
            "cameFirst": run.was_planned,
        }

    def _unfinished(self, campaign: Campaign, attempt: Attempt) -> Iterator[forms.UnfinishedJson]:
        """An attempt belongs to every period between its plan and its deadline or its last step."""
        plan, last = campaign.plan, attempt.ending or attempt.start or campaign.plan
        if attempt.state in ("completed", "errored") or not any(
            map(self._policy.trusts, (plan, last))
        ):
            return
        until = last.at if attempt.ending else max(last.at, plan.payload["deadline"])
        if plan.at <= self._question.end and until >= self._question.start:
            yield {
                **_place(last),
                "campaign": campaign.id,
                "name": plan.payload["name"],
                "attempt": attempt.id,
                "state": attempt.state,
            }

    def _incidents(self, build: Build) -> Iterator[forms.PeriodIncidentJson]:
        """Leave out only those reported after the period, or resolved and last answered before."""
        answers: dict[str, list[forms.IncidentAnswerJson]] = {}
        for subject in build.subjects:
            for event in filter(
                self._policy.trusts, self._view.events(subject_stream(subject), INCIDENT)
            ):
                if answered := event.payload["refId"]:
                    kind, signer = event.payload["kind"], self.reading.signer(event.key_id)
                    answers.setdefault(answered, []).append(
                        {**_place(event), "kind": kind, "signer": signer}
                    )
        for report in self.reading.incidents(build):
            its = answers.get(report["id"], [])
            is_over = report["state"] == "resolved" and all(
                e["at"] < self._question.start for e in its
            )
            if report["reportedAt"] <= self._question.end and not (its and is_over):
                yield {**report, "answers": its}


def _began(attempt: Attempt) -> str | None:
    if imported := attempt.imported:
        return str(imported["startedAt"])
    return attempt.start.payload["startedAt"] if attempt.start else None


def _is_below(graded: Sequence[Graded], series: Series) -> bool:
    return series.bar is not None and tally_of(graded).shortfall(series.bar) > 0


def _place(event: Event) -> forms.PlaceJson:
    return {"seq": event.seq, "at": event.at}


def _first_run(build: forms.PeriodBuildJson) -> tuple[bool, str]:
    times = [run["ranAt"] for task in build["tasks"] for run in task["runs"]]
    return not times, min(times, default="")
