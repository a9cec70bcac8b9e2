"""Report a pytest session, with the ids and outcomes that its JUnit file would have."""

import os
from collections.abc import Iterable
from pathlib import Path

import pytest
from _pytest.junitxml import bin_xml_escape, mangle_test_address
from _pytest.terminal import TerminalReporter

from . import NESTED_VARIABLE
from .keeper_link import KeeperLink, NotRecordedError
from .messages import TestOutcome

_RUN = "pytest"
_ONLY_LOOKING = ("collectonly", "setuponly", "setupplan")


class SessionReporter:
    """Under xdist it is in the controller only, which hears every worker's reports."""

    def __init__(self, config: pytest.Config) -> None:
        self._config, self._link = config, KeeperLink()
        self._uncollected: dict[str, TestOutcome] = {}
        self._deselected, self._has_begun = 0, False
        self._broke_off: str | None = None
        self._lines: list[str] = []
        os.environ[NESTED_VARIABLE] = "1"
        config.add_cleanup(self._close)

    def pytest_deselected(self, items: list[pytest.Item]) -> None:
        self._deselected += len(items)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        """A file that fails to load, or skips itself, is one item."""
        if report.failed:
            self._broke_off = "collecting the tests failed"
        if not report.passed and not self._has_begun:
            self._uncollected[self._id(report.nodeid)] = "error" if report.failed else "skipped"

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> None:
        if not self._config.pluginmanager.has_plugin("dsession"):
            self._begin(item.nodeid for item in session.items)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        self._begin(ids)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self._has_begun:
            self._tell(self._id(report.nodeid), _outcome(report), report.duration * 1000)

    def pytest_internalerror(self) -> None:
        self._broke_off = "pytest stopped with an internal error"

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if not self._has_begun:
            return
        try:
            self._lines += self._link.ask(
                {"kind": "ends", "run": _RUN, "log": self._report(), "broke_off": self._broke_off}
            )
        except NotRecordedError as error:
            self._lines.append(f"kya: the results were not recorded: {error}")
            session.exitstatus = session.exitstatus or pytest.ExitCode.INTERNAL_ERROR

    @pytest.hookimpl(trylast=True)
    def pytest_unconfigure(self) -> None:
        terminal = self._config.pluginmanager.get_plugin("terminalreporter")
        for line in self._lines if isinstance(terminal, TerminalReporter) else ():
            terminal.write_line(line)  # type: ignore[union-attr]

    def _begin(self, nodeids: Iterable[str]) -> None:
        config = self._config
        if self._has_begun or any(config.getoption(name, False) for name in _ONLY_LOOKING):
            return
        if not (ids := list(dict.fromkeys([*map(self._id, nodeids), *self._uncollected]))):
            return
        has_junit = config.pluginmanager.has_plugin("junitxml")
        try:
            self._lines += self._link.ask(
                {
                    "kind": "tests-begin",
                    "run": _RUN,
                    "suite": config.getini("junit_suite_name") if has_junit else "pytest",
                    "ids": ids,
                    "deselected": self._deselected,
                }
            )
        except NotRecordedError as error:
            reason = f"kya: no test ran, since the plan was not committed: {error}"
            pytest.exit(reason, returncode=pytest.ExitCode.INTERNAL_ERROR)
        self._has_begun = True
        for name, outcome in self._uncollected.items():
            self._tell(name, outcome, 0)

    def _tell(self, name: str, outcome: TestOutcome | None, took: float) -> None:
        self._link.tell(
            {"kind": "test", "run": _RUN, "id": name, "outcome": outcome, "milliseconds": took}
        )

    def _id(self, nodeid: str) -> str:
        *classes, name = mangle_test_address(nodeid)
        prefix = self._config.getoption("junitprefix", None)
        classname = ".".join([prefix, *classes] if prefix else classes)
        return "::".join(filter(None, (classname, bin_xml_escape(name))))

    def _report(self) -> str | None:
        if not (given := self._config.getoption("xmlpath", None)):
            return None
        path = Path(os.path.expandvars(given)).expanduser()
        return str(self._config.invocation_params.dir / path)

    def _close(self) -> None:
        os.environ.pop(NESTED_VARIABLE, None)
        self._link.close()


def _outcome(report: pytest.TestReport) -> TestOutcome | None:
    if report.passed:
        return "pass" if report.when == "call" else None
    if report.failed and report.when != "call":
        return "error"
    if report.failed:
        return "skipped" if hasattr(report, "wasxfail") else "fail"
    return "skipped" if report.skipped else "rerun"
