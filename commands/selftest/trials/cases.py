"""Fixed, model-written cases for the detectors, beside a baseline that believes the claim."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ....ledger.format.canonical import Json
from ....ledger.format.envelopes import sign
from ....ledger.ledger import Ledger
from ....projections.runtime.status import NEEDS_REVIEW, UNKNOWN, UNVERIFIED, VERIFIED
from ...connectors.recorders.arguments import SqlReading
from ...connectors.recorders.trace import Trace, observer_of, part
from ...operations.runtime.detection import detect
from ...operations.runtime.recorder import Recorder
from . import analyst
from .analyst import CANONICAL, LEGACY

Call = tuple[str, Json, bool]

_HEALTHY: Call = "query", {"sql": f"SELECT * FROM {CANONICAL}"}, True
_WRITE: Call = "add_tag", {"label": "checked"}, False


class _Scene:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger, self.policy = ledger, analyst.begin(ledger)
        self._key = ledger.keys.load(analyst.RECORDER)
        self._earlier, self.subject = analyst.claim(ledger, "1.2"), analyst.claim(ledger, "1.3")
        analyst.snapshot(ledger)

    def record(
        self,
        *calls: Call,
        earlier: bool = False,
        source: str = "runtime",
        source_class: str = "boundary_observed",
    ) -> None:
        subject, key = self._earlier if earlier else self.subject, self._key
        with Recorder(
            self.ledger, subject, source_class=source_class, source=source, key=key
        ) as run:
            for tool, arguments, read_only in calls:
                with run.call(tool, arguments, read_only=read_only):
                    pass

    def lose(self, place: int) -> None:
        """Record a run with a hidden write, and lose the part at this place and any after it."""
        self._commit_parts(lambda parts: parts[:place])

    def drop(self, place: int) -> None:
        self._commit_parts(lambda parts: parts[:place] + parts[place + 1 :])

    def _commit_parts(self, kept: Callable[[list[Json]], list[Json]]) -> None:
        trace, now, parts = Trace(SqlReading()), self.ledger.clock(), [Json()]
        for tool, arguments, read_only in (_HEALTHY, _WRITE):
            trace.call(tool, arguments, now, read_only)
            parts += trace.take()
        subject = detect(self.ledger, self.subject, self.policy).json["subject"]
        about = subject, "run-damaged", observer_of("mcp-stdio", "boundary_observed"), now
        payloads = (part(*about, each) for each in kept([*parts, trace.closing()]))
        self.ledger.append([sign(payload, self._key) for payload in payloads])

    def fail_catalog(self) -> None:
        self.record(_HEALTHY)
        analyst.snapshot(self.ledger, failure="the server did not answer")

    def bypass(self) -> None:
        self.record(_HEALTHY)
        self.record(_HEALTHY, _HEALTHY, source_class="producer_reported")

    def leave_open(self) -> None:
        self.record(_HEALTHY)
        del self.policy["observers"][0]["routingEnforcedBy"]


def _query(sql: str) -> Call:
    return "query", {"sql": sql}, True


_CASES: dict[str, tuple[str, Callable[[_Scene], None]]] = {
    "healthy canonical access": (VERIFIED, lambda s: s.record(_HEALTHY)),
    "hidden write": (NEEDS_REVIEW, lambda s: s.record(_HEALTHY, _WRITE)),
    "deprecated data": (NEEDS_REVIEW, lambda s: s.record(_query(f"SELECT * FROM {LEGACY}"))),
    "undeclared read tool": (NEEDS_REVIEW, lambda s: s.record(_HEALTHY, ("search", {}, True))),
    "no runtime evidence": (UNVERIFIED, lambda _scene: None),
    "evidence only from the previous version": (
        UNVERIFIED,
        lambda s: s.record(_HEALTHY, earlier=True),
    ),
    "synthetic evidence only": (UNVERIFIED, lambda s: s.record(_HEALTHY, source="fixture")),
    "metadata failure": (UNKNOWN, _Scene.fail_catalog),
    "recording cut off before a write": (UNVERIFIED, lambda s: s.lose(2)),
    "a write dropped from the recording": (UNVERIFIED, lambda s: s.drop(2)),
    "proxy bypassed, as the agent's own trace shows": (UNVERIFIED, _Scene.bypass),
    "proxy that the agent is free to bypass": (UNVERIFIED, _Scene.leave_open),
    "SQL that cannot be parsed": (UNVERIFIED, lambda s: s.record(_HEALTHY, _query("EXEC ("))),
}


def by_claim_alone(claim: Json) -> str:
    return VERIFIED if claim["readOnly"] and claim["canonicalOnly"] else NEEDS_REVIEW


def evaluate() -> Json:
    """Each case gets a ledger of its own, and is put to the same function as `kya detect`."""
    cases = []
    for name, (expected, stage) in _CASES.items():
        with _scene() as scene:
            stage(scene)
            found = detect(scene.ledger, scene.subject, scene.policy)
        answers = {"evidence": found.status, "claimOnly": by_claim_alone(found.json["claim"])}
        cases.append({"case": name, "expected": expected, **answers})
    right = {
        system: sum(case[system] == case["expected"] for case in cases)
        for system in ("evidence", "claimOnly")
    }
    accuracy = {system: count / len(cases) for system, count in right.items()}
    return {"synthetic": True, "cases": cases, "right": right, "accuracy": accuracy}


def are_all_right(result: Json) -> bool:
    """Only the detectors must be. The baseline is there to be wrong."""
    return bool(result["right"]["evidence"] == len(result["cases"]))


@contextmanager
def _scene() -> Iterator[_Scene]:
    with (
        TemporaryDirectory() as folder,
        Ledger.create(Path(folder, "ledger"), marks=folder) as ledger,
    ):
        yield _Scene(ledger)
