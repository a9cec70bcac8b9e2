"""Output of pydantic-evals 2.84, Harbor 0.26, DeepEval 4.3 and lm-evaluation-harness 0.4.13."""

import json
import shutil
from collections import Counter
from decimal import Decimal
from pathlib import Path

import pytest

from kya.commands.connectors.logs.finding import find_log, find_logs
from kya.ledger.format.errors import RefusedError
from tests.samples import SAMPLES

NOW = "--now", "2026-12-29T16:30:00Z"
DEEPEVAL = "deepeval/test_run_20261229_161957.json"
LM_DATE = "2026-12-29T16-23-21.742178"
LM_RESULTS, LM_SUMS = f"results_{LM_DATE}.json", f"samples_sums_{LM_DATE}.jsonl"


@pytest.fixture
def copy(tmp_path):
    def copied(name):
        source, target = SAMPLES / name, tmp_path / Path(name).name
        return Path((shutil.copytree if source.is_dir() else shutil.copy)(source, target))

    return copied


def change(path, edit):
    document = json.loads(path.read_text())
    edit(document)
    path.write_text(json.dumps(document))
    return path


def read(path, **options):
    return find_log(SAMPLES / path).read(**options)


def outcomes(path, **options):
    found = read(path, **options).results
    return {each.scorer: dict(Counter(item.outcome for item in each.items)) for each in found}


def test_pydantic_crashes_are_errors_where_its_own_average_is_perfect():
    assert outcomes("pydantic-evals/crashes.json")["assertions"] == {"pass": 2, "error": 6}
    assert outcomes("pydantic-evals/all-crashed.json") == {"assertions": {"error": 1}}


def test_pydantic_case_whose_judge_crashed_does_not_pass():
    assert outcomes("pydantic-evals/mixed.json") == {
        "assertions": {"pass": 1, "fail": 2, "error": 2},
        "EqualsExpected": {"pass": 3, "fail": 1, "error": 1},
        "Short": {"fail": 1, "error": 2, "skipped": 2},
        "tone": {"scored": 3, "error": 2},
    }


def test_pydantic_lost_repeat_and_case_without_assertions_are_missing(copy):
    def edit(report):
        report["cases"].pop()
        report["cases"][0]["assertions"] = {}

    path = change(copy("pydantic-evals/unnamed.json"), edit)
    assert outcomes(path)["assertions"] == {"pass": 1, "missing": 3}


def test_pydantic_questions_are_the_inputs_and_expected_outputs(copy):
    path = copy("pydantic-evals/mixed.json")
    before = read(path).questions
    assert read(change(path, lambda r: r["failures"].append(r["cases"].pop()))).questions == before
    assert read(change(path, lambda r: r["failures"][0].update(inputs=9))).questions != before


def test_harbor_counts_over_the_plan_and_a_timeout_passes_nothing():
    whole, killed = read("harbor/mixed"), read("harbor/killed/result.json")
    assert outcomes("harbor/mixed") == {"reward": {"pass": 2, "fail": 2, "error": 4}}
    assert outcomes("harbor/killed") == {"reward": {"pass": 1, "error": 1, "missing": 6}}
    assert (whole.broke_off, whole.size_is_own_word) == (None, False)
    assert "6 planned trial(s) have no result" in killed.broke_off
    assert whole.questions == killed.questions is not None
    assert whole.results[0].population == killed.results[0].population


def test_harbor_job_without_a_lock_still_shows_what_never_ran(copy):
    job = copy("harbor/killed")
    (job / "lock.json").unlink()
    assert (outcomes(job)["reward"]["missing"], read(job).questions) == (6, None)


def test_harbor_job_that_lost_a_trial_is_refused(copy):
    job = copy("harbor/mixed")
    shutil.rmtree(next(job.glob("wrong__*")))
    with pytest.raises(
        RefusedError, match=r"counts 8 finished trial.s., but holds the results of 7"
    ):
        read(job)
    with pytest.raises(RefusedError, match="import the folder of the whole job"):
        read(next(job.glob("hello__*")))


