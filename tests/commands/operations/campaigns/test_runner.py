"""`kya campaign run` and `rejudge`, on real processes."""

import json
import signal
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest

from kya import commands
from kya.commands import Origin
from kya.ledger import Ledger, StorageError
from kya.ledger.stores.originals import Originals
from kya.projections.campaigns.scenarios.runs import ScenarioRun
from kya.projections.campaigns.scenarios.scenario import ScenarioJudgement
from kya.projections.campaigns.scenarios.suites import SuiteScenario
from tests.commands.connectors.agents.doubles import (
    call,
    chat_server,
    is_gone,
    says,
    script,
    wait_until,
)
from tests.projections.campaigns.scenarios.builders import held_out_suite, response, scenario, suite

PASSES = f"print({json.dumps(response())!r})"
NOTES_ITS_RUN = "print(json.load(sys.stdin)['runId'], file=open('calls', 'a'), flush=True)"
HANGS = "open('pid', 'w').write(str(os.getpid())); time.sleep(600)"


@pytest.fixture
def plan(kya):
    kya("init")
    Path("suite.json").write_text(json.dumps(suite(scenario("first"), scenario("second"))))

    def planned(*flags, attempts=1):
        words = "--agent", "bot", "--suite", "suite.json", "--attempts", attempts, *flags
        return kya("campaign", "plan", *words, "--json").json["campaign"]

    return planned


def run_words(campaign, body, *flags):
    agent = script(Path("agent").absolute(), body)
    return "campaign", "run", campaign, "--json", *flags, "--adapter", "command", "--", agent


def start(words):
    return subprocess.Popen([Path(sys.executable).with_name("kya"), *words], stdout=subprocess.PIPE)


def states(kya, campaign):
    summary = kya("campaign", "summary", campaign, "--json", code=None).json
    return [attempt["state"] for attempt in summary["attempts"]]


def reliable(kya):
    asked = "--subject", "bot", "--policy", ".kya/agents/bot/policy.json", "--json"
    return kya("currency", *asked, code=None).json["reliable"]


def test_a_good_agent_is_reliable_as_a_planned_run_and_is_judged_again_offline(kya, plan):
    campaign = plan(attempts=3)
    Path("suite.json").unlink()
    head = kya(*run_words(campaign, PASSES, "--jobs", "4")).json["head"]
    kya("policy", "set", ".kya/agents/bot/policy.json", "--require-planned-runs")
    assert reliable(kya)
    again = "campaign", "rejudge", campaign, "--ledger", "out.jsonl", "--head", head, "--json"
    kya("export", "--campaign", campaign, "--out", "out.jsonl")
    assert kya(*again, code=2).json["counts"]["no-original"] == 6
    kya("export", "--campaign", campaign, "--out", "out.jsonl", "--with-originals")
    assert kya(*again).json["counts"]["replayed"] == 6


def test_the_start_is_committed_before_the_agent_runs(kya, plan):
    campaign, seen = plan(), []

    class Watching:
        origin = Origin("runtime", "test")

        def respond(self, _request):
            with Ledger(".kya") as reader:
                (found,) = commands.replay(reader, reader.view().head).campaigns
            seen.append(found["attempts"][0]["state"])
            return response()

    with Ledger(".kya") as ledger:
        assert commands.run_campaign(ledger, campaign, Watching()).all_completed
    assert seen == ["started", "started"]


@pytest.mark.parametrize(
    ("body", "state", "reason"),
    [
        ("time.sleep(600)", "errored", "timeout"),
        ("while True: print('x' * 9999)", "errored", "output_limit"),
        ("os.abort()", "errored", "nonzero_exit"),
        ("print('hello')", "completed", "malformed_json"),
        ('print(\'{"source": "runtime"}\')', "completed", "invalid-response"),
    ],
)
def test_a_bad_agent_stays_in_the_denominator(kya, plan, body, state, reason):
    campaign, limit = plan(), "0.2" if reason == "timeout" else "30"
    (attempt,) = kya(*run_words(campaign, body, "--timeout", limit), code=None).json["ran"]
    assert attempt["state"] == state
    assert [(c["outcome"], c["reasons"]) for c in attempt["checks"]] == [("error", [reason])] * 2
    counts = kya("score", "build", "--campaign", campaign, "--json").json["counts"]
    assert (counts["planned"], counts["error"]) == (2, 2)
    assert kya("campaign", "rejudge", campaign, "--json").json["allReplayed"]
    assert not reliable(kya)


def test_an_agent_that_answers_nothing_does_not_use_up_the_plan(kya, plan):
    campaign = plan(attempts=3)
    assert "answered no check" in kya(*run_words(campaign, "sys.exit(1)"), code=2).json["stopped"]
    assert states(kya, campaign) == ["errored", "planned", "planned"]


def test_two_assessors_share_a_plan_and_run_each_attempt_once(kya, plan):
    kya("key", "new", "partner")
    campaign = plan("--assessor", "assessor", "--assessor", "partner", attempts=8)
    body = f"{NOTES_ITS_RUN}; {PASSES}"
    lines = [run_words(campaign, body, "--key", name) for name in ("assessor", "partner")]
    outputs = [process.communicate()[0] for process in list(map(start, lines))]
    ran = sorted(each["attempt"] for output in outputs for each in json.loads(output)["ran"])
    assert ran == [f"a-{number:03}" for number in range(1, 9)]
    calls = Path("calls").read_text().split()
    assert (len(calls), len(set(calls))) == (16, 8)


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_ends_the_attempt_in_flight_and_a_later_run_carries_on(kya, plan, sent):
    campaign = plan(attempts=2)
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)  # CI may be ignoring it
    process = start(run_words(campaign, HANGS))
    signal.signal(signal.SIGINT, earlier)
    wait_until(lambda: Path("pid").exists() and Path("pid").read_text())
    process.send_signal(sent)
    assert json.loads(process.communicate()[0])["ran"][0]["reason"] == "ABORTED on first"
    assert process.returncode == 130
    wait_until(lambda: is_gone(Path("pid").read_text()))
    kya(*run_words(campaign, PASSES), code=2)
    assert states(kya, campaign) == ["errored", "completed"]


