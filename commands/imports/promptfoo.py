"""Read promptfoo's results, `.json` or `.jsonl`: one item for each test, prompt and repeat."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ...ledger.canonical import Json
from ...ledger.errors import RefusedError, UpgradeNeededError
from ...ledger.times import to_time
from .logs import EvalLog, Reading, Scored, duration, fingerprint, one_line, require_within_limit
from .streaming import first_at, values_at

FORMAT = "promptfoo"
_RULE = "promptfoo reports success"
_VERSION = 3
_ERROR = 2  # of failureReason. `error` holds the text of plain failures too.


@dataclass
class _Provider:
    """One provider's rows. Another provider is another subject."""

    items: list[Json] = field(default_factory=list)
    tests: set[str] = field(default_factory=set)
    labels: dict[str, str] = field(default_factory=dict)
    doubtful: Counter[str] = field(default_factory=Counter)

    def take(self, row: Json) -> None:
        case = row.get("testCase") or {}
        # testIdx advances with each repeat, so a test is known by what it asks.
        test = fingerprint([row.get("promptId"), row.get("vars"), case.get("assert")])
        place = row.get("repeatGroupId") or f"test-{test[:12]}"
        name = one_line(f"{case.get('description') or 'test'} ({place}, {row['promptId']:.8})")
        outcome = "pass" if row["success"] is True else "fail"
        self.items.append(
            {
                "id": name,
                "outcome": "error" if row.get("failureReason") == _ERROR else outcome,
                "execution": one_line(row["id"], 36),
                "order": (int(row.get("repeatIndex") or 0), int(row["testIdx"])),
                **duration(row.get("latencyMs")),
                **_cost(row.get("cost")),
            }
        )
        require_within_limit(len(self.items))
        self.tests.add(fingerprint([test, case.get("threshold")]))
        if label := (row.get("metadata") or {}).get("check_id"):
            self.labels[name] = str(label)
        if outcome == "pass":
            self.doubtful.update(_doubts(row, case))

    def numbered(self) -> Iterator[Json]:
        """Rows come in any order. Number each test's repeats from 1."""
        epochs: Counter[str] = Counter()
        for item in sorted(self.items, key=lambda item: (item["id"], item.pop("order"))):
            epochs[item["id"]] += 1
            item["epoch"] = epochs[item["id"]]
            yield item


def read_json(path: Path, reading: Reading) -> EvalLog:
    if (version := first_at(path, "results.version")) != _VERSION:
        raise UpgradeNeededError(f"promptfoo's results version {version!r:.40}")
    began = to_time(first_at(path, "results.timestamp"))
    return _read(values_at(path, "results.results.item"), began, reading)


def read_lines(path: Path, reading: Reading) -> EvalLog:
    return _read(values_at(path, ""), None, reading)


def _read(rows: Iterable[Json], began: str | None, reading: Reading) -> EvalLog:
    """Only the rows are used, so that both forms of one run give the same plan."""
    providers: dict[str, _Provider] = {}
    for row in rows:
        name = row["provider"].get("label") or row["provider"]["id"]
        providers.setdefault(name, _Provider()).take(row)
    name = _chosen(sorted(providers), reading.provider)
    provider = providers[name]
    items = list(provider.numbered())
    executions = sorted(item["execution"] for item in items)
    if len(set(executions)) < len(executions):
        raise RefusedError("it holds one row twice")
    run = fingerprint(executions)[:32]
    return EvalLog(
        format=FORMAT,
        run=run,
        series=run,
        task="promptfoo",
        task_digest=fingerprint(sorted(provider.tests)),
        checks={"tests": Scored(_RULE, items)},
        started_at=began,
        ended_at=began,
        model=one_line(name, 64),
        labels=provider.labels,
        notes=[f"{count} row(s) passed {how}." for how, count in sorted(provider.doubtful.items())],
    )


def _chosen(names: list[str], wanted: str | None) -> str:
    if not names:
        raise RefusedError("it has no results")
    if wanted in names or (wanted is None and len(names) == 1):
        return wanted or names[0]
    problem = f"it has no provider {wanted}" if wanted else "it mixes providers"
    raise RefusedError(f"{problem}; choose one with --provider: {', '.join(names)}")


def _doubts(row: Json, case: Json) -> Iterator[str]:
    if not case.get("assert"):
        yield "without any assertion"
    parts = (row.get("gradingResult") or {}).get("componentResults") or ()
    if any(part and part.get("pass") is False for part in parts):
        yield "on a threshold, despite a failed assertion"


def _cost(dollars: float | None) -> Json:
    return {"costUsd": float(dollars)} if dollars is not None and 0 <= dollars <= 1e6 else {}
