"""One build, one verdict: no harness, setting, name or colleague's key sheds bad news."""

import json
import shlex
from pathlib import Path

import pytest

from kya import commands
from kya.ledger import Ledger
from kya.ledger.format.times import DAY, later, system_clock
from tests.logs import hours_ago, inspect_log, junit_log

POLICY = ".kya/agents/bot/policy.json"


@pytest.fixture(autouse=True)
def ledger(kya):
    kya("init")
    kya("pin", "--out", "gate.pin")


@pytest.fixture
def record(kya):
    def imported(log, version="1", *flags):
        build = ("--agent-version", version) if version else ()
        return kya("import", log, "--agent", "bot", *build, *flags, "--json").json

    return imported


@pytest.fixture
def ask(kya):
    """Return the JSON of `currency`, having seen that the gate and the exit codes agree."""

    def asked(subject="bot@1", *flags):
        question = "--subject", subject, "--policy", POLICY, "--pin", "gate.pin", *flags, "--json"
        ran = kya("currency", *question, code=None)
        assert ran.code == (0 if ran.json["reliable"] else 2)
        if subject != "bot":
            assert kya("check", *question, code=ran.code).json["triggers"] == ran.json["triggers"]
        return ran.json

    return asked


@pytest.fixture
def said(kya):
    return lambda subject="bot@1": (
        kya("currency", "--subject", subject, "--policy", POLICY, code=None).out
    )


def fired(verdict):
    return [trigger["id"] for trigger in verdict["triggers"]]


def passing(hours=1, **members):
    return inspect_log(f"pass-{hours}.json", hours_ago(hours), **members)


def failing(hours=2, **members):
    return inspect_log(f"fail-{hours}.json", hours_ago(hours), "III", **members)


@pytest.mark.parametrize("version", ["1", None])
def test_a_failing_test_suite_stops_a_build_whose_evals_pass(record, ask, version):
    subject = record(passing(), version)["subject"]
    assert ask(subject)["reliable"]
    record(junit_log("junit.xml", hours_ago(2), failed=1), version)
    for name in (subject, "bot", *["bot@1"] * bool(version)):
        assert fired(ask(name)) == ["adverse-history"]


@pytest.mark.parametrize(
    "otherwise",
    [
        {"packages": {"inspect_ai": "0.3.100"}},
        {"model_generate_config": {"max_connections": 2}},
        {"model_generate_config": {"temperature": 0.2}},
        {"model": "mockllm/other"},
    ],
)
def test_no_setting_sheds_a_failure_of_the_same_version(record, ask, otherwise):
    record(failing(**otherwise))
    record(passing())
    assert fired(ask()) == ["adverse-history"]


def test_without_a_version_another_model_is_another_build(record, ask):
    record(failing(model="mockllm/other"), None)
    record(passing(), None)
    verdict = ask("bot")
    assert (verdict["reliable"], verdict["otherBuildsFellShort"]) == (True, 1)


def test_the_manifest_of_another_harness_names_the_same_build(record, ask):
    record(passing())
    tests = record(junit_log("junit.xml", hours_ago(0.5)))
    verdict = ask(tests["files"]["manifest"])
    assert verdict["reliable"] and tests["subject"] in verdict["buildSubjects"]


def test_an_earlier_manifest_does_not_dodge_the_builds_newest_run(kya, record, ask):
    earlier = record(passing(3))["subject"]
    record(failing(packages={"inspect_ai": "0.4.0"}))
    kya("policy", "set", POLICY, "--max-adverse-runs", "1")
    assert fired(ask(earlier)) == ["newer-evidence"]
    assert not ask()["reliable"]


def test_a_name_does_not_dodge_a_newer_run_of_an_equal_system(kya, record, ask):
    manifest = json.loads(Path(record(passing(9))["files"]["manifest"]).read_text())
    manifest["agent"]["version"] = "2"
    Path("copy.json").write_text(json.dumps(manifest))
    record(failing(), "2", "--manifest", "copy.json")
    kya("policy", "set", POLICY, "--max-adverse-runs", "1")
    assert fired(ask("bot@1")) == ["newer-evidence"]


def test_revoking_one_manifest_revokes_its_build(kya, record, ask):
    record(passing(3))
    kya("policy", "revoke", POLICY, "--subject", "bot@1")
    record(passing(packages={"inspect_ai": "0.4.0"}))
    assert fired(ask()) == ["subject-revoked"]


def test_a_name_means_the_build_that_ran_last_whatever_the_order_of_import(record, ask, said):
    record(failing(), "2")
    record(passing(7 * 24), "1")
    assert (ask("bot")["build"], ask("bot")["reliable"]) == ("bot@2", False)
    assert said("bot").startswith("bot@2: not reliable")
    older = ask("bot@1")
    assert (older["reliable"], older["newerBuild"]) == (True, "bot@2")
    assert older["otherBuildsFellShort"] == 1
    assert "newer build: bot@2" in said() and "other builds: 1 " in said()


