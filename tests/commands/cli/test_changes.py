"""`kya diff`, `kya history` and tables, as an engineer meets them after a red gate."""

import csv
import json
import sqlite3
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from kya import commands
from kya.commands.support.starters import starter_manifest
from kya.ledger import Ledger
from kya.ledger.format.keys import SigningKey
from kya.ledger.machine.keyfiles import KeyFolder
from kya.projections.answers.changes.diff import diff_needs
from kya.projections.evidence.subjects import Subject
from tests.logs import hours_ago, inspect_log, junit_log
from tests.requirements import policy_of, requiring

GOOD, BROKEN = "C" * 20, "I" * 8 + "C" * 12
EIGHT = [f"item-{n:02}" for n in range(8)]
YEAR = 24 * 365


@pytest.fixture
def ran(kya):
    """Import a run of a version. Each is an hour after the last, and all are a year old."""
    kya("init")
    hours = count(YEAR, -1)

    def imported(version, scores, *flags, ids=(), **members):
        hour = next(hours)
        log = Path(inspect_log(f"{hour}.json", hours_ago(hour), scores, **members))
        text = log.read_text()
        for place, name in enumerate(ids):
            text = text.replace(f'"item-{place:02}"', json.dumps(name))
        log.write_text(text)
        kya("import", log, "--agent", "bot", "--agent-version", version, *flags)
        return log

    return imported


@pytest.fixture
def diff(kya):
    def tasks(*flags, code):
        return kya("diff", "bot@1", "bot@2", *flags, "--json", code=code).json["tasks"]

    return tasks


def policy(*requirements, key="assessor", **members):
    public = KeyFolder(Path(".kya/keys"), lambda: None).public_keys()[key]
    Path("policy.json").write_text(
        json.dumps(policy_of({public: "self"}, *requirements, **members))
    )
    return "--policy", "policy.json"


def test_broken_items_are_named_however_long_ago_they_ran(kya, ran, diff):
    ran("1", GOOD)
    ran("2", BROKEN)
    for flags in ((), policy(requiring())):
        (task,) = diff(*flags, code=2)
        assert (task["task"], task["scorer"], task["verdict"]) == ("refunds", "match", "worse")
        assert (task["regressed"], task["fixed"], task["rate"]["change"]) == (EIGHT, [], -0.4)
    said = kya("diff", "bot@1", "bot@2", code=2).out
    assert "bot@2 is worse at refunds (match)" in said and all(name in said for name in EIGHT)
    assert "granted their key: assessor" in said
    (back,) = kya("diff", "bot@2", "bot@1", "--json").json["tasks"]
    assert (back["verdict"], back["fixed"]) == ("better", EIGHT)


def test_each_kind_of_change_is_told_apart(ran, diff):
    for version, scores in (("1", "CICIC"), ("1", "CIIIC"), ("2", "ICCIC"), ("2", "ICIIC")):
        ran(version, scores, ids=["broke", "mended", "flaps", "never", f"only-{version}"])
    (task,) = diff(code=0)
    kinds = ("regressed", "fixed", "flaky", "failing", "removed", "added")
    names = ("broke", "mended", "flaps", "never", "only-1", "only-2")
    assert [task[kind] for kind in kinds] == [[name] for name in names]
    assert (task["verdict"], task["shared"]) == ("unclear", 4)


def test_unclear_says_what_it_could_not_have_seen(kya, ran):
    ran("1", GOOD)
    ran("2", "II" + GOOD[2:], asking="other")
    said = kya("diff", "bot@1", "bot@2").out
    assert "no clear change, though 2 items regressed." in said
    assert "only if 4 more items had failed" in said and "The questions changed" in said


def test_an_outage_regresses_nothing_and_is_no_usable_run(ran, diff):
    ran("1", GOOD)
    ran("2", [None] * 19 + ["C"])
    (task,) = diff(code=2)
    assert (task["regressed"], task["lacks"], task["verdict"]) == ([], "mostly-unscored", "unclear")
    ran("2", [None, *GOOD[1:]])
    (task,) = diff(code=0)
    assert (task["regressed"], task["unscored"], task["lacks"]) == ([], ["item-00"], None)


def test_a_task_that_is_dropped_or_broken_off_is_lacking(ran, diff):
    ran("1", GOOD)
    ran("1", GOOD, task="safety")
    ran("2", "C" * 15, planned=20)
    ran("2", GOOD, task="tone")
    found = {task["task"]: task["lacks"] for task in diff(code=2)}
    assert found == {"refunds": "no-usable-run", "safety": "no-run", "tone": None}


