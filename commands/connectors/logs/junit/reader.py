"""Read JUnit XML, from one file or from a folder of reports, as one run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from .....ledger.format.errors import RefusedError
from .....ledger.format.times import DAY, millis
from .....projections.campaigns.agent_runs import KnownRun, RunsSince
from ..eval_logs import (
    EvalLog,
    FileSigns,
    Item,
    LogReader,
    ReadOptions,
    ScoredItems,
    fingerprint,
    require_within_limit,
)
from .cases import CaseResult, JunitCase
from .counting import UNLISTED, SuiteTests, tests_of
from .files import is_report
from .items import items_of
from .runs import FirstReading, dated_run, undated_run
from .suites import read_report, without_time
from .times import Stamp, read_stamp
from .writer import stated_run

_RULE = "the test has no failure, error or skip"


@dataclass(frozen=True)
class _ReadFile:
    path: Path
    tool: str | None
    suite_names: set[str]
    suites: list[SuiteTests]
    # By the text of each `timestamp`.
    stamps: dict[str, Stamp | None]
    # When it ran, as far as it says.
    times: list[Stamp]
    unlisted_skips: int
    first_reading: FirstReading


def read(paths: Sequence[Path], options: ReadOptions) -> EvalLog:
    files = list(_read_files(paths))
    _require_one_run(files)
    reports = list(_without_copies(files))
    items = list(items_of(reports))
    names = sorted({name for file in files for name in file.suite_names})
    run, former_run = _run_ids(files, names, items)
    times = [stamp for file in files for stamp in file.times]
    return EvalLog(
        run=run,
        series=run,
        former_run=None if former_run == run else former_run,
        task=_task(files, is_folder=options.is_folder),
        task_digest=fingerprint(names),
        scored=[ScoredItems(None, _RULE, items)],
        size_is_own_word=True,
        started_at=min(times).time if times else None,
        ended_at=max(times).time if times else None,
        zone_unknown=any(stamp.zone_unknown for stamp in times),
        broke_off=_why_broken_off([t for each in reports for suite in each for t in suite.tests]),
        notes=list(_notes(files, items)),
    )


def pytest_log(run: str, suite_name: str, items: Sequence[Item]) -> EvalLog:
    """Return what pytest's report of these tests would read as, but for its times."""
    return EvalLog(
        run=run,
        series=run,
        task=without_time(suite_name),
        task_digest=fingerprint([suite_name]),
        scored=[ScoredItems(None, _RULE, items)],
        size_is_own_word=True,
        started_at=None,
        ended_at=None,
    )


def runs_among(paths: Sequence[Path], known: RunsSince, version: str) -> list[list[Path]]:
    """Set apart the reports that make up exactly a known run. The rest are one run.

    A run of this build stays with the rest if they only add tests to it.
    """
    rest, runs = list(map(_read_named_file, paths)), []
    earliest = min((stamp.time for file in rest for stamp in file.times), default=None)
    for run in sorted(known(earliest) if earliest else (), key=lambda each: each.started_at):
        within = [file for file in rest if _is_within(file, run)]
        if not within or len(within) == len(rest) or _dated_id(within) != run.run:
            continue
        others = [file for file in rest if not _is_within(file, run)]
        if run.version != version or not _test_names(within).isdisjoint(_test_names(others)):
            runs.append(within)
            rest = others
    return [[file.path for file in files] for files in (*runs, rest)]


def parts_among(paths: Sequence[Path], are_one_task: bool) -> list[list[Path]]:
    """Reports of one task that share no test are shards, and not reruns of each other.

    As two runs, either could meet a requirement while the other's job never reported.
    """
    groups: list[list[_ReadFile]] = []
    for file in map(_read_named_file, paths):
        fitting = (group for group in groups if _is_another_part(file, group, are_one_task))
        if (group := next(fitting, None)) is None:
            groups.append(group := [])
        group.append(file)
    return [[file.path for file in group] for group in groups if len(group) > 1]


def _is_another_part(file: _ReadFile, group: Sequence[_ReadFile], are_one_task: bool) -> bool:
    tasks = {_task([each], is_folder=False) for each in (file, *group)}
    return (are_one_task or len(tasks) == 1) and _test_names([file]).isdisjoint(_test_names(group))


def _is_within(file: _ReadFile, run: KnownRun) -> bool:
    return bool(file.times) and all(run.started_at <= s.time <= run.ended_at for s in file.times)


def _dated_id(files: Sequence[_ReadFile]) -> str:
    by_text = {text: stamp for file in files for text, stamp in file.stamps.items()}
    names = {name for file in files for name in file.suite_names}
    return dated_run(filter(None, by_text.values()), sorted(names))


def _test_names(files: Sequence[_ReadFile]) -> set[str]:
    return {test.name for file in files for suite in file.suites for test in suite.tests}