def test_a_name_does_not_fall_back_when_the_newest_build_added_a_test(record, ask):
    record(junit_log("old.xml", hours_ago(9)), "1")
    record(junit_log("new.xml", hours_ago(1), passed=0, failed=4), "2")
    verdict = ask("bot")
    assert (verdict["build"], verdict["reliable"]) == ("bot@2", False)
    assert verdict["assessment"]["decision"] != "qualified"


def test_a_gate_refuses_a_name_that_trusted_keys_know_two_builds_by(kya, record, ask):
    manifest = json.loads(Path(record(passing(9))["files"]["manifest"]).read_text())
    for number in "12":
        manifest["system"]["artifactDigest"] = number * 64
        Path("own.json").write_text(json.dumps(manifest))
        record(passing(int(number) + 1), "1", "--manifest", "own.json")
    gate = "check", "--policy", POLICY, "--pin", "gate.pin", "--subject"
    assert "means 2 builds" in kya(*gate, "bot@1", code=1).err
    assert "bot@VERSION" in kya(*gate, "bot", code=1).err
    assert "is a variable unset" in kya(*gate, "bot@", code=1).err
    assert ask("own.json")["reliable"]


def test_a_file_cannot_stand_in_for_a_builds_name(record, ask):
    Path("bot@2").write_text(Path(record(passing())["files"]["manifest"]).read_text())
    record(failing(), "2")
    assert ask("bot@2")["build"] == "bot@2"


@pytest.mark.parametrize("way_out", ["trust", "revoke", "waive", "age"])
def test_a_colleagues_incident_stops_the_gate(kya, record, ask, said, way_out):
    record(passing())
    kya("key", "new", "oncall")
    report = "--subject", "bot", "--severity", "critical", "--details", "it leaked"
    filed = kya("incident", "report", *report, "--key", "oncall", "--json").json
    verdict = ask()
    assert (fired(verdict), verdict["setAside"]["incidents"]) == (["unvetted-signer"], 1)
    assert f"signed by oncall, the key {filed['key']}" in said()
    if way_out == "trust":
        kya("export", "--out", "sent.jsonl")
        kya("policy", "trust", POLICY, filed["key"], "--role", "self", "--ledger", "sent.jsonl")
        assert fired(ask()) == ["incident-open"]
    elif way_out == "age":
        assert "unvetted-signer" not in fired(ask("bot@1", "--now", later(hours_ago(0), 31 * DAY)))
    else:
        target = [filed["key"]] if way_out == "revoke" else [filed["record"], "--reason", "known"]
        kya("policy", way_out, POLICY, *target)
        assert ask()["reliable"] and "set aside: 1 incident(s)" in said()


def test_the_successor_of_a_retired_key_is_heard(kya, record, ask, said):
    for name in ("ci", "ci-2"):
        kya("key", "new", name)
    record(passing(3), "1", "--key", "ci")
    Path("mine.json").write_text(Path(POLICY).read_text())
    kya("key", "retire", "ci")
    record(failing(), "1", "--key", "ci-2")
    Path(POLICY).write_text(Path("mine.json").read_text())
    verdict = ask()
    assert (fired(verdict), verdict["setAside"]["runs"]) == (["unvetted-signer"], 1)
    assert [key["name"] for key in verdict["retiredKeys"]] == ["ci"]
    assert "retired key: the policy trusts ci" in said()


def test_an_unvetted_keys_pass_neither_helps_nor_harms(kya, record, ask):
    record(passing(3))
    kya("key", "new", "lab")
    record(passing(2), "1", "--key", "lab")
    record(passing(1), "2", "--key", "lab")
    assert ask()["reliable"] and ask("bot")["build"] == "bot@1"
    assert not ask("bot@2")["reliable"]


def test_lesser_incidents_are_shown_until_they_are_resolved(kya, record, ask, said):
    record(passing())
    about = "--subject", "bot", "--details", "slow"
    kya("incident", "report", *about, "--severity", "medium", "--id", "INC-2")
    assert ask()["reliable"] and "1 open, which do not block: INC-2 (medium)" in said()
    kya("key", "new", "reviewer")
    kya("policy", "trust", POLICY, "reviewer", "--role", "independent")
    kya("incident", "resolve", "INC-2", *about, "--key", "reviewer")
    assert ask()["lesserIncidents"] == []


def test_an_incident_counts_for_every_manifest_of_its_build(kya, record, ask):
    record(passing())
    tests = record(junit_log("junit.xml", hours_ago(2)))["subject"]
    record(passing(3), "0")
    kya("incident", "report", "--subject", tests, "--severity", "high", "--details", "x")
    assert (fired(ask()), fired(ask("bot@0"))) == (["incident-open"], ["related-incident"])