def test_stopping_a_bad_run_hides_nothing(ran, diff):
    for _ in range(3):
        ran("1", GOOD)
    ran("2", "I" * 10, planned=20)
    ran("2", GOOD)
    assert diff(code=2)[0]["verdict"] == "worse"


def test_a_run_imported_twice_and_results_that_a_retry_copied_count_once(kya, ran, diff):
    log = ran("1", GOOD)
    kya("import", log, "--agent", "bot", "--agent-version", "1", "--pass-rate", "0.5")
    stopped = json.loads(ran("2", "III", "--pass-rate", "1", planned=20).read_text())
    retry = json.loads(Path(inspect_log("retry.json", hours_ago(1), GOOD)).read_text())
    retry["samples"][:3] = stopped["samples"]
    Path("retry.json").write_text(json.dumps(retry))
    kya("import", "retry.json", "--agent", "bot", "--agent-version", "2")
    (task,) = diff(code=0)
    assert [(task[side]["passed"], task[side]["counted"]) for side in ("old", "new")] == [
        (20, 20),
        (17, 20),
    ]


def test_only_keys_that_count_are_heard(kya, ran, diff):
    ran("1", GOOD)
    ran("2", GOOD)
    kya("key", "new", "colleague")
    ran("2", "I" * 20, "--key", "colleague")
    assert diff(code=2)[0]["verdict"] == "worse"
    trusting = kya("diff", "bot@1", "bot@2", *policy(requiring()), "--json").json
    assert (trusting["tasks"][0]["new"]["runs"], trusting["setAside"] > 0) == (1, True)
    refused = kya("diff", "bot@1", "bot@2", *policy(requiring(), key="colleague"), code=1)
    assert "bot@1 has no runs by a key that counts" in refused.err


def test_a_stranger_is_set_aside_without_a_policy(kya, ran):
    ran("1", GOOD)
    with Ledger(".kya") as ledger:
        commands.report_incident(ledger, "bot@1", "high", "Made up", key=SigningKey.generate())
        found = commands.history(ledger, "bot")
    assert (found.builds[0]["incidents"], found.json["setAside"]) == ([], 1)


@pytest.mark.parametrize(
    ("names", "says"),
    [(("bot@1", "bot@9"), "unknown subject"), (("bot@1", "bot"), "both names mean the build")],
)
def test_nothing_to_compare_is_no_pass(kya, ran, names, says):
    ran("1", GOOD)
    assert says in kya("diff", *names, code=1).err


def test_a_diff_reads_only_its_two_builds_and_holds_at_its_head(kya, ran):
    for version in "123":
        ran(version, GOOD)
    head = kya("head").out.strip()
    before = kya("diff", "bot@1", "bot@2", "--head", head, "--json").out
    with Ledger(".kya") as ledger:
        names = (Subject(agent="bot", version=version) for version in "12")
        kinds = [name.partition(":")[0] for name in ledger.view(diff_needs(*names, None)).streams]
    assert (kinds.count("campaign"), kinds.count("subject")) == (2, 2)
    ran("2", "I" * 20)
    assert kya("diff", "bot@1", "bot@2", "--head", head, "--json").out == before
    with Ledger(".kya") as ledger:
        assert commands.diff(ledger, "bot@1", "bot@2").regression


def test_scores_are_compared_without_a_threshold_and_graded_by_the_policys(kya, ran, diff):
    ran("1", [0.9] * 20)
    ran("2", [0.6] * 10 + [0.9] * 10)
    (task,) = diff(code=2)
    assert (task["basis"], task["rate"]["change"], len(task["regressed"])) == ("scores", -0.15, 10)
    assert "This scorer has no threshold" in kya("diff", "bot@1", "bot@2", code=2).out
    assert "mean 0.75" in kya("history", "bot").out
    assert diff(*policy(requiring(passScore="1/2")), code=0)[0]["regressed"] == []
    assert diff(*policy(requiring(passScore="7/10")), code=2)[0]["rate"]["change"] == -0.5


def test_skipping_most_tests_is_no_way_to_pass(kya, ran, diff):
    skipped = [f"test_{n}" for n in range(1, 9)]
    for version, log in enumerate([{"passed": 9}, {"passed": 1, "skipped": skipped}], 1):
        path = junit_log(f"{version}.xml", hours_ago(9 - version), **log)
        kya("import", path, "--agent", "bot", "--agent-version", version)
    (task,) = diff(code=2)
    assert (task["lacks"], len(task["unscored"])) == ("mostly-unscored", 8)


