"""Builds, runs, item results and incidents as flat rows, for other tools."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ....ledger.log.views import Needs, View
from ...evidence.policy import Policy
from .forms import ReadingJson
from .history import GradedBuild, graded_builds, history_needs, run_json
from .reading import TrustedReading

TABLES_RESULT = "kya-ledger.tables-result/v1"

Cell = str | int | float | None


class StampRow(NamedTuple):
    head: str
    head_seq: int
    head_at: str
    ledger: str
    completeness: str
    policy: str | None
    signers: str
    set_aside: int


class BuildRow(NamedTuple):
    head: str
    build_id: str
    agent: str
    version: str
    build: str
    models: str
    first_ran_at: str | None
    last_ran_at: str | None
    runs: int
    open_incidents: int


class RunRow(NamedTuple):
    head: str
    run_id: int
    build_id: str
    build: str
    task: str
    scorer: str | None
    ran_at: str
    passed: int
    failed: int
    errors: int
    skipped: int
    ungraded: int
    counted: int
    mean_score: float | None
    pass_score: float | None
    flaws: str | None
    left_out: str | None
    signer: str
    questions: str | None
    seq: int
    record: str


class ItemRow(NamedTuple):
    head: str
    run_id: int
    build: str
    task: str
    scorer: str | None
    ran_at: str
    item: str
    epoch: int
    outcome: str
    passed: int | None
    score: float | None


class IncidentRow(NamedTuple):
    head: str
    seq: int
    build_id: str
    build: str
    incident: str
    severity: str
    state: str
    reported_at: str
    signer: str
    details_digest: str


@dataclass(frozen=True)
class ResultRows:
    """`items` holds only results that count, so any sum over it counts each result once."""

    stamp: ReadingJson
    builds: list[BuildRow]
    runs: list[RunRow]
    items: list[ItemRow]
    incidents: list[IncidentRow]

    def named(self) -> Iterator[tuple[str, type[tuple[Cell, ...]], Sequence[tuple[Cell, ...]]]]:
        """Yield each table's name, the type of its rows, and the rows."""
        stamp = self.stamp
        place = stamp["head"], stamp["headSeq"], stamp["headAt"], stamp["ledger"]
        whose = stamp["policy"], ", ".join(stamp["signers"]), stamp["setAside"]
        yield "builds", BuildRow, self.builds
        yield "runs", RunRow, self.runs
        yield "items", ItemRow, self.items
        yield "incidents", IncidentRow, self.incidents
        yield "stamp", StampRow, [StampRow(*place, stamp["completeness"], *whose)]


def tables_needs(agents: Sequence[str], policy: Policy | None) -> Needs:
    return lambda view: (name for agent in agents for name in history_needs(agent, policy)(view))


def tables_of(
    view: View, agents: Sequence[str], policy: Policy | None, version: str | None = None
) -> ResultRows:
    reading = TrustedReading(view, policy)
    reading.require_policy_fits(agents)
    tables = ResultRows(reading.stamp(TABLES_RESULT), [], [], [], [])
    for agent in agents:
        for graded in graded_builds(reading, agent, version):
            _add_build(tables, reading, graded)
            _add_runs(tables, reading, graded)
    return tables


def _add_build(tables: ResultRows, reading: TrustedReading, graded: GradedBuild) -> None:
    head, build = reading.view.head, graded.build
    incidents = reading.incidents(build)
    tables.builds.append(
        BuildRow(
            head=head,
            build_id=build.subjects[0],
            agent=build.agent,
            version=build.version,
            build=build.name,
            models=", ".join(reading.named(build)["models"]),
            first_ran_at=min(graded.times, default=None),
            last_ran_at=max(graded.times, default=None),
            runs=sum(len(series.counted) for series in graded.tasks.values()),
            open_incidents=sum(each["state"] == "open" for each in incidents),
        )
    )
    tables.incidents.extend(
        IncidentRow(
            head=head,
            seq=each["seq"],
            build_id=build.subjects[0],
            build=build.name,
            incident=each["id"],
            severity=each["severity"],
            state=each["state"],
            reported_at=each["reportedAt"],
            signer=each["signer"],
            details_digest=each["detailsDigest"],
        )
        for each in incidents
    )


def _add_runs(tables: ResultRows, reading: TrustedReading, graded: GradedBuild) -> None:
    head, build = reading.view.head, graded.build
    for key, series in graded.tasks.items():
        threshold = series.grading.pass_score
        for each in series.runs:
            run, run_id = run_json(reading, each), len(tables.runs) + 1
            tables.runs.append(
                RunRow(
                    head=head,
                    run_id=run_id,
                    build_id=build.subjects[0],
                    build=build.name,
                    task=key.task,
                    scorer=key.scorer,
                    ran_at=run["ranAt"],
                    passed=run["passed"],
                    failed=run["failed"],
                    errors=run["errors"],
                    skipped=run["skipped"],
                    ungraded=run["ungraded"],
                    counted=run["counted"],
                    mean_score=run["meanScore"],
                    pass_score=None if threshold is None else float(threshold),
                    flaws=", ".join(run["flaws"]) or None,
                    left_out=run["leftOut"],
                    signer=run["signer"],
                    questions=run["questions"],
                    seq=run["seq"],
                    record=run["record"],
                )
            )
            tables.items.extend(
                ItemRow(
                    head=head,
                    run_id=run_id,
                    build=build.name,
                    task=key.task,
                    scorer=key.scorer,
                    ran_at=run["ranAt"],
                    item=item.id,
                    epoch=item.epoch,
                    outcome="ungraded" if grade == "unknown" else grade,
                    passed=None if grade == "unknown" else int(grade == "pass"),
                    score=None if item.score is None else float(item.score),
                )
                for item, grade in (() if each.left_out else each.graded)
            )
