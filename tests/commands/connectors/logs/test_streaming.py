"""The streaming parser reads what `json` reads, wherever the file is cut into pieces."""

import json
import re
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kya.commands.connectors.logs import streaming
from kya.commands.connectors.logs.streaming import values_at, values_at_each
from kya.ledger import RefusedError
from tests.ledger.support import seeded

AWKWARD = r'["\\", "\"[NaN", NaN, -Infinity, "\ud83d\ude00", "\ude00", "\ud83dx", "\\ud83d", 12]'
READ = ["\\", '"[NaN', None, None, "\U0001f600", "\ufffd", "\ufffdx", "\\ud83d", 12]


def test_every_place_of_the_cut_gives_the_same(tmp_path):
    path = tmp_path / "log.json"
    for before_the_cut in range(len(AWKWARD)):
        path.write_text(" " * (65536 - before_the_cut) + AWKWARD)
        assert list(values_at(path, "item")) == READ


@pytest.mark.parametrize("order", [1, -1])
def test_several_parts_are_read_in_one_pass(tmp_path, order):
    members = [("a", {"x": [{"b": 0}], "b": [1, {"c": []}]}), ("b", 2), ("c", {"d": None})]
    (tmp_path / "log.json").write_text(json.dumps(dict(members[::order])))
    found = list(values_at_each(tmp_path / "log.json", {"a.b.item", "c"}))
    rows, last = [("a.b.item", 1), ("a.b.item", {"c": []})], [("c", {"d": None})]
    assert found == (rows + last if order == 1 else last + rows)


def _outcome(values):
    try:
        return repr(list(values))
    except RefusedError as error:
        return str(error)


_DOCUMENTS = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text('"\\[}N9e\ud83d\xe9'),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=12,
)


@seeded(600)
@given(
    _DOCUMENTS,
    st.sampled_from(["a", "item", "a.item", "item.b", "b.a"]),
    st.integers(1, 9),
    st.tuples(st.integers(0, 80), st.integers(0, 1), st.text('[]{},:" 1e.-t', max_size=1)),
)
def test_both_parsers_read_and_refuse_alike(tmp_path, document, prefix, piece, damage):
    text, (place, dropped, added) = json.dumps(document), damage
    (path := tmp_path / "log.json").write_text(f"{text[:place]}{added}{text[place + dropped :]} ")
    with mock.patch.object(streaming, "_PIECE", piece):
        in_one_pass = _outcome(value for _, value in values_at_each(path, {prefix}))
    by_events = _outcome(values_at(path, prefix))
    if in_one_pass != by_events:  # ijson overlooks a string that is begun after the document
        assert (by_events[0], in_one_pass[:20]) == ("[", "it is not valid JSON")
        with pytest.raises(json.JSONDecodeError):
            json.loads(path.read_text())


@seeded(300)
@given(st.lists(st.sampled_from(['"', '""', "[", "}", "9e", "+", "0100", "E", "NaN", "x", " "])))
def test_the_outline_misses_nothing_outside_strings(pieces):
    parts = (text := "".join(pieces)).split('"')
    outline, ends_in_string = streaming._outline(text)
    outside = '"'.join(parts[::2])
    assert ends_in_string == (len(parts) % 2 == 0)
    assert outline.replace(b"N", b"").decode() == re.sub(r"[^[}]", "", outside)
    assert b"N" in outline or not ("NaN" in outside or streaming._VAST_NUMBER.search(outside))


@pytest.mark.parametrize(
    ("value", "problem"),
    [
        ("9" * 601, "600 digits"),
        ("1E+01000", "exponent"),
        ("[" * 500 + "]" * 500, "nested"),
        ("[1 2]", "not valid JSON"),
    ],
    ids=lambda text: text[:10],
)
def test_a_part_that_is_passed_over_is_still_checked(tmp_path, value, problem):
    (path := tmp_path / "log.json").write_text(f'{{"a": 1, "b": {value}}}')
    with pytest.raises(RefusedError, match=problem):
        list(values_at_each(path, {"a"}))


def test_a_long_and_deep_part_is_passed_over(tmp_path):
    deep = "[" * 499 + ",".join(['"long"'] * 30_000) + "]" * 499
    (path := tmp_path / "log.json").write_text(f'{{"b": {deep}, "a": 1}}')
    assert list(values_at_each(path, {"a"})) == [("a", 1)]