def _read_named_file(path: Path) -> _ReadFile:
    try:
        return _read_file(path)
    except RefusedError as error:
        raise RefusedError(f"{path.name}: {error}") from None


def _read_files(paths: Sequence[Path]) -> Iterator[_ReadFile]:
    size = 0
    for path in paths:
        file = _read_named_file(path) if len(paths) > 1 else _read_file(path)
        size += sum(len(suite.tests) for suite in file.suites)
        require_within_limit(size)
        yield file


def _read_file(path: Path) -> _ReadFile:
    report = read_report(path)
    every, suites = list(report.root.walk()), tests_of(report)
    stamps = {text: read_stamp(text) for text in {suite.timestamp for suite in every} if text}
    stated = [*stamps.values()] or [read_stamp(report.started or "")]
    skips = sum(test.result != CaseResult.PASSED for suite in suites for test in suite.tests)
    return _ReadFile(
        path,
        report.tool,
        {suite.written_name for suite in every if suite.written_name and not suite.is_wrapper},
        suites,
        stamps,
        times=[stamp for stamp in stated if stamp and not stamp.is_placeholder],
        unlisted_skips=max(0, (report.root.skipped or 0) - skips),
        first_reading=report.first_reading,
    )


def _task(files: Sequence[_ReadFile], *, is_folder: bool) -> str:
    """Prefer a name that stays when a suite or a report is added or lost."""
    tools = {file.tool for file in files}
    tool = tools.pop() if len(tools) == 1 else None
    names = {without_time(name) for file in files for name in file.suite_names}
    if len(names) == 1 and (tool == "pytest" or not (tool or is_folder)):
        return names.pop()
    return tool or "tests"


def _require_one_run(files: Sequence[_ReadFile]) -> None:
    """Build tools leave old reports behind, which would pass for fresh results."""
    dated = sorted((max(file.times).time, file.path.name) for file in files if file.times)
    if dated and millis(dated[-1][0]) - millis(dated[0][0]) > DAY:
        (old_time, old), (new_time, new) = dated[0], dated[-1]
        raise RefusedError(
            f"its reports are not of one run: {old} is dated {old_time} and {new} {new_time}; "
            "remove the old reports, or import each run by itself"
        )


def _without_copies(files: Sequence[_ReadFile]) -> Iterator[list[SuiteTests]]:
    """Ant and others write a report that gathers the rest, and put it beside them."""
    if len(files) == 1:
        yield files[0].suites
        return
    seen: set[tuple[str, tuple[JunitCase, ...]]] = set()
    for file in files:
        keys = [(suite.timestamp, tuple(suite.tests)) for suite in file.suites]
        yield [suite for suite, key in zip(file.suites, keys, strict=True) if key not in seen]
        seen.update(keys)


def _run_ids(
    files: Sequence[_ReadFile], names: Sequence[str], items: Sequence[Item]
) -> tuple[str, str | None]:
    """Return the run's id, and the one that the first release gave it, which read no folder."""
    if len(files) == 1 and (stated := stated_run(files[0].path)):
        return stated, None
    by_text = {text: stamp for file in files for text, stamp in file.stamps.items()}
    stamps = list(filter(None, by_text.values()))
    if not all(stamp.is_placeholder for stamp in stamps):
        return _dated_id(files), None
    if len(files) > 1:
        return undated_run(items), None
    former = dated_run(stamps, names) if stamps else undated_run(files[0].first_reading.items())
    return undated_run(items), former


def _why_broken_off(tests: Sequence[JunitCase]) -> str | None:
    unrun = [test for test in tests if test.result == CaseResult.UNRUN]
    if losses := [test.loss for test in tests if test.loss]:
        return min(losses)
    if any(not test.name for test in unrun):
        return "it was stopped in the middle of a test"
    if unrun:
        return f"{len(unrun)} test(s) never ran, such as {min(test.name for test in unrun)}"
    return None


def _notes(files: Sequence[_ReadFile], items: Sequence[Item]) -> Iterator[str]:
    if rerun := sum(item.earlier_errors > 0 and item.outcome == "pass" for item in items):
        yield f"{rerun} test(s) passed only after being run again; each counts once."
    if skipped := sum(item.skipped for item in items):
        yield f"{skipped} skipped or expected-to-fail test(s) count as missing."
    if unlisted := sum(UNLISTED in item.id for item in items):
        yield f"{unlisted} test(s) are in a suite's counts but not listed, and count too."
    if unlisted_skips := sum(file.unlisted_skips for file in files):
        yield f"It states {unlisted_skips} more skipped test(s) than it lists; they do not count."
    if unread := [text for file in files for text, stamp in file.stamps.items() if not stamp]:
        yield f"The time {min(unread)!r:.60} is not one certain date, and was left out."


READER = LogReader(
    format="junit",
    title="JUnit XML",
    signs=FileSigns(starts=(b"<",)),
    read=read,
    run_files=is_report,
    runs_among=runs_among,
    parts_among=parts_among,
)
