"""Builds, runs, item results and incidents as flat rows, for other tools."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .forms import ReadingJson
from .history import GradedBuild, Portion, run_json
from .reading import TrustedReading

TABLES_RESULT = "kya-ledger.tables-result/v1"

Cell = str | int | float | None
Row = tuple[Cell, ...]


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


ROW_TYPES: Mapping[str, type[Row]] = {
    "builds": BuildRow,
    "runs": RunRow,
    "items": ItemRow,
    "incidents": IncidentRow,
    "stamp": StampRow,
}


@dataclass
class _Rows:
    """`items` holds only results that count, so any sum over it counts each result once."""

    runs_before: int
    builds: list[BuildRow] = field(default_factory=list)
    runs: list[RunRow] = field(default_factory=list)
    items: list[ItemRow] = field(default_factory=list)
    incidents: list[IncidentRow] = field(default_factory=list)


class ResultRows:
    """The rows of some portions at one head. `stamp` and `counts` hold once all were taken."""

    def __init__(self, at: TrustedReading, portions: Iterable[Portion]) -> None:
        self._portions = portions
        self.stamp: ReadingJson = at.stamp(TABLES_RESULT)
        self.counts = {name: 0 for name in ROW_TYPES if name != "stamp"}

    def __iter__(self) -> Iterator[tuple[str, Sequence[Row]]]:
        """Yield a table's name with some more of its rows."""
        stamp = self.stamp
        for portion in self._portions:
            stamp["setAside"] += portion.reading.set_aside()
            rows = _Rows(self.counts["runs"])
            for graded in sorted(portion.graded_builds(), key=lambda each: each.order):
                _add_build(rows, portion.reading, graded)
                _add_runs(rows, portion.reading, graded)
            for name in self.counts:
                self.counts[name] += len(getattr(rows, name))
                yield name, getattr(rows, name)
        place = stamp["head"], stamp["headSeq"], stamp["headAt"], stamp["ledger"]
        whose = stamp["policy"], ", ".join(stamp["signers"]), stamp["setAside"]
        yield "stamp", [StampRow(*place, stamp["completeness"], *whose)]


def _add_build(tables: _Rows, reading: TrustedReading, graded: GradedBuild) -> None:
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


def _add_runs(tables: _Rows, reading: TrustedReading, graded: GradedBuild) -> None:
    head, build = reading.view.head, graded.build
    for key, series in graded.tasks.items():
        threshold = series.grading.pass_score
        for each in series.runs:
            run, run_id = run_json(reading, each), tables.runs_before + len(tables.runs) + 1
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