def test_harbor_trial_must_be_of_a_planned_task(copy):
    job = copy("harbor/mixed")
    trial = next(job.glob("hello__*/result.json"))
    change(trial, lambda each: each["task_id"].update(path="."))
    assert outcomes(job) == outcomes("harbor/mixed")
    change(trial, lambda each: each["task_id"].update(path="tasks/other"))
    with pytest.raises(RefusedError, match="does not plan the trial 'hello__"):
        read(job)


def test_what_an_agent_left_in_its_trial_is_no_log(copy):
    job = copy("harbor/mixed")
    trial = next(job.glob("hello__*"))
    shutil.copy(SAMPLES / "junit-mixed.xml", trial)
    (trial / "empty.json").touch()
    assert [log.reader.format for log in find_logs([job.parent]).logs] == ["harbor"]


def test_harbor_agents_are_never_pooled(copy):
    job = copy("harbor/killed")
    change(job / "lock.json", lambda lock: lock["trials"][-1]["agent"].update(model_name="m"))
    with pytest.raises(RefusedError, match="choose with --provider: oracle, oracle/m"):
        read(job)
    assert outcomes(job, provider="oracle/m") == {"reward": {"missing": 1}}


def test_harbor_regrade_is_no_fresh_pass(copy):
    job = copy("harbor/mixed")
    for trial in job.glob("*/result.json"):
        change(trial, lambda each: each["config"].update(source_trial={"action": "regrade"}))
    assert outcomes(job) == {"reward": {"missing": 2, "fail": 2, "error": 4}}


def test_deepeval_shows_the_metric_that_was_skipped_and_the_one_that_crashed():
    assert outcomes(DEEPEVAL) == {
        "success": {"pass": 3, "fail": 1, "error": 1},
        "Exact Match": {"pass": 3, "fail": 1, "skipped": 1},
        "Tone": {"pass": 3, "fail": 1, "error": 1},
    }
    run = read("deepeval/latest-pytest.json")
    assert [(item.id, item.score) for item in run.results[0].items][:2] == [
        ("test_answer[q1]", Decimal("0.9")),
        ("test_answer[q2]", Decimal("0.2")),
    ]
    assert run.size_is_own_word


def test_deepeval_case_without_a_metric_is_no_pass(copy):
    path = change(copy(DEEPEVAL), lambda run: run["testCases"][0].pop("metricsData"))
    assert outcomes(path)["success"]["missing"] == 1


def test_deepeval_lower_threshold_asks_other_questions(copy):
    path = change(copy(DEEPEVAL), lambda r: r["testCases"][1]["metricsData"][1].update(threshold=0))
    assert read(path).questions != read(DEEPEVAL).questions


def test_deepeval_run_that_lost_a_case_is_refused(copy):
    with pytest.raises(RefusedError, match="counts 5 test cases, but lists only 4"):
        read(change(copy(DEEPEVAL), lambda run: run["testCases"].pop(1)))


def test_lm_eval_counts_a_document_once_for_each_filter():
    assert outcomes(f"lm-eval/{LM_SUMS}") == {
        "exact_match,loose": {"pass": 2, "fail": 2},
        "exact_match,strict": {"fail": 4},
    }
    for paths in (
        [SAMPLES / "lm-eval"],
        [SAMPLES / "lm-eval" / LM_RESULTS],
        [*SAMPLES.glob("lm-eval/*")],
    ):
        assert sorted(log.read().task for log in find_logs(paths).logs) == ["sums", "sums_pick"]


def test_lm_eval_rows_that_were_lost_are_missing(copy):
    samples = copy("lm-eval") / LM_SUMS
    samples.write_text(samples.read_text().splitlines()[0])
    assert [counts["missing"] for counts in outcomes(samples).values()] == [4, 3]
    assert read(samples).questions is None


