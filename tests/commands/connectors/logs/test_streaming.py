"""The streaming parser reads what `json` reads, wherever the file is cut into pieces."""

import json

import pytest

from kya.commands.connectors.logs.streaming import values_at, values_at_each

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