def test_markdown_keeps_names_as_text_and_reaches_the_step_summary(kya, ran, monkeypatch):
    github = pytest.importorskip("cmarkgfm", reason="needs cmarkgfm")
    names = ["a|b", "<img src=x>", "[x](https://example.org)", "**b**"]
    ran("1", GOOD, ids=names)
    ran("2", BROKEN, ids=names)
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")
    printed = kya("diff", "bot@1", "bot@2", "--markdown", code=2).out
    assert Path("summary.md").read_text() == printed
    assert "| new minus old |" in printed
    page = github.github_flavored_markdown_to_html(printed)
    assert all(f"<td>{name}</td>" in page for name in ("a|b", "&lt;img src=x&gt;", "**b**"))
    assert "<a " not in page


def test_history_goes_by_when_builds_ran_and_finds_where_an_item_broke(kya, ran):
    for version, scores in (("b", "CC"), ("b", "IC"), ("b", "CC"), ("a", "IC"), ("c", "IC")):
        ran(version, scores)
    report = "--subject", "bot@a", "--severity", "low", "--details", "Slow"
    kya("incident", "report", *report)
    builds = kya("history", "bot", *policy(requiring()), "--json").json["builds"]
    rows = [(each["build"], each["tasks"][0]["passed"], len(each["incidents"])) for each in builds]
    assert rows == [("bot@b", 5, 0), ("bot@a", 1, 1), ("bot@c", 1, 0)]
    assert builds[0]["tasks"][0]["passRate"] == "17/20"
    assert "1 open incident" in kya("history", "bot").out
    (item,) = kya("history", "bot", "--item", "item-00", "--json").json["items"]
    assert item["builds"][0]["passK"] == [0.666667, 0.333333, 0]
    assert "not passed in bot@a or any later" in kya("history", "bot", "--item", "item-00").out
    assert "did you mean item-01?" in kya("history", "bot", "--item", "itm-01", code=1).err


HARD_IDS = ["=1+1", "@SUM(A1)", "-2", "+x", "1e5", "007", "1.10", "MAR1", "TRUE", "'quoted", "3-4"]
PLAIN_IDS = ["12", 'a,"b"', "größe", "4f2c1"]


def test_sqlite_tables_agree_with_each_other_and_keep_ids_as_text(kya, ran):
    log = ran("1", BROKEN, ids=HARD_IDS)
    kya("import", log, "--agent", "bot", "--agent-version", "1", "--pass-rate", "0.5")
    kya("incident", "report", "--subject", "bot@1", "--severity", "high", "--details", "Twice")
    for _ in range(2):
        result = kya("export", "--format", "sqlite", "--out", "t.db", "--json").json
    assert result["rows"] == {"builds": 1, "runs": 2, "items": 20, "incidents": 1}
    assert result["completeness"] == "not checked"
    with closing(sqlite3.connect("t.db")) as database:
        ask = lambda query: database.execute(query).fetchall()  # noqa: E731
        assert ask("select sum(passed) from items") == [(12,)]
        assert ask("select passed from runs where left_out is null") == [(12,)]
        assert {name for (name,) in ask("select item from items")} >= set(HARD_IDS)
        assert ask("select head, state from incidents") == [(kya("head").out.strip(), "open")]
        assert ask("pragma foreign_key_check") == []
        ask("create view mine as select 1")
    assert "already exists" in kya("export", "--format", "sqlite", "--out", "t.db", code=1).err


def test_csv_cells_stay_text_in_a_spreadsheet(kya, ran):
    ran("1", GOOD[:15], ids=HARD_IDS + PLAIN_IDS)
    for _ in range(2):
        kya("export", "--format", "csv", "--out", "tables")
    with Path("tables/items.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = {row["item"] for row in csv.DictReader(file)}
    assert cells == {*(f"'{name}" for name in HARD_IDS), *PLAIN_IDS}


def test_an_export_replaces_no_file_of_the_users(kya, ran):
    ran("1", GOOD)
    Path("mine").mkdir()
    Path("mine/items.csv").write_text("mine")
    kya("export", "--format", "csv", "--out", "mine", code=1)
    kya("export", "--format", "sqlite", "--out", "mine/items.csv", code=1)
    assert {each.name: each.read_text() for each in Path("mine").iterdir()} == {"items.csv": "mine"}


def test_a_build_that_was_shipped_under_two_versions_can_be_compared(kya, ran):
    ran("1", GOOD)
    for hour, version in enumerate("23"):
        manifest = starter_manifest("bot", hours_ago(9), version=version, model="mockllm/model")
        manifest["system"]["artifactDigest"] = "a" * 64
        Path("manifest.json").write_text(json.dumps(manifest))
        log = inspect_log("log.json", hours_ago(3 - hour), GOOD)
        kya("import", log, "--manifest", "manifest.json")
    [task] = kya("diff", "bot@1", "bot@2", "--json").json["tasks"]
    assert (task["old"]["counted"], task["new"]["counted"]) == (len(GOOD), len(GOOD))