def test_lm_eval_task_without_samples_or_with_other_scores_is_refused(copy):
    samples = copy("lm-eval") / LM_SUMS
    samples.write_text(samples.read_text().replace('"exact_match": 0.0', '"exact_match": 1.0'))
    with pytest.raises(RefusedError, match=r"a mean of 1\.?0*, and its results state 0"):
        read(samples)
    samples.unlink()
    with pytest.raises(RefusedError, match="its task sums has no samples file"):
        read(samples.parent)


def test_lm_eval_cached_answers_pass_nothing(copy):
    folder = copy("lm-eval")
    change(folder / LM_RESULTS, lambda results: results["config"].update(use_cache="db"))
    assert outcomes(folder / LM_SUMS)["exact_match,loose"] == {"missing": 2, "fail": 2}


@pytest.mark.parametrize(
    ("sample", "met", "unmet"),
    [
        ("pydantic-evals/crashes.json", "0.25", "0.26"),
        ("harbor/mixed", "0.25", "0.26"),
        ("deepeval/latest-pytest.json", "0.66", "0.67"),
        (f"lm-eval/samples_sums_pick_{LM_DATE}.jsonl", "0.5", "0.51"),
    ],
)
def test_the_gate_holds_a_run_to_all_its_items(kya, sample, met, unmet):
    kya("init", *NOW)
    dated = ("--ran-at", NOW[1]) if sample.endswith(".json") else ()
    head = kya(
        "import", SAMPLES / sample, "--agent", "a", "--agent-version", "1", *dated, "--json", *NOW
    ).json["head"]
    for bar, code in (met, 0), (unmet, 2):
        kya("policy", "draft", "--agent", "a", "--pass-rate", bar, "--out", f"{bar}.toml", *NOW)
        kya("check", "--subject", "a@1", "--policy", f"{bar}.toml", "--head", head, *NOW, code=code)


def test_a_run_in_which_every_case_crashed_counts_against_any_scorer(kya, copy):
    flags = "--agent", "a", "--agent-version", "1", "--ran-at", NOW[1], "--json", *NOW
    path, policy = copy("pydantic-evals/mixed.json"), Path("kya.toml")
    kya("init", *NOW)
    good = kya("import", path, *flags).json["head"]
    kya("policy", "draft", "--agent", "a", "--pass-rate", "0.5", "--out", policy, *NOW)
    policy.write_text("[[require]]".join(policy.read_text().split("[[require]]")[:2]))
    lost = [{**case, "output": None} for case in json.loads(path.read_text())["cases"]]
    change(path, lambda report: report.update(cases=[], failures=report["failures"] + lost))
    crashed = kya("import", path, *flags).json["head"]
    check = "check", "--subject", "a@1", "--policy", policy, *NOW, "--head"
    assert "(EqualsExpected)  3 of 5" in kya(*check, good).out
    assert "(EqualsExpected)  3 of 10" in kya(*check, crashed, code=2).out


def test_a_mixed_folder_is_imported_whole_and_once_and_can_be_read_again(kya, copy):
    for name in "harbor", "lm-eval", DEEPEVAL, "pydantic-evals/mixed.json", "junit-mixed.xml":
        copy(name)
    folder = copy("tables/braintrust.jsonl").parent
    kya("init", *NOW)
    words = "import", folder, "--agent", "a", "--column", "id=input", "--column", "pass=scores.*"
    first, again = (kya(*words, "--json", *NOW).json for _ in range(2))
    assert Counter(log["format"] for log in first["logs"]) == {
        "harbor": 2,
        "lm-eval": 2,
        **dict.fromkeys(("deepeval", "pydantic-evals", "junit", "table"), 1),
    }
    assert again["head"] == first["head"]
    for log in first["logs"]:
        assert "replayed" in kya("campaign", "rejudge", log["campaign"], "--json").out
