import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.commands.operations.runs.harness import check, outcomes, payloads, rereadings, standing
from tests.logs import hours_ago

BUILD = "--agent", "bot", "--agent-version", "1"
NOW = "$(date -u +%Y-%m-%dT%H:%M:%SZ)"


def writes(path, *, failing=0, stamp=NOW, names="ab"):
    cases = (
        f"<testcase name='{n}'>{'<failure/>' * (i < failing)}</testcase>"
        for i, n in enumerate(names)
    )
    dated = f"timestamp='{stamp}'" if stamp else ""
    return f"echo \"<testsuite name='unit' {dated}>{''.join(cases)}</testsuite>\" > {path}"


@pytest.fixture
def shell(kya):
    kya("init")

    def command(script, *flags, log="r.xml", code=0):
        named = ["--log", log] if log else []
        return kya("run", *BUILD, *named, *flags, "--", "sh", "-c", script, code=code)

    return command


@pytest.mark.parametrize("stamp", [NOW, "$(date +%Y-%m-%dT%H:%M:%S)", ""])
def test_any_tools_log_is_planned_and_its_import_changes_nothing(kya, shell, stamp):
    assert "recorded unit: 2 passed" in shell(writes("r.xml", stamp=stamp)).err
    assert not Path(".kya/agents").exists()
    assert kya("import", "r.xml", *BUILD, "--json").json["status"] == "repeated"
    assert standing(kya, "unit", code=0) == ("met", 2, 2, 1)
    assert rereadings(kya) == ["replayed"]


def test_a_json_policy_that_asks_for_plans_accepts_it(kya, shell):
    shell(writes("r.xml"))
    imported = kya("import", "r.xml", *BUILD, "--json").json
    kya("policy", "set", imported["files"]["policy"], "--require-planned-runs")
    asked = "--policy", imported["files"]["policy"], "--head", imported["head"]
    assert "planned in advance" in kya("check", "--subject", "bot@1", *asked).out


def test_two_undated_runs_with_the_same_results_are_two_runs(kya, shell):
    shell(writes("r.xml", stamp=""))
    shell("rm r.xml; " + writes("r.xml", stamp=""))
    assert "all 2 runs were planned in advance" in check(kya, "unit", code=0).out
    assert "unplanned" not in kya("replay", kya("head", "--json").json["head"]).out
    assert rereadings(kya) == ["replayed"] * 2


def test_a_table_takes_its_columns(kya, shell):
    columns = "--column=id=case", "--column=pass=good", "--task=quiz"
    shell("printf 'case,good\\na,yes\\nb,no\\n' > r.csv", *columns, log="r.csv")
    assert standing(kya, "quiz", code=2) == ("unmet", 1, 2, 1)
    assert rereadings(kya) == ["replayed"]


def test_the_exit_code_passes_through_and_the_results_count(kya, shell):
    shell(writes("r.xml", failing=1) + "; exit 5", code=5)
    assert standing(kya, "unit", code=2) == ("unmet", 1, 2, 1)


@pytest.mark.parametrize(
    ("script", "log", "code", "cause"),
    [
        ("true", "r.xml", 1, "wrote no log"),
        ("exit 3", "absent.xml", 3, "wrote no log"),
        ("cp r.xml copy.xml", "copy.xml", 1, "recorded before"),
        ("echo '<testsuite' > r.xml", "r.xml", 1, "r.xml"),
        ("true", None, 1, "--log"),
        ("kill -9 $$", "r.xml", 137, "wrote no log"),
    ],
)
def test_lost_results_stop_the_gate_and_a_stale_log_is_not_taken(
    kya, shell, script, log, code, cause
):
    shell(writes("r.xml"))
    assert cause in shell(script, log=log, code=code).err
    assert standing(kya, "unit", code=2) == ("met", 2, 2, 1, "adverse-history")


def test_an_old_log_that_the_command_copies_is_not_planned(kya, shell):
    shell(writes("r.xml", stamp=(datetime.now(UTC) - timedelta(hours=1)).isoformat()))
    assert outcomes() == ["PP"]
    assert standing(kya, "unit", code=2)[0] == "absent"


def test_only_a_folders_fresh_reports_are_taken(kya, shell):
    Path("out").mkdir()
    Path("out/old.xml").write_text("<testsuite><testcase name='gone'/></testsuite>")
    shell(f"{writes('out/1.xml')}; {writes('out/2.xml', names='c')}", "--task=unit", log="out")
    assert standing(kya, "unit", code=0) == ("met", 3, 3, 1)


def test_a_report_from_a_command_that_was_killed_is_not_whole(kya, shell):
    shell(writes("r.xml") + "; kill $$", code=143)
    assert outcomes() == ["PP"]
    assert standing(kya, "unit", code=2) == ("absent", 0, 0, 0)


@pytest.mark.parametrize("flags", [["--ledger=absent"], ["--agent=no spaces"], ["--task= "]])
def test_it_does_not_start_without_its_plan(kya, flags):
    kya("init")
    named = [] if "agent" in flags[0] else ["--agent=bot"]
    kya("run", *named, *flags, "--", "touch", "ran", code=1)
    assert not Path("ran").exists()


def test_a_mistyped_program_plans_nothing(kya):
    kya("init")
    assert "nothing was planned" in kya("run", *BUILD, "--", "pytset", code=1).err
    assert payloads("plan") == []


def test_the_commands_own_flags_are_its_own(kya, shell):
    words = "sh", "-c", f'echo "$@" > words; {writes("r.xml")}', "sh", "--agent", "x", "--help"
    kya("run", *BUILD, "--log=r.xml", "--", *words)
    assert Path("words").read_text() == "--agent x --help\n"


@pytest.mark.parametrize("is_announced", [True, False])
def test_every_account_of_a_run_says_whether_it_was_announced(kya, shell, is_announced):
    shell(writes("r.xml", stamp=NOW if is_announced else hours_ago(50)))
    campaign = kya("campaign", "list", "--json").json["campaigns"][-1]["campaign"]
    kya("export", "--campaign", campaign, "--out", "slice.jsonl")
    for ledger in (".kya", "slice.jsonl"):
        summary = kya("campaign", "summary", campaign, "--ledger", ledger).out.replace("-", " ")
        assert ("after the fact" not in summary) == is_announced
        score = kya("score", "build", "--campaign", campaign, "--ledger", ledger, "--json").json
        assert score["attempts"]["afterTheFact"] == (not is_announced)


def test_a_replay_shows_an_announced_run_once_and_a_lost_one_too(kya, shell):
    def report():
        return kya("replay", kya("head", "--json").json["head"]).out

    shell(writes("r.xml"))
    assert "2 of 2 passed" in report()
    assert not any(words in report() for words in ("kya run sh", "not reliable", "Look first"))
    shell("true", code=1)
    assert re.search(r"kya run sh \S+ +abandoned", report())