def test_a_killed_run_is_never_run_again_in_silence(kya, plan):
    campaign = plan(attempts=2)
    process = start(run_words(campaign, "os.kill(os.getppid(), 9)"))
    process.communicate()
    assert process.returncode == -signal.SIGKILL
    words = [word for word in run_words(campaign, PASSES) if word != "--json"]
    assert f"kya campaign abandon {campaign} a-001" in kya(*words, code=2).out
    assert states(kya, campaign) == ["started", "completed"]
    kya("campaign", "abandon", campaign, "a-001", "--reason", "killed")
    kya("campaign", "retry", campaign, "a-001")
    kya(*words)
    assert states(kya, campaign) == ["abandoned", "completed", "completed"]
    assert not reliable(kya)


def test_outcomes_are_recorded_even_if_the_original_cannot_be(kya, plan):
    campaign = plan()
    with mock.patch.object(Originals, "put", side_effect=StorageError("the disk is full")):
        result = kya(*run_words(campaign, PASSES), code=2).json
    (attempt,) = result["attempts"]
    assert (attempt["reason"], len(attempt["checks"])) == ("BUNDLE_WRITE_FAILED", 2)


@pytest.mark.parametrize(
    "lie",
    [
        mock.patch.object(SuiteScenario, "judge", return_value=ScenarioJudgement("pass", ())),
        mock.patch.object(
            ScenarioRun, "item", lambda _, o: {"id": o["scenarioId"], "epoch": 1, "outcome": "pass"}
        ),
    ],
)
def test_judging_again_exposes_an_assessor_who_signed_passes_for_failures(kya, plan, lie):
    campaign = plan()
    with lie:
        kya(*run_words(campaign, f"print({json.dumps(response('refused'))!r})"))
    result = kya("campaign", "rejudge", campaign, "--json", code=2).json
    assert result["counts"]["contradicted"] == 2


def test_a_reference_mode_is_a_fixture_and_never_reliable(kya, plan):
    result = kya("campaign", "run", plan(), "--adapter", "reference", "--json").json
    (attempt,) = result["attempts"]
    assert (attempt["sources"], set(attempt["checks"].values())) == (["fixture"], {"pass"})
    assert not reliable(kya)


def test_a_chat_endpoints_key_is_stored_nowhere(kya, plan, monkeypatch):
    monkeypatch.setenv("TOKEN", "sk-very-secret")
    with chat_server(says(call("finish", status="completed"))) as server:
        flags = "--url", server.url, "--model", "m", "--api-key-env", "TOKEN"
        ran = kya("campaign", "run", plan(), "--adapter", "chat", *flags)
    assert server.seen[-1]["headers"]["Authorization"] == "Bearer sk-very-secret"
    assert reliable(kya)
    stored = b"".join(path.read_bytes() for path in Path(".kya").rglob("*") if path.is_file())
    assert b"very-secret" not in stored + (ran.out + ran.err).encode()


def test_one_agent_never_answers_for_two_subjects(kya, plan):
    for name in ("a", "b"):
        kya("inspect", ".", "--agent", name, "--manifest-out", f"{name}.json")
    subjects = "--manifest", "a.json", "--manifest", "b.json", "--suite", "suite.json"
    campaign = kya("campaign", "plan", *subjects, "--json").json["campaign"]
    assert "--subject" in kya(*run_words(campaign, PASSES), code=1).err
    kya(*run_words(campaign, PASSES, "--subject", "b"), code=2)
    assert states(kya, campaign) == ["planned", "completed"]


@pytest.mark.parametrize(
    ("flags", "fault"),
    [
        (("--suite", "incidents"), "not the suite that was planned"),
        (("--holdout", "secret-set"), "has no holdout"),
        (("--key", "ledger"), "does not name the key"),
    ],
)
def test_a_run_that_departs_from_its_plan_starts_nothing(kya, plan, flags, fault):
    campaign = plan()
    assert fault in kya(*run_words(campaign, PASSES, *flags), code=1).err
    assert states(kya, campaign) == ["planned"]


def test_held_out_cases_stay_secret_until_they_are_revealed(kya, plan):
    Path("secret.json").write_text(json.dumps(held_out_suite()))
    kya("holdout", "commit", "secret.json")
    campaign = plan("--holdout", "secret-set")
    kya(*run_words(campaign, PASSES))
    kya("export", "--out", "out.jsonl")
    assert "hidden-" not in Path("out.jsonl").read_text()
    assert "never opened" in kya("holdout", "list").out
    again = "campaign", "rejudge", campaign, "--json"
    assert kya(*again, code=2).json["counts"]["not-revealed"] == 3
    kya("holdout", "reveal", "secret-set", "--case", "2")
    assert kya(*again, code=2).json["counts"]["not-revealed"] == 2
    kya("holdout", "reveal", "secret-set")
    assert kya(*again).json["counts"]["replayed"] == 5
    words = "campaign", "plan", "--agent", "bot", "--holdout", "secret-set"
    assert "held out no longer" in kya(*words, code=1).err
    assert "revealed in this ledger" in kya("holdout", "commit", "secret.json", code=1).err
