"""Read an Inspect AI log: one item for each planned sample and epoch."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ...ledger.canonical import Json
from ...ledger.errors import RefusedError, UpgradeNeededError
from ...ledger.times import to_time
from ..starting.starters import UNSPECIFIED, as_id
from . import inspect_scores as scores
from .logs import EvalLog, Reading, Scored, duration, fingerprint, one_line, require_within_limit

FORMAT = "inspect-ai"
_NEWEST_VERSION = 2
_BROKE_OFF = {
    "error": "the run stopped on an error",
    "cancelled": "the run was cancelled",
    "started": "the run was killed, or is still going",
}

Key = tuple[str, int]


@dataclass
class _Samples:
    """What is kept of the samples as they stream past. One that errored keeps no scores."""

    items: dict[Key, Json] = field(default_factory=dict)
    scores: dict[str, dict[Key, Any]] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    first_start: str | None = None
    last_end: str | None = None

    def take(self, sample: Json) -> None:
        key = (one_line(sample["id"]), int(sample["epoch"]))
        if key in self.items:
            raise RefusedError(f"it holds sample {key[0]} of epoch {key[1]} twice")
        found = sample.get("scores") or {}
        seconds = sample.get("total_time")
        members = {
            "execution": sample.get("uuid") and one_line(sample["uuid"], 32),
            "earlierErrors": len(sample.get("error_retries") or ()),
            "edited": any(score.get("history") for score in found.values()),
        }
        self.items[key] = {
            **{name: value for name, value in members.items() if value},
            **duration(seconds and seconds * 1000),
        }
        require_within_limit(len(self.items))
        void = sample.get("error") or sample.get("invalidation")
        for name, value in scores.flattened(found):
            self.scores.setdefault(name, {})[key] = None if void else value
        if label := (sample.get("metadata") or {}).get("check_id"):
            self.labels[key[0]] = str(label)
        self.first_start = min(_times(self.first_start, sample.get("started_at")), default=None)
        self.last_end = max(_times(self.last_end, sample.get("completed_at")), default=None)

    def judged(self, key: Key, scorer: str, reading: Reading) -> Json:
        item = {"id": key[0], "epoch": key[1], "outcome": "missing"}
        if key not in self.items:
            return item
        value = self.scores.get(scorer, {}).get(key)
        outcome = scores.outcome(value, scorer, reading.pass_score)
        return {**item, **self.items[key], "outcome": outcome}


def read(parts: Iterator[Json], reading: Reading) -> EvalLog:
    header = next(parts)
    if (header.get("version") or 0) > _NEWEST_VERSION:
        raise UpgradeNeededError(f"Inspect's log version {header['version']}")
    spec, status = header["eval"], header.get("status") or "started"
    samples = _Samples()
    for sample in parts:
        samples.take(sample)
    planned = _planned(spec, samples, status)
    declared = {scorer["name"]: scorer.get("options") for scorer in spec.get("scorers") or ()}
    checks = {
        as_id(f"{spec['task']}:{scorer}"): Scored(
            one_line(scores.rule(scorer, reading.pass_score), 400),
            [samples.judged(key, scorer, reading) for key in planned],
        )
        for scorer in scores.chosen_scorers(declared, samples.scores, reading)
    }
    # A retry copies finished samples, which then began before its log did.
    began = min(_times(spec["created"], samples.first_start))
    edited = sum("edited" in item for item in samples.items.values())
    return EvalLog(
        format=FORMAT,
        run=one_line(spec.get("eval_id") or f"{spec['run_id']}/{spec['task_id']}"),
        series=one_line(spec["task_id"]),
        task=one_line(spec["task"]),
        task_digest=fingerprint([spec.get("task_version"), spec.get("task_args"), declared]),
        checks=checks,
        started_at=began,
        ended_at=max(_times(began, samples.last_end)),
        broke_off=None if status == "success" else _BROKE_OFF.get(status, one_line(status)),
        model=one_line(spec["model"], 64),
        harness_version=one_line((spec.get("packages") or {}).get("inspect_ai", UNSPECIFIED), 64),
        config={"generate": fingerprint(spec.get("model_generate_config") or {})},
        labels=samples.labels,
        notes=[f"{edited} sample(s) had a score edited after the run."] if edited else [],
    )


def _planned(spec: Json, samples: _Samples, status: str) -> list[Key]:
    """The log's own summary drops errored and missing samples, so count from its plan."""
    ids = spec["dataset"].get("sample_ids")
    if ids is None and status != "success":
        raise RefusedError("it did not finish and lists no sample ids, so its plan is unknown")
    epochs = int((spec.get("config") or {}).get("epochs") or 1)
    require_within_limit(len(ids or ()) * epochs)
    planned = {(one_line(name), epoch) for name in ids or () for epoch in range(1, epochs + 1)}
    return sorted(planned | samples.items.keys())


def _times(*given: str | None) -> list[str]:
    return [to_time(time) for time in given if time]
