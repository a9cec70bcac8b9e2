"""Each shortcut that a large log takes gives what the plain way gives."""

from collections import Counter
from datetime import UTC
from math import gcd
from xml.etree.ElementTree import Element, SubElement

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kya.commands.connectors.logs.eval_logs import Item, fingerprint, one_line
from kya.commands.connectors.logs.inspect_ai.samples import RunTimes
from kya.commands.connectors.logs.junit.cases import read_case
from kya.commands.connectors.logs.junit.files import parts
from kya.commands.connectors.logs.junit.runs import FirstReading, undated_run
from kya.commands.connectors.logs.settings import weighted_digest
from kya.ledger import RefusedError
from kya.ledger.format.times import to_time
from tests.ledger.support import seeded

HASHES = st.lists(st.integers(0, 5).map(fingerprint))
TAGS = ("failure", "error", "skipped", "flakyFailure", "system-out")


@seeded(100)
@given(HASHES, HASHES, st.integers(1, 3))
def test_a_set_of_questions_keeps_its_digest(questions, settings, repeats):
    counts = Counter(questions)
    weighted = {f"{each}*{count // gcd(*counts.values())}" for each, count in counts.items()}
    expected = fingerprint(sorted({*weighted, *settings}))
    assert weighted_digest(questions * repeats, *settings) == expected


@seeded(100)
@given(
    st.lists(
        st.builds(
            Item,
            st.text('a"\n\xe9\ud800', max_size=2),
            st.sampled_from(["pass", "fail"]),
            epoch=st.integers(1, 2),
            earlier_errors=st.integers(0, 2),
            duration_ms=st.none() | st.integers(0, 9) | st.floats(0, 2e9),
        )
    ),
    st.sampled_from([1, 1, 1, 501]),
)
def test_an_undated_run_keeps_its_id(items, repeats):
    def result(item):
        took = round(float(item.duration_ms or 0), 3)
        return {
            "id": one_line(item.id),
            "epoch": item.epoch,
            "outcome": item.outcome,
            **({"earlierErrors": item.earlier_errors} if item.earlier_errors else {}),
            **({"durationMs": took} if took <= 1e9 else {}),
        }

    results = sorted(map(result, items * repeats), key=lambda each: (each["id"], each["epoch"]))
    assert undated_run(items * repeats) == fingerprint(results)[:32]


@seeded(200)
@given(st.lists(st.tuples(st.sets(st.sampled_from(TAGS), max_size=2), st.booleans()), min_size=1))
def test_the_first_release_merged_the_tries_of_a_test(tries):
    reading, marks = FirstReading(), []
    for tags, is_unrun in tries:
        element = Element("testcase", name="a", time="1", status="notrun" if is_unrun else "run")
        element.extend([Element(tag) for tag in sorted(tags)])
        reading.take(element, read_case(element, "", skips_are_marked=False))
        marks.append((tags & set(TAGS[:3])) | ({"skipped"} if is_unrun else set()))
    outcomes = zip(TAGS, ("fail", "error", "missing"), strict=False)
    worst = next((outcome for tag, outcome in outcomes if tag in set().union(*marks)), "pass")
    reruns = marks[:-1].count(set()) + sum("flakyFailure" in tags for tags, _ in tries)
    merged = Item("a", worst, earlier_errors=reruns, duration_ms=1000 * len(tries))
    assert list(reading.items()) == [merged]


@seeded(100)
@given(
    st.dictionaries(
        st.sampled_from(["name", "classname", "file", "time", "status", "result"]),
        st.sampled_from(["", "failed", "skipped", "ok"]),
    ),
    st.booleans(),
)
def test_a_case_reads_the_same_with_a_child_that_says_nothing(attributes, skips_are_marked):
    element = Element("testcase", attributes)
    alone = read_case(element, "ok", skips_are_marked=skips_are_marked)
    SubElement(element, "system-out")
    assert read_case(element, "ok", skips_are_marked=skips_are_marked) == alone


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("before", [0, 16_370, 100_000])
def test_a_doctype_is_refused_however_late_it_comes(tmp_path, encoding, before):
    doctype = '<!DOCTYPE testsuite [<!ENTITY a "b">]>'
    text = f'<!--{"x" * before}--><!-- -->{doctype}<testsuite name="&a;"/>'
    (path := tmp_path / "report.xml").write_text(text, encoding)
    with pytest.raises(RefusedError, match="DOCTYPE"):
        list(parts(path))


@seeded(200)
@given(st.datetimes(timezones=st.just(UTC)))
def test_a_time_as_inspect_writes_it_is_cut_to_the_millisecond(moment):
    (times := RunTimes()).take(moment.isoformat(), moment.isoformat())
    assert times == RunTimes(to_time(moment), to_time(moment))
