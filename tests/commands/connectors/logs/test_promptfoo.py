"""promptfoo's results. Most are the output of promptfoo 0.126, and `old-` that of 0.121."""

import pytest

from kya.commands.connectors.logs.promptfoo import reader as promptfoo
from tests.commands.operations.imports.recorded_logs import Importing
from tests.samples import SAMPLES


@pytest.fixture
def logs(kya):
    return Importing(kya, promptfoo.READER, SAMPLES / "promptfoo")


def places(log):
    return {(item.id, item.epoch) for item in log.scored[0].items}


@pytest.mark.parametrize(
    ("words", "counts", "broke_off"),
    [
        ("aborted.json", (10, 3, 0, 1, 6), True),
        ("interrupted.json", (5, 2, 0, 0, 3), True),
        ("cached.json", (2, 0, 0, 0, 2), True),
        ("half-surrogate.json", (2, 1, 1, 0, 0), False),
        ("rows-without-id.jsonl", (3, 2, 1, 0, 0), False),
        ("version-2.json", (3, 2, 1, 0, 0), False),
        ("rich.json --provider good", (17, 17, 0, 0, 0), False),
        ("rich.jsonl --provider bad", (6, 0, 6, 0, 0), False),
        ("rich-cut.json --provider good", (17, 4, 0, 1, 12), True),
        ("rich-cut.jsonl --provider bad", (3, 0, 2, 0, 1), True),
        ("rep-cut.json", (8, 2, 0, 1, 5), True),
        ("old-rep-cut.json", (8, 2, 0, 1, 5), True),
        ("sample.json", (4, 2, 0, 0, 2), True),
        ("range.json", (2, 2, 0, 0, 0), False),
        ("odd.json", (9, 6, 1, 2, 0), False),
        ("same-id.json --provider openai:chat:m#1", (2, 2, 0, 0, 0), False),
        ("same-id.json --provider openai:chat:m#2", (2, 0, 2, 0, 0), False),
    ],
)
def test_counts_are_over_the_configs_plan(logs, words, counts, broke_off):
    assert logs.counts(*words.split()) == counts
    assert bool(logs(*words.split())["brokeOff"]) == broke_off


@pytest.mark.parametrize("file", ["same-id.json", "one-id-two-configs.json", "two.jsonl"])
def test_two_configs_of_one_provider_are_not_merged(logs, file):
    message = logs.refusal(file)
    assert "--provider" in message
    assert "#2" in message


def test_a_cached_failure_counts(logs):
    def fail(log):
        log["results"]["results"][0].update(success=False, failureReason=1)

    result = logs(logs.changed("cached.json", fail))
    assert (result["counts"]["fail"], result["counts"]["missing"]) == (1, 1)
    assert "--no-cache" in " ".join(result["notes"])


def test_failures_whose_rows_were_removed_do_not_disappear(logs):
    def keep_passes(log):
        log["results"]["results"] = [row for row in log["results"]["results"] if row["success"]]

    assert "stats count 1 failure" in logs.refusal(logs.changed("version-2.json", keep_passes))


def test_a_rating_by_hand_is_an_edit(logs):
    def rate(log):
        grading = log["results"]["results"][0]["gradingResult"]
        grading["componentResults"].append({"pass": True, "assertion": {"type": "human"}})

    items = logs.read(logs.changed("plain.json", rate)).scored[0].items
    assert sum(item.edited for item in items) == 1


@pytest.mark.parametrize(
    ("whole", "part", "provider"),
    [
        ("rich.json", "rich-cut.json", "good"),
        ("rich.json", "rich.jsonl", "bad"),
        ("rep.json", "rep-cut.json", None),
    ],
)
def test_every_copy_of_one_plan_has_the_same_items_and_questions(logs, whole, part, provider):
    first, second = logs.read(whole, provider=provider), logs.read(part, provider=provider)
    assert places(first) == places(second)
    assert first.questions
    assert first.questions == second.questions


def test_repeats_leave_the_digest_as_it_is(logs):
    assert logs.read("plain.json").questions == logs.read("rep.json").questions


@pytest.mark.parametrize(
    "easier",
    [{"vars": {"q": "say q"}}, {"assert": []}, {"threshold": 0}, {"options": {"transform": "'q'"}}],
)
def test_an_easier_question_changes_the_digest_and_no_id(logs, easier):
    def change(log):
        for row in log["results"]["results"]:
            row["testCase"].update(easier if row["testIdx"] == 0 else {})

    before, after = logs.read("plain.json"), logs.read(logs.changed("plain.json", change))
    assert after.questions not in (None, before.questions)
    assert places(after) == places(before)


@pytest.mark.parametrize("file", ["odd.json", "strip.json", "version-2.json"])
def test_a_part_of_the_questions_has_no_digest(logs, file):
    assert logs.read(file).questions is None


def test_the_manifest_changes_with_the_agent_and_not_the_connection(logs):
    def config(**settings):
        def change(log):
            log["config"]["providers"][0]["config"].update(settings)

        return logs.read(logs.changed("aborted.json", change)).config

    assert config() == config(apiKey="hunter2", apiBaseUrl="http://other", headers={"a": "b"})
    assert config() != config(temperature=1)


def test_a_refusal_shows_no_password_and_its_names_can_be_used(logs):
    def change(log):
        log["results"]["results"][0]["provider"]["id"] = "https://ada:hunter2@example.org/v1"

    path = logs.changed("version-2.json", change)
    assert "hunter2" not in logs.refusal(path)
    assert logs.counts(path, "--provider", "https://ada:***@example.org/v1")[0] == 1


def test_a_cached_answer_is_known_by_its_tokens_too(logs):
    def drop_flags(log):
        for row in log["results"]["results"]:
            del row["response"]["cached"]

    assert logs.counts(logs.changed("cached.json", drop_flags)) == (2, 0, 0, 0, 2)
