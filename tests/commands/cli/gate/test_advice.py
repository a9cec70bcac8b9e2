"""What a command tells its user to do next must work, and must not weaken the gate unawares."""

import re
import shlex
from pathlib import Path

import pytest

from tests.frozen.rules_1 import first_release
from tests.logs import hours_ago, inspect_log, junit_log

__all__ = ["first_release"]

AGENT = ("--agent", "bot")
GATE = ("check", "--subject", "bot@2", "--policy", "kya.toml", "--pin", "gate.pin")


@pytest.fixture(autouse=True)
def drafted(kya):
    kya("init")
    kya("import", inspect_log("1.json", hours_ago(9), "C" * 10), *AGENT, "--agent-version", "1")
    kya("policy", "draft", *AGENT, "--pass-rate", "0.85", "--out", "kya.toml")
    kya("pin", "--out", "gate.pin")


def ways_out(kya, *runs, planned=None, flags=()):
    logs = [
        inspect_log(f"r{n}.json", hours_ago(5 - n), scores, planned=planned)
        for n, scores in enumerate(runs)
    ]
    kya("import", *logs, *AGENT, "--agent-version", "2", *flags)
    return kya(*GATE, code=2).out.partition("Ways out:")[2]


def test_a_failed_build_is_not_told_to_accept_its_easier_rerun(kya):
    ways = ways_out(kya, "CCCCIIIIII", "CCCC")
    assert "fix it in a new version" in ways
    assert "policy accept" not in ways


def test_the_advice_to_accept_a_smaller_set_says_that_it_is_smaller(kya):
    assert "run all of it; or, if 4 items are enough in place of 10" in ways_out(kya, "CCCC")


def test_the_next_step_of_an_import_without_a_version_gives_a_verdict(kya):
    said = kya("import", inspect_log("2.json", hours_ago(1), "CCCCIIIIII"), *AGENT).out
    step = shlex.split(said.partition("Next: kya ")[2])
    assert "4 of 10" in kya(*step, code=2).out


def test_a_cancelled_run_is_no_reason_to_lower_the_bar(kya):
    ways = ways_out(kya, "CC", planned=4)
    assert "run again, to its end" in ways
    assert "min_items" not in ways


def test_a_good_build_under_a_rotated_key_is_told_to_trust_that_key(kya):
    kya("key", "new", "next")
    ways = ways_out(kya, "C" * 10, flags=("--key", "next"))
    find, trust = re.findall(r"`kya (.*?)`", ways)
    assert "next" in kya(*shlex.split(find)).out
    kya(*shlex.split(trust.replace("KEY", "next")))
    kya(*GATE)


@pytest.mark.parametrize("version", ["", " "])
def test_an_unset_version_does_not_file_a_failure_under_no_build(kya, version):
    log = inspect_log("2.json", hours_ago(1), "CCCCIIIIII")
    refused = kya("import", log, *AGENT, "--agent-version", version, code=1)
    assert "is a variable unset" in refused.err
    kya("import", log, *AGENT, "--agent-version", "2")
    assert "4 of 10" in kya(*GATE, code=2).out


def test_a_build_whose_job_never_imported_is_not_called_an_unknown_agent(kya):
    assert "nothing is recorded for bot@2" in kya(*GATE, code=1).err


def test_a_failure_in_a_run_that_is_not_whole_can_be_waived_as_advised(kya):
    waive = re.findall(r"`kya (policy waive .*?)`", ways_out(kya, "II", planned=10))[0]
    kya(*shlex.split(waive))
    kya("import", inspect_log("2.json", hours_ago(1), "C" * 10), *AGENT, "--agent-version", "2")
    kya(*GATE)


def test_an_interrupted_run_is_no_change_to_accept(kya):
    kya("import", junit_log("a.xml", hours_ago(3)), *AGENT, "--agent-version", "1")
    cut = Path(junit_log("b.xml", hours_ago(2), passed=1))
    cut.write_text(cut.read_text().replace("</testsuite>", "<testcase/></testsuite>"))
    said = kya("import", cut, *AGENT, "--agent-version", "2").out
    assert "errored" in said
    assert "policy accept" not in said


