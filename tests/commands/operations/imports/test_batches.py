"""Several logs in one import, and a folder that fills up night after night."""

import shutil
from pathlib import Path

import pytest

from kya.commands import import_log
from kya.ledger import Ledger, RefusedError
from tests.commands.operations.imports.made_logs import BEFORE, NOW, inspect, junit
from tests.samples import AFTER_THE_LOGS


@pytest.fixture
def nightly(kya):
    kya("init", *BEFORE)
    Path("logs").mkdir()

    def run(version, *words, code=0):
        named = "--agent", "bot", "--agent-version", version
        return kya("import", *(words or ["logs"]), *named, *NOW, "--json", code=code).json

    return run


def logged(name, **how):
    return shutil.move(inspect(name, **how), "logs")


def statuses(result):
    return {Path(log["path"]).stem: log["status"] for log in result["logs"]}


def test_an_eval_set_and_a_report_are_one_commit(kya, nightly):
    logged("z-broken", series="s", until=1, hour=15)
    logged("a-retry", series="s")
    Path("logs/eval-set.json").write_text('{"eval_set_id": "x", "tasks": []}')
    Path("logs/viewer.zip").write_bytes(b"PK\3\4")
    result = nightly("1", "logs", junit("junit.xml", {"a": "pass", "b": "fail"}))
    assert statuses(result) == {"junit": "imported", "z-broken": "imported", "a-retry": "retried"}
    assert result["counts"]["planned"] == sum(log["counts"]["planned"] for log in result["logs"])
    assert (result["counts"]["fail"], "campaign" in result) == (1, False)
    assert [Path(name).name for name in result["otherFiles"]] == ["eval-set.json", "viewer.zip"]
    with Ledger(".kya") as ledger:
        assert [event.type for event in ledger.history(ledger.view())].count(
            "kya-ledger.seal/v1"
        ) == 2
    kya("audit")
    assert nightly("1", "logs", "junit.xml")["head"] == result["head"]


def test_a_refusal_of_the_last_log_leaves_nothing(kya, nightly):
    late = junit("junit.xml", {"a": "pass"}, hour=17)
    head, originals = nightly("1", late)["head"], set(Path(".kya/originals").iterdir())
    logged("fresh")
    assert "junit.xml" in nightly("2", "logs", late, code=1)["error"]["message"]
    assert (kya("head").out.strip(), set(Path(".kya/originals").iterdir())) == (head, originals)


def test_one_log_twice_is_one_run(nightly):
    shutil.copy(logged("run"), "logs/same.json")
    assert statuses(nightly("1", "logs", "logs/run.json")) == {
        "run": "imported",
        "same": "repeated",
    }


def test_earlier_builds_logs_are_passed_over_aloud(kya, nightly):
    logged("monday", hour=14)
    first = nightly("1")
    logged("forgotten", hour=12)
    logged("copies-monday", series="monday", hour=15)
    logged("tuesday")
    result = nightly("2")
    assert (statuses(result), result["counts"]) == ({"tuesday": "imported"}, first["counts"])
    reasons = {Path(each["path"]).stem: each["reason"] for each in result["passedOver"]}
    assert "bot@1" in reasons["monday"]
    assert "copies results" in reasons["copies-monday"]
    assert "name the file" in reasons["forgotten"]
    said = kya("import", "logs", "--agent", "bot", "--agent-version", "2", *NOW).out
    assert "Passed over 3 log(s)" in said
    assert "no log is of this build" in nightly("3", code=1)["error"]["message"]
    assert nightly("2", "logs/forgotten.json")["status"] == "imported"


@pytest.mark.parametrize("version", ["1", "2"])
def test_an_earlier_nights_reports_do_not_join_tonights(nightly, version):
    junit("logs/monday/a.xml", {"a": "fail"}, "first")
    junit("logs/monday/b.xml", {"b": "pass"}, "second")
    nightly("1")
    junit("logs/tuesday/a.xml", {"a": "pass"}, "first", hour=13)
    [new] = [log for log in nightly(version)["logs"] if log["status"] == "imported"]
    assert (new["counts"]["planned"], new["counts"]["fail"]) == (1, 0)


def test_reports_that_only_add_tests_stay_one_run(nightly):
    junit("logs/a.xml", {"a": "fail"}, "first")
    nightly("1")
    junit("logs/b.xml", {"b": "pass"}, "second", hour=13)
    assert nightly("1")["counts"]["planned"] == 2


def test_nights_leave_no_more_starter_files(nightly):
    files = []
    for night in (13, 14, 15):
        logged(f"night-{night}", hour=night)
        nightly(str(night), "logs", junit("junit.xml", {"a": "pass"}, hour=night))
        files.append(sorted(Path(".kya/agents/bot").glob("*.json")))
    assert files[0] == files[2] != []


def test_an_option_is_for_the_logs_that_take_it(nightly):
    logged("run")
    both = "logs", junit("junit.xml", {"a": "pass"})
    assert "--task would" in nightly("1", *both, "--task", "x", code=1)["error"]["message"]
    assert "no log has" in nightly("1", *both, "--scorer", "x", code=1)["error"]["message"]
    assert len(nightly("1", *both, "--scorer", "match", "--pass-score", "1")["logs"]) == 2


def test_the_next_step_is_to_draft_a_policy_and_then_to_check(kya, nightly):
    def next_step():
        words = "import", "logs", "--agent", "bot", "--agent-version", "1", *NOW
        return kya(*words).out.splitlines()[-1]

    logged("run")
    assert next_step() == "Next: kya policy draft --agent bot --pass-rate 0.85 --out kya.toml"
    Path("kya.toml").touch()
    Path("gate.pin").touch()
    assert next_step() == "Next: kya check --subject bot@1 --policy kya.toml --pin gate.pin"


def test_the_api_takes_several_paths(nightly):
    paths = [logged("run"), junit("junit.xml", {"a": "pass"})]
    with Ledger(".kya", clock=lambda: AFTER_THE_LOGS) as ledger:
        result = import_log(ledger, paths, agent="bot", agent_version="1")
    assert (result.build, len(result.logs)) == ("bot@1", 2)
    assert result.counts == nightly("1", *paths)["counts"]
    with pytest.raises(RefusedError, match="2 logs"):
        _ = result.campaign
