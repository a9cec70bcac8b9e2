"""Tables. The samples are from LangSmith's, Braintrust's and MLflow's own evaluation functions."""

import json
import tarfile
from decimal import Decimal
from pathlib import Path

import pytest

from kya.commands.connectors.logs import score_sheets
from kya.commands.connectors.logs.finding import find_log
from kya.commands.connectors.logs.tables import reader as tables
from tests.commands.operations.imports.recorded_logs import NOW, Importing
from tests.samples import SAMPLES

CLEAN = "id,pass,score,error\nq1,true,0.75,\nq2,false,0.5,\nq3,true,1,down\nq4,,,\n"
ALSO_CLEAN = {
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "quoted commas": CLEAN.replace("0.75", '"0,75"').replace("0.5", '"0,5"'),
    "percent": CLEAN.replace("0.75", "75%").replace("0.5", "50 %"),
    "title": f"Results, week 52\nsep=,\n,,,\n{CLEAN}",
    "words": CLEAN.replace("true", "Yes").replace("false", "FALSCH"),
    "digits": CLEAN.replace("true", "1").replace("false", "0.0"),
    "empty rows": CLEAN.replace("\n", "\r\n,,,\r\n\r\n"),
    "spaces": CLEAN.replace(",", " , ").replace("id", "ID").replace("score", "Score"),
    "nan": CLEAN.replace("q4,,,", "q4,N/A,NaN,None"),
}


@pytest.fixture
def logs(kya):
    return Importing(kya, tables.READER, SAMPLES / "tables")


def saved(text, name="results.csv", encoding="utf-8"):
    path = Path(name).absolute()
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def columns(*entries):
    return [word for entry in entries for word in ("--column", entry)]


def results(log):
    return {s.scorer: sorted((i.id, i.outcome, i.score) for i in s.items) for s in log.scored}


@pytest.mark.parametrize(
    ("file", "entries", "counts"),
    [
        ("langsmith.csv", ("id=example_id", "pass=feedback.correct"), (8, 4, 2, 2, 0)),
        ("braintrust.jsonl", ("id=input", "pass=scores.*"), (4, 2, 1, 1, 0)),
        ("mlflow.csv", ("id=request", "pass=correct/value", "time=request_time"), (4, 2, 1, 1, 0)),
    ],
)
def test_a_platforms_crashed_row_is_an_error_without_being_asked(kya, file, entries, counts):
    kya("init")
    later = "--now", "2026-12-29T16:30:00Z", "--json"
    found = kya("import", SAMPLES / "tables" / file, "--agent", "a", *columns(*entries), *later)
    assert (
        tuple(map(found.json["counts"].get, ("planned", "pass", "fail", "error", "missing")))
        == counts
    )


@pytest.mark.parametrize(
    ("text", "encoding"),
    [*((text, "utf-8") for text in ALSO_CLEAN.values()), (CLEAN, "utf-8-sig"), (CLEAN, "utf-16")],
    ids=[*ALSO_CLEAN, "bom", "utf-16"],
)
def test_a_table_reads_the_same_however_a_spreadsheet_saved_it(logs, text, encoding):
    log = logs.read(saved(text, encoding=encoding))
    errors = [("q3", "error", None), ("q4", "error", None)]
    assert results(log) == {
        "pass": [("q1", "pass", 1), ("q2", "fail", 0), *errors],
        "score": [("q1", "scored", Decimal("0.75")), ("q2", "scored", Decimal("0.5")), *errors],
    }
    assert log.size_is_own_word


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("id;score\na;1,234\n", "line 2: '1,234' under 'score' could mean two numbers; write 1234"),
        ("id;score\na;0,5\nb;1.234\n", "line 3: '1.234' under 'score' could mean two"),
        ("id,score\na,0,5\n", "line 2 ('a,0,5') has 3 cell(s)"),
        ("id,score,error\na,1,\nb,1", "line 3 ('b,1') has 2 cell(s)"),
        ('id,score\na,1\n"b,0\nc,0\n', "the row on line 3 is not valid CSV"),
        ("id,score\na,good\n", "line 2: 'good' under 'score' is no score"),
        ("id,pass\na,0.5\n", "line 2: '0.5' under 'pass' says neither right nor wrong"),
        ("id,score\na,1\nTotal,1\nb,0\n", "line 3: 'Total' under 'id' looks like a row of totals"),
        ("id,score\na,1\nAverage,1\n", "line 3: 'Average' under 'id' looks like a row of totals"),
        ("id,score\na,1\n,0\n", "line 3 ('0') has nothing under 'id'"),
        ("a,false\nid,pass\nb,true\n", "line 1 ('a') may be a result, but stands above"),
        ("id,pass,pass\na,false,true\n", "line 1 has 2 columns named 'pass'"),
        ("id,pass,status\na,true,odd\n", "line 2: 'odd' under 'status' does not say whether"),
        ("id,pass,epoch\na,true,1\na,false,1\n", "line 2 and line 3 are both repeat 1 of 'a'"),
        ("id,pass,timestamp\na,true,01/02/2026\n", "'01/02/2026' under 'timestamp' is not one"),
        ("id,pass,timestamp\na,1,2026-12-01\nb,1,2026-12-03\n", "line 2 is more than a day older"),
        ("case,ok\na,true\n", "--column id=NAME, and that of the results"),
        ("id,pass\n", "it has no rows"),
        ('{"id": 1, "pass": true}\n{"id": 2, "pa', "line 2 is not one JSON object"),
        ('{"id": 1, "pass": true}\n[2, false]\n', "line 2 is ['2', False], and not a JSON object"),
        ('{"id": 1, "pass": false, "pass": true}\n', "it has 'pass' twice"),
    ],
)
def test_what_is_not_understood_is_refused_with_its_place(logs, text, said):
    assert said in logs.refusal(saved(text, "r.jsonl" if text[0] == "{" else "r.csv"))


