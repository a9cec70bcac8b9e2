"""What the verifier lists once a bundle has passed."""

from pathlib import Path

import pytest

from tests.commands.verifier.support import PAGE, needs_node, node, verify
from tests.ledger.support import ROOT
from tests.logs import hours_ago, inspect_log

pytestmark = needs_node


@pytest.fixture(autouse=True)
def ledger(kya):
    kya("init")
    for hours, (version, scores) in enumerate([("2", "CII"), ("1", "CCC"), ("1", "CCI")], 1):
        log = inspect_log("run.json", hours_ago(hours), scores)
        kya("import", log, "--agent", "bot", "--agent-version", version)
    for name in ("open", "closed"):
        report = "--id", name, "--severity", "low", "--details", "Slow"
        kya("incident", "report", "--subject", "bot@2", *report)
    kya("key", "new", "auditor")
    resolution = "--subject", "bot@2", "--details", "Mended", "--key", "auditor"
    kya("incident", "resolve", "closed", *resolution)


def test_builds_runs_and_incidents_are_listed_and_called_no_verdict(kya):
    kya("export", "--out", "all.jsonl")
    Path("head.txt").write_text(kya("head", "--json").out)
    said = node(PAGE, "head.txt", "all.jsonl").stdout
    assert said.startswith("Verified.") and "It is no verdict" in said
    assert "bot@1:\n  refunds (match), signed by assessor: 2 runs: 2 of 3 passed; 3 of 3" in said
    assert "Open incidents:\n  bot@2: open, low" in said
    assert "closed, low" in said.partition("Resolved, if your policy")[2]


def test_an_announcement_is_listed_only_if_it_went_wrong(kya):
    inspect_log("staged.json", hours_ago(0), "CCI")
    announced = "run", "--agent", "bot", "--agent-version", "3", "--log", "log.json", "--"
    kya(*announced, "cp", "staged.json", "log.json")
    kya(*announced, "false", code=1)
    kya("export", "--out", "all.jsonl")
    builds = {each["build"]: each["runs"] for each in verify("all.jsonl")["builds"]}
    found = sorted((run["status"], run["results"]) for run in builds["bot@3"])
    assert found == [("abandoned", 0), ("completed", 3)]


def test_a_slice_shows_no_counts_that_it_lacks(kya):
    kya("init", "aged", "--now", "2025-01-01T00:00:00Z")
    months = {"2025-01": "CCC", "2026-06": "CCI", "2026-07": "CII"}
    for version, (month, scores) in enumerate(months.items()):
        log = inspect_log("run.json", f"{month}-02T00:00:00.000Z", scores)
        then = "--ledger", "aged", "--now", f"{month}-03T00:00:00Z"
        kya("import", log, "--agent", "bot", "--agent-version", version, *then)
    kya("export", "--ledger", "aged", "--subject", "bot@2", "--out", "slice.jsonl")
    builds = {each["build"]: each["runs"] for each in verify("slice.jsonl")["builds"]}
    assert [(run["passed"], run["results"]) for run in builds["bot@2"]] == [(1, 3)]
    assert [run["results"] for run in builds["bot@1"]] == [3]
    assert [run["results"] for run in builds["bot@0"]] == [None]


def test_results_that_the_first_release_listed_are_counted_too():
    builds = verify(ROOT / "vectors/format-1/bundle.jsonl")["builds"]
    runs = [run for each in builds for run in each["runs"]]
    assert any(run["passed"] for run in runs) and all(run["results"] is not None for run in runs)


def test_a_bundle_that_fails_lists_nothing(kya):
    kya("export", "--out", "all.jsonl")
    Path("all.jsonl").write_text(Path("all.jsonl").read_text().replace('"fail"', '"pass"', 1))
    done = node(PAGE, "all.jsonl")
    assert (done.returncode, "bot@" in done.stdout) == (3, False)
