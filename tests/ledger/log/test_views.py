import itertools
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kya.ledger import Ledger, RefusedError, canon
from kya.ledger.format.errors import NotInSliceError
from kya.ledger.log.views import Shortcut
from kya.ledger.proofs.streams import StreamTip
from tests.ledger.support import (
    contents,
    hashed,
    new_ledger,
    reading,
    receipt,
    seeded,
    snapshot,
    stream,
)

SUBJECTS = "abcdefg"
COMMITS = st.lists(st.lists(st.sampled_from(SUBJECTS), max_size=9), min_size=1, max_size=6)


@seeded(12)
@given(commits=COMMITS, asked=st.sets(st.sampled_from(SUBJECTS), min_size=1))
def test_a_view_at_a_head_is_the_same_later_in_a_bundle_and_in_a_slice(
    tmp_path_factory, commits, asked
):
    folder, needs, numbers = tmp_path_factory.mktemp("views"), reading(*asked), itertools.count()
    model, seen = {subject: [] for subject in SUBJECTS}, {}
    with new_ledger(folder / "ledger") as ledger:
        for subjects in commits:
            records = [receipt(next(numbers), subject) for subject in subjects]
            for subject, record in zip(subjects, records, strict=True):
                model[subject].append(canon(record))
            ledger.append(records)
            view = ledger.view(needs)
            for subject in asked:
                assert [e.stored.record for e in view.events(stream(subject))] == model[subject]
            seen[view.head] = contents(view)
        ledger.export(folder / "whole")
        with Ledger(folder / "whole") as whole:
            for head, expected in seen.items():
                assert contents(ledger.view(needs, head=head)) == expected
                assert contents(whole.view(needs, head=head)) == expected
                whole.export(folder / "slice", needs, head=head)
                with Ledger(folder / "slice") as sliced:
                    assert contents(sliced.view(needs, head=head)) == expected


def test_needs_is_asked_again_with_what_was_read(ledger, heads):
    def needs(view):
        return [stream("b")] if stream("a") in view.streams else [stream("a")]

    assert set(ledger.view(needs).streams) == {"ledger", stream("a"), stream("b")}


def test_a_stream_that_was_not_read_or_not_sliced_is_never_empty(ledger, heads, tmp_path):
    with pytest.raises(KeyError):
        ledger.view().events(stream("b"))
    ledger.export(tmp_path / "slice", reading("a"))
    with Ledger(tmp_path / "slice") as sliced, pytest.raises(NotInSliceError, match=stream("b")):
        sliced.view(reading("b"))


def test_a_pasted_head_is_understood_and_a_mistyped_one_accuses_nobody(ledger, heads):
    assert ledger.view(head=f" {heads[0].upper()}\r\n").head == heads[0]
    for head in ("", "HEAD", heads[0][:32], heads[0] + "0"):
        for check in (ledger.view, ledger.audit):
            with pytest.raises(RefusedError, match="64 lowercase hex"):
                check(head=head)


def test_where_there_is_no_ledger_a_read_says_so_and_creates_nothing(tmp_path):
    for name, text in (("empty", ""), ("notes", "hello\n"), ("other", '{"a":1}\n')):
        (tmp_path / name).write_text(text)
    (tmp_path / "binary").write_bytes(b"\x89PNG\r\n\xff\xff")
    (tmp_path / "hollow").mkdir()
    (tmp_path / "hollow" / "ledger.db").touch()
    before = snapshot(tmp_path)
    for path in (tmp_path, tmp_path / "typo", *before):
        with pytest.raises(RefusedError), Ledger(path) as ledger:
            ledger.audit()
    assert snapshot(tmp_path) == before


def test_history_runs_newest_first_across_pages_and_stops_at_its_head(ledger):
    head = ledger.append([receipt(number) for number in range(250)]).head
    ledger.append([])
    view = ledger.view(head=head)
    for start, first in ((None, 252), (999, 252), (201, 201), (0, 0), (-1, -1)):
        assert [event.seq for event in ledger.history(view, start)] == list(range(first, -1, -1))


def test_mentions_finds_the_events_that_have_or_name_a_digest(ledger, heads, tmp_path):
    ledger.export(tmp_path / "slice", reading("a", "b"))
    with Ledger(tmp_path / "slice") as sliced:
        for source in (ledger, sliced):
            view = source.view(reading("a"))
            event = view.events(stream())[0]
            expected = {
                event.record_digest: [2],
                event.digest: [2, 3],
                view.head: [9],
                hashed(0): [],
            }
            for digest, seqs in expected.items():
                assert [found.seq for found in source.mentions(view, digest)] == seqs


def test_a_shortcut_reads_for_itself_and_is_told_whether_its_head_is_the_newest(tmp_path):
    told = []

    class Nothing(Shortcut):
        def __call__(self, _view):
            return [stream("a")]

        def read(self, reader):
            told.append(reader.is_at_newest_head)
            return reader.view

    with new_ledger(tmp_path) as ledger:
        view = ledger.view(Nothing())
        ledger.view(Nothing(), head=view.head)
    assert (told, stream("a") in view.streams) == ([True, False], False)


def test_a_writer_expects_the_lengths_of_unread_streams_unless_it_names_its_own(tmp_path):
    with new_ledger(tmp_path) as ledger:
        view = replace(ledger.view(reading("a")), unread={stream("b"): StreamTip()})
    assert (view.lengths()[stream("b")], view.lengths(stream("a"))) == (0, {stream("a"): 0})