def test_other_cells_of_a_column_settle_its_decimal_mark(logs):
    found = results(logs.read(saved("id;score\na;1,234\nb;0,5\n")))
    assert found["score"][0] == ("a", "scored", Decimal("1.234"))


def test_a_status_overrules_a_passing_score(logs):
    rows = "a,1,OK\nb,1,failed\nc,1,timed out\nd,1,skipped\n"
    assert logs.counts(saved(f"id,pass,status\n{rows}")) == (4, 1, 1, 1, 1)


def test_a_nested_error_counts_unless_it_is_part_of_the_question(logs):
    rows = "id,pass,inputs.error,outputs.error\na,1,KeyError,\nb,1,KeyError,down\n"
    assert logs.counts(saved(rows)) == (2, 1, 0, 1, 0)


def test_a_repeat_without_a_row_is_missing(logs):
    assert logs.counts(saved("id,pass,repeat\na,1,0\na,1,1\nb,1,1\n")) == (4, 3, 0, 0, 1)


def test_json_in_which_every_row_crashed_is_recorded(logs):
    path = saved('[{"id": 1, "error": {"message": "down"}}]', "r.json")
    assert logs.counts(path, *columns("pass=scores.right")) == (1, 0, 0, 1, 0)


def test_a_sorted_and_resaved_copy_is_the_same_run(logs):
    logs(saved("id,pass\na,true\na,false\nb,true\n"))
    assert logs(saved("ID;Pass\nb;YES\na;no\na;yes\n", "copy.csv"))["status"] == "repeated"


def test_questions_change_with_the_text_and_not_with_the_results(logs):
    def questions(rows):
        return logs.read(saved(f"id,pass,q\n{rows}"), columns=["question=q"]).questions

    assert questions("a,1,x\nb,0,y\n") == questions("b,1,y\na,1,x\n") != questions("a,1,x\nb,0,z\n")
    assert questions("a,1,x\nb,1,\n") is None


def test_one_table_is_of_one_model(logs):
    path = saved("id,pass,llm\na,1,big\na,0,small\n")
    assert "line 3 is of the model 'small'" in logs.refusal(path, *columns("model=llm"))


def test_a_folder_gives_the_tables_that_name_their_columns(logs):
    saved("id,pass\na,false\n", "out/r.csv")
    folder = saved("city,size\nKöln,1\n", "out/data.csv", "cp1252").parent
    found = logs(folder)
    assert (found["counts"]["fail"], len(found["otherFiles"])) == (1, 1)
    assert "data.csv: it has no column 'id'" in logs.refusal(folder, *columns("id=id"))
    saved("id,pass\nKöln,false\n", "out/more.csv", "cp1252")
    assert "save it as UTF-8" in logs.refusal(folder)


def test_the_original_keeps_the_columns(logs):
    entries = ["id=case", "pass=ok"]
    with (
        find_log(saved("case,ok\na,1\n"), entries).original() as file,
        tarfile.open(fileobj=file) as tar,
    ):
        table, kept = (tar.extractfile(entry).read() for entry in tar)
    assert (table, json.loads(kept)) == (b"case,ok\na,1\n", entries)


def test_a_table_fills_a_plan_and_a_shorter_one_does_not(logs, kya):
    named = columns("id=case", "pass=ok")
    like = "--like", saved("case,ok\na,1\nb,1\n")
    plan = kya("campaign", "plan", "--agent", "bot", *like, *named, "--json", *NOW).json
    flags = "--campaign", plan["campaign"], *named
    assert "does not fit the plan" in logs.refusal(saved("case,ok\na,1\n"), *flags)
    assert logs.counts(saved("case,ok\na,1\nb,0\n"), *flags) == (2, 1, 1, 0, 0)


def test_too_many_results_are_refused(logs, monkeypatch):
    monkeypatch.setattr(score_sheets, "MAX_RESULTS", 7)
    assert "times its scorers are more than 7" in logs.refusal(saved(CLEAN))
