"""Appends that share a commit do not share their fate."""

import pytest

from kya.ledger import RefusedError, StreamMovedError
from kya.ledger.format.times import DAY, later
from kya.ledger.records.structure import GRANT, RETIREMENT
from kya.ledger.write.submissions import Batch, Submission
from tests.ledger.support import NOW, key_record, receipt, stream


def submission(*records, **terms):
    return Submission(Batch(records), **terms)


def test_those_that_pass_get_one_seal_and_the_others_leave_no_trace(ledger):
    ledger.append([key_record(ledger, RETIREMENT, "gone", compromisedSince=None)])
    first, moved, future, retired, overlapping = ledger.append_together(
        [
            submission(receipt(1), receipt(2), expect={stream(): 0}),
            submission(receipt(3), expect={stream(): 0}),
            submission(receipt(4), receipt(5, observedAt=later(NOW, DAY))),
            submission(receipt(6), receipt(7, signer="gone")),
            submission(receipt(2), receipt(8)),
        ]
    )
    assert [type(each) for each in (moved, future, retired)] == [
        StreamMovedError,
        *[RefusedError] * 2,
    ]
    assert (list(first.seqs), list(overlapping.seqs), overlapping.added) == ([4, 5], [5, 6], 1)
    audited = ledger.audit()
    assert (audited.findings.events, audited.view.at) == (8, NOW)
    assert first.head == overlapping.head == audited.view.head


def test_if_all_are_refused_nothing_is_sealed(ledger):
    head, stale = ledger.view().head, submission(receipt(1), expect={stream(): 3})
    assert [type(each) for each in ledger.append_together([stale] * 2)] == [StreamMovedError] * 2
    assert ledger.view().head == head


def test_only_a_retry_that_landed_whole_is_excused_from_expect(ledger):
    terms = {"expect": {stream(): 0}}
    head = ledger.append([receipt(1)], **terms).head
    landed, rival, partly = ledger.append_together(
        [
            submission(receipt(1), retry=True, **terms),
            submission(receipt(1), **terms),
            submission(receipt(1), receipt(2), retry=True, **terms),
        ]
    )
    assert (landed.head, type(rival), type(partly)) == (head, StreamMovedError, StreamMovedError)


def test_a_key_record_shares_no_commit(ledger):
    grant = key_record(ledger, GRANT, "partner", name="Partner")
    with pytest.raises(RefusedError, match="cannot share"):
        ledger.append_together([submission(receipt(1)), submission(grant)])