def test_a_draft_says_which_tests_of_an_overlapping_run_it_does_not_require(kya):
    unit, other = junit_log("a.xml", hours_ago(3)), Path(junit_log("b.xml", hours_ago(2), passed=2))
    other.write_text(other.read_text().replace('"app"', '"integration"', 1))
    for report in (other, unit):
        kya("import", report, *AGENT, "--agent-version", "2")
    said = kya("policy", "draft", *AGENT, "--out", "new.toml").out
    assert "pytest: 1 item(s) of its other runs are not required" in said


def test_a_draft_says_that_it_does_not_require_a_tasks_other_questions(kya):
    logs = [inspect_log(f"{n}.json", hours_ago(n), asking=f"in language {n}") for n in (3, 4)]
    kya("import", *logs, *AGENT, "--agent-version", "2")
    said = kya("policy", "draft", *AGENT, "--pass-rate", "0.85", "--out", "new.toml").out
    assert "asked 1 other set(s) of questions, which are not required" in said


def in_languages(kya, version, **runs):
    """Each language has its scores, and perhaps after a colon the edition of its questions."""
    logs = []
    for n, (language, run) in enumerate(runs.items()):
        scores, _, edition = run.partition(":")
        at, settings = hours_ago(8 - int(version) - n / 10), {"task_args": {"language": language}}
        asked = {"asking": f"{language} {edition}", "planned": 10, **settings}
        logs.append(inspect_log(f"{language}{version}.json", at, scores, **asked))
    kya("import", *logs, *AGENT, "--agent-version", version)
    return "check", "--subject", f"bot@{version}", "--policy", "new.toml", "--pin", "gate.pin"


@pytest.fixture
def bilingual(kya):
    gate = in_languages(kya, "2", en="C" * 10, fr="C" * 10)
    said = kya("policy", "draft", *AGENT, "--pass-rate", "0.85", "--out", "new.toml").out
    assert "refunds (match): each of its 2 sets of questions is required" in said
    assert "not required" not in said
    assert "left out:" not in kya(*gate).out


@pytest.mark.parametrize("french", [{"fr": "CC"}, {}])
def test_a_task_that_is_run_in_two_languages_needs_both(kya, bilingual, french):
    gate = in_languages(kya, "3", **french, en="C" * 10)
    said = kya(*gate, code=2).out
    assert sorted(re.findall(r"set \w{6} .* (met|absent)\n", said)) == ["absent", "met"]
    assert "policy accept" not in said


def test_a_failure_counts_against_its_own_language(kya, bilingual):
    gate = in_languages(kya, "3", fr="CCCCCIIIII", en="C" * 10)
    found = kya(*gate, "--json", code=2).json["requirements"]
    assert sorted((each["passed"], each["status"]) for each in found) == [(5, "unmet"), (10, "met")]
    kya("dossier", *gate[1:], "--out", "dossier")
    assert Path("dossier/dossier.md").read_text().count("| refunds (match, set ") == 2


def test_accepting_one_languages_new_questions_keeps_the_other_required(kya, bilingual):
    gate = in_languages(kya, "3", fr="C" * 10, en=f"{'C' * 10}:revised")
    kya(*gate, code=2)
    kya("policy", "accept", "new.toml", "--subject", "bot@3")
    kya(*gate)
    kya(*in_languages(kya, "4", en=f"{'C' * 10}:revised"), code=2)


def test_new_questions_cannot_be_accepted_in_place_of_two_sets(kya, bilingual):
    in_languages(kya, "3", en=f"{'C' * 10}:revised")
    said = kya("policy", "accept", "new.toml", "--subject", "bot@3", code=1).err
    assert "nothing tells which is replaced" in said


def test_a_draft_from_the_first_release_says_that_it_holds_no_questions(kya, first_release):
    then = "--ledger", "imports", "--now", "2026-12-28T00:00:00Z"
    draft = "policy", "draft", "--agent", "inspect", "--out", "old.toml", *then
    assert "kya key grant" in kya(*draft, code=1).err
    kya("key", "grant", "assessor", "--name", "assessor", *then)
    assert "no digest of its questions" in kya(*draft).out
