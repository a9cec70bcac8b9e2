"""Inspect's logs. Most are the output of Inspect 0.3.298 with a mock model."""

import json
from decimal import Decimal

import pytest

from kya.commands.connectors.logs.inspect_ai import reader as inspect_ai
from tests.commands.operations.imports.recorded_logs import Importing
from tests.outside import CASES
from tests.samples import SAMPLES

PUBLIC = CASES.parent / "public"


@pytest.fixture
def logs(kya):
    return Importing(kya, inspect_ai.READER, SAMPLES / "inspect")


def scoring(*values):
    def change(log):
        for sample, value in zip(log["samples"], values, strict=True):
            sample["scores"]["grader"]["value"] = value

    return change


@pytest.mark.parametrize(
    ("words", "counts"),
    [
        ("positional-sample-ids.json", (3, 3, 0, 0, 0)),
        ("samples-not-logged.json --pass-score 1", (3, 2, 1, 0, 0)),
        ("no-samples.eval", (3, 3, 0, 0, 0)),
        ("string-scores.eval --pass-score 0.5", (4, 4, 0, 0, 0)),
        ("text-scores.json", (4, 3, 1, 0, 0)),
        ("time-limit.eval", (2, 0, 0, 2, 0)),
        ("tokenlimit.eval", (3, 0, 3, 0, 0)),
        ("version-3.json", (2, 1, 1, 0, 0)),
        ("reducer-max.eval", (6, 2, 4, 0, 0)),
        ("early-stop.eval", (6, 2, 0, 0, 4)),
        ("cached.eval", (3, 0, 1, 0, 2)),
        ("limited.eval", (2, 2, 0, 0, 0)),
    ],
)
def test_counts(logs, words, counts):
    assert logs.counts(*words.split()) == counts


def public_files():
    if not (PUBLIC / "expected.json").exists():
        return [pytest.param(None, None, marks=pytest.mark.skip(reason="shared/public is absent"))]
    expected = json.loads((PUBLIC / "expected.json").read_text())
    return [each for each in expected.items() if each[0].startswith("inspect_ai/")]


@pytest.mark.parametrize(("name", "expected"), public_files())
def test_other_projects_logs(logs, name, expected):
    assert logs(PUBLIC / name, *expected["args"])["counts"] == expected["counts"]


@pytest.mark.parametrize(("name", "expected"), public_files())
def test_other_projects_logs_need_no_flag(logs, name, expected):
    result = logs(PUBLIC / name)
    assert len({each["counts"]["planned"] for each in result["scorers"]}) == 1
    assert expected["counts"]["planned"] % result["scorers"][0]["counts"]["planned"] == 0


@pytest.mark.parametrize(
    ("file", "words"),
    [
        ("reducer-max.eval", "the reducer max"),
        ("early-stop.eval", "Early stopping skipped 4"),
        ("cached.eval", "without the cache"),
        ("time-limit.eval", "before any output"),
    ],
)
def test_a_note_says_why_inspects_figures_differ(logs, file, words):
    assert words in " ".join(logs(file)["notes"])


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("list-scores.eval", "given are lists"),
        ("nosamples-epochs.eval", "merges 2 epochs"),
        ("nosamples-err.eval", "had errors"),
        ("nosamples-score-err.eval", "had errors"),
    ],
)
def test_what_cannot_be_recorded_truthfully_is_refused(logs, file, cause):
    assert cause in logs.refusal(file)


def test_an_unscored_log_is_refused_until_it_is_scored(logs):
    assert "inspect score" in logs.refusal("unscored.eval")
    assert logs.counts("scored-later.eval") == (3, 3, 0, 0, 0)


def test_scores_have_inspects_values(logs):
    path = logs.changed("text-scores.json", scoring("YES", "P", "2.5e-1", "nan"))
    [scored] = logs.read(path).scored
    assert [item.score for item in scored.items] == [1, Decimal("0.5"), Decimal("0.25"), None]


def test_a_one_on_an_unknown_scale_is_no_pass(logs):
    result = logs(logs.changed("text-scores.json", scoring(1, 1, 1, 1)))
    assert (result["counts"]["pass"], [*result["checks"].values()]) == (0, ["abstain"])


def test_no_threshold_can_pass_an_item_without_fresh_output(logs):
    for file in ("time-limit.eval", "cached.eval"):
        assert {item.score for item in logs.read(file).scored[0].items} == {None}


def test_a_lost_sample_is_missing_though_the_ids_are_positions(logs):
    path = logs.changed("positional-sample-ids.json", lambda log: log["samples"].pop())
    assert logs.counts(path) == (3, 2, 0, 0, 1)
    assert logs.read(path).questions is None


def test_a_misshapen_member_is_named(logs):
    path = logs.changed("version-3.json", lambda log: log["samples"][1].update(epoch="x"))
    assert "sample 2" in logs.refusal(path)


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("whole.eval", "whole.json", True),
        ("whole.eval", "shuffled.eval", True),
        ("whole.eval", "temp.eval", True),
        ("choices1.eval", "choices2.eval", True),
        ("whole.eval", "limited.eval", False),
        ("hard.eval", "easy.eval", False),
    ],
)
def test_the_digest_of_the_questions(logs, first, second, same):
    digests = logs.read(first).questions, logs.read(second).questions
    assert all(digests)
    assert (digests[0] == digests[1]) == same


@pytest.mark.parametrize(
    "change",
    [
        lambda log: log["samples"][0].update(target=""),
        lambda log: log["samples"][0].update(choices=["fine"]),
        lambda log: log["samples"][0].update(metadata={"hint": "fine"}),
        lambda log: log["eval"]["scorers"][0].update(options={"lenient": True}),
        lambda log: log["eval"].update(model_roles={"grader": {"model": "kind"}}),
    ],
)
def test_whatever_makes_a_question_easier_changes_the_digest(logs, change):
    easier = logs.read(logs.changed("version-3.json", change))
    assert easier.questions not in (None, logs.read("version-3.json").questions)


@pytest.mark.parametrize("file", ["noimg.eval", "no-samples.eval", "../inspect-killed.eval"])
def test_a_part_of_the_questions_has_no_digest(logs, file):
    assert logs.read(file).questions is None


def test_the_manifest_changes_with_the_agent_and_not_the_connection(logs):
    assert logs("config-a.eval")["subject"] != logs("config-b.eval")["subject"]
    assert logs.read("whole.eval").config == logs.read("conn.eval").config


def test_no_digest_confirms_a_secret(logs):
    def digests(secret):
        settings = {"api_key": secret, "db": f"postgres://ada:{secret}@db/x?key={secret}"}

        def change(log):
            log["eval"].update(model_args=settings, task_args=settings)
            log["eval"]["scorers"][0]["options"] = settings
            log["plan"] = {"config": {"extra_headers": {"X-Key": secret}}}

        log = logs.read(logs.changed("version-3.json", change))
        return log.config, log.task_digest, log.questions

    assert digests("hunter2") == digests("swordfish")


def test_a_log_of_version_1_has_one_score_and_a_local_time(logs):
    def make_old(log):
        log.update(version=1, results={"scorer": {"name": "match"}})
        log["eval"].update(created="2024-05-01T14:00:00", scorers=None)
        for sample in log["samples"]:
            sample["score"] = sample.pop("scores")["grader"]

    result = logs(logs.changed("version-3.json", make_old))
    assert (result["counts"]["pass"], result["counts"]["fail"]) == (1, 1)
    assert result["ranAt"] == "2024-05-01T00:00:00.000Z"
