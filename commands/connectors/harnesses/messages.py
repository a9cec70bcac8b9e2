"""What a plugin tells its keeper, one line of JSON each. A beginning and an end are answered."""

from typing import Any, Literal, TypedDict

TestOutcome = Literal["fail", "error", "skipped", "pass", "rerun"]


class Loaded(TypedDict):
    """The harness has the plugin, so whatever it runs will be reported."""

    kind: Literal["loaded"]


class TestsBegin(TypedDict):
    kind: Literal["tests-begin"]
    run: str
    suite: str
    ids: list[str]
    deselected: int


class TestResult(TypedDict):
    """One phase or try of a test. `outcome` is None for a setup or a teardown that passed."""

    kind: Literal["test"]
    run: str
    id: str
    outcome: TestOutcome | None
    milliseconds: float


class TaskBegins(TypedDict):
    """`header` is that of an Inspect log."""

    kind: Literal["task-begins"]
    run: str
    header: dict[str, Any]


class SampleResult(TypedDict):
    """`sample` is that of an Inspect log, without its prompts and answers."""

    kind: Literal["sample"]
    run: str
    sample: dict[str, Any]


class RunEnds(TypedDict):
    """`log` is the file that the harness wrote of this run, if any."""

    kind: Literal["ends"]
    run: str
    log: str | None
    broke_off: str | None


Message = Loaded | TestsBegin | TestResult | TaskBegins | SampleResult | RunEnds


class KeeperReply(TypedDict):
    """`lines` are for the host to print."""

    error: str | None
    lines: list[str]