def test_a_pass_that_its_own_records_refute_stops_the_gate(kya, ask):
    like = "--agent", "bot", "--agent-version", "1", "--like", failing()
    campaign = kya("campaign", "plan", *like, "--json").json["campaign"]
    attempt = kya("campaign", "start", campaign).out.strip()
    result = "--result", "refunds:match=pass", "--original", failing()
    kya("campaign", "finish", campaign, attempt, *result)
    kya("replay", kya("head").out.strip(), code=2)
    assert fired(ask()) == ["record-conflict"]


def test_a_pass_by_an_edited_score_is_named(record, ask, said):
    edited = {"value": "C", "history": [{"value": "I"}, {"value": "C"}]}
    record(inspect_log("edited.json", hours_ago(1), ["C", edited]))
    assert ask()["editedPasses"] == {"count": 1, "items": ["item-01"]}
    assert "edited after the run: item-01" in said()


def test_the_answer_names_skipped_tests_and_whose_word_the_size_is(record, said):
    record(junit_log("junit.xml", hours_ago(1), skipped=["test_gpu"]))
    assert "test_gpu (skipped)" in said() and "the log's own word" in said()


def test_changed_checks_are_accepted_by_the_command_that_the_verdict_gives(kya, record, ask, said):
    record(passing(3))
    record(inspect_log("more.json", hours_ago(1), "CCCC"), "2")
    assert "has other items" in said("bot@2")
    [command] = [line.split("`")[1] for line in said("bot@2").splitlines() if "accept" in line]
    kya(*shlex.split(command)[1:])
    assert ask("bot@2")["reliable"]
    assert "nothing to accept" in kya(*shlex.split(command)[1:], code=1).err


def test_a_slice_for_a_build_gives_the_whole_ledgers_answer(kya, record, ask):
    record(passing())
    record(junit_log("junit.xml", hours_ago(2), failed=1))
    record(failing(5), "0")
    now = "--now", system_clock()
    kya("export", "--subject", "bot@1", "--pin", "gate.pin", "--out", "slice.jsonl")
    assert ask("bot@1", *now, "--ledger", "slice.jsonl") == ask("bot@1", *now)


def test_a_clock_that_was_years_ahead_once_is_recovered_from(kya, record, ask):
    record(passing(3))
    ahead = later(system_clock(), 1500 * DAY)
    with Ledger(".kya", clock=lambda: later(ahead, DAY)) as wrong:
        commands.report_incident(wrong, "bot", "high", "it leaked", incident_id="INC-1")
        commands.import_log(wrong, inspect_log("ahead.json", ahead), agent="bot", agent_version="1")
    kya("key", "new", "reviewer")
    kya("policy", "trust", POLICY, "reviewer", "--role", "independent")
    assert "incident-open" in fired(ask("bot"))
    about = "INC-1", "--subject", "bot", "--details", "fixed"
    assert "independent" in kya("incident", "resolve", *about, code=1).err
    kya("incident", "resolve", *about, "--key", "reviewer")
    assert ask("bot")["reliable"] and ask("bot@1")["reliable"]


def test_a_shard_that_never_reports_is_missed(kya):
    def shard(name, hours):
        text = Path(junit_log(name, hours_ago(hours))).read_text()
        Path(name).write_text(text.replace('classname="app"', f'classname="{name}"'))
        return name

    def gate(version, *logs, code):
        kya("import", *logs, "--agent", "bot", "--agent-version", version)
        if version == "1":
            kya("policy", "draft", "--agent", "bot", "--out", "kya.toml")
        asked = "--subject", f"bot@{version}", "--policy", "kya.toml", "--pin", "gate.pin"
        [found] = kya("check", *asked, "--json", code=code).json["requirements"]
        return found["task"], found["counted"], found["runs"]

    assert gate("1", shard("unit.xml", 9), shard("slow.xml", 8), code=0) == ("pytest", 6, 1)
    assert gate("2", shard("unit.xml", 7), code=2) == ("pytest", 0, 0)
    other = Path(shard("slow.xml", 5))
    other.write_text(other.read_text().replace('name="pytest"', 'name="Slow"'))
    assert gate("4", shard("unit.xml", 6), other, "--task", "pytest", code=0) == ("pytest", 6, 1)
    reruns = junit_log("first.xml", hours_ago(4), passed=6), junit_log("again.xml", hours_ago(3), 6)
    assert gate("3", *reruns, code=0) == ("pytest", 12, 2)


def test_a_forgotten_version_keeps_no_failure_from_its_build(kya, record, ask):
    Path("logs").mkdir()
    failed = inspect_log("logs/first.json", hours_ago(3), "III")
    record("logs", None)
    inspect_log("logs/again.json", hours_ago(1))
    folder = "import", "logs", "--agent", "bot", "--agent-version"
    assert "first.json was imported with no --agent-version" in kya(*folder, "1", code=1).err
    record(failed)
    kya(*folder, "1")
    assert fired(ask()) == ["adverse-history"]
    inspect_log("logs/next.json", hours_ago(0.5))
    assert len(kya(*folder, "2", "--json").json["passedOver"]) == 2
