"""What was tested in a period, by whom and against which bar, and all that went wrong."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ....ledger.log.events import Event
from ....ledger.log.views import View
from ....ledger.proofs.streams import document_stream, subject_stream
from ....ledger.records.campaign import ENDING, ENDING_V2, PLAN, RETRY, START
from ....ledger.records.kya import INCIDENT, RECEIPT
from ...campaigns.attempts import Attempt, Campaign, fold
from ...campaigns.evaluators import PassRateEvaluator
from ...evidence.documents import document_events
from ...evidence.policy import Policy
from ...verdict.counting import PooledRun
from ...verdict.runs import TaskRun
from ...verdict.weighing import Grade, Graded, tally_of
from ...witnesses.timestamps import ProvenTimes
from ..changes.history import Portion, run_json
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

    def needs(self, _view: View) -> list[str]:
        return [document_stream(self.policy.digest)]

    def holds(self, time: str) -> bool:
        return self.start <= time <= self.end


def period_report(
    view: View, portions: Iterable[Portion], question: PeriodQuestion, times: ProvenTimes | None
) -> forms.PeriodReportJson:
    """`view` holds the question's `needs`, and the portions hold the agent's builds."""
    policy, covered, outside, set_aside = question.policy, [], set[int](), 0
    policy_event = next(iter(document_events(view, policy.digest)), None)
    seqs = _waived_in(view, policy)
    for reading, builds in ((each.reading, each.builds) for each in portions):
        period = _Period(reading, question, policy_event)
        for build, runs in reading.runs(builds).items():
            each = period.build(build, runs)
            covered += [each] if each["tasks"] or each["unfinished"] or each["incidents"] else []
            recorded = (run for run in runs if question.holds(run.event.at))
            outside.update(run.event.seq for run in recorded if not question.holds(run.ran_at))
        seqs |= _waived_in(reading.view, policy)
        set_aside += reading.set_aside()
    return {
        **TrustedReading(view, policy).stamp(forms.PERIOD_REPORT),
        "setAside": set_aside,
        "agent": question.agent,
        "start": question.start,
        "end": question.end,
        "policyDocument": policy.document,
        "policyOnRecord": _place(policy_event) if policy_event else None,
        "builds": sorted(covered, key=_first_run),
        "datedOutside": sorted(outside),
        "waivers": [
            {"record": record, "seq": seqs.get(record), "reason": reason}
            for record, reason in policy.waivers.items()
        ],
        "timestamps": times,
    }


def _waived_in(view: View, policy: Policy) -> dict[str, int]:
    events = view.all_events()
    return {each.record_digest: each.seq for each in events if each.record_digest in policy.waivers}


class _Period:
    def __init__(
        self, reading: TrustedReading, question: PeriodQuestion, policy_event: Event | None
    ) -> None:
        self._view, self._question, self._policy = reading.view, question, question.policy
        self.reading, self.policy_event = reading, policy_event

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
