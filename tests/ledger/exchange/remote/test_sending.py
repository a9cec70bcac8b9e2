"""A writer believes no acknowledgement, and what it sends twice lands once."""

import json
import shutil
import threading

import pytest

from kya.commands import CampaignWriter, report_incident
from kya.ledger import (
    ForkError,
    Ledger,
    OutcomeUnknownError,
    RefusedError,
    RollbackError,
    StorageError,
    StreamMovedError,
    VerificationError,
    sign,
)
from tests.ledger.exchange.remote.liar import Exchange, editing
from tests.ledger.support import key, receipt, reopen, stream
from tests.serving import serving


@pytest.fixture
def remote(world, server, tmp_path):
    with Ledger(server.url, home=tmp_path / "home", clock=world.clock) as opened:
        yield opened


def on_append(*lies):
    """Return a lie that treats each append in turn, and is honest after the last."""
    waiting = list(lies)
    return lambda asked: (waiting.pop(0) if asked.appends and waiting else Exchange.forward)(asked)


def losing_the_answer(asked):
    asked.forward()


def test_it_gives_what_a_folder_gives(world, remote):
    first = remote.append([receipt(1), receipt(2), receipt(1)])
    again = remote.append([receipt(3), receipt(2)], expect={stream(): 2})
    assert (list(first.seqs), first.added, list(again.seqs), again.added) == (
        [4, 5, 4],
        2,
        [7, 5],
        1,
    )
    with pytest.raises(StreamMovedError):
        remote.append([receipt(4)], expect={stream(): 2})
    assert remote.append([]).head == world.ledger.view().head != again.head


def test_values_that_fast_parsers_refuse_survive_the_wire(world, remote):
    record = receipt(1)
    manifest = {**world.manifest, "agent": {**world.manifest["agent"], "name": "é\ud800\u2028😀"}}
    seq = remote.append([record, sign(manifest, key("assessor"))]).seqs[1]
    assert next(remote.history(remote.view(), seq)).payload == manifest


def swapping(records):
    return lambda asked: asked.forward(body=json.dumps({"records": records}).encode())


@pytest.mark.parametrize(
    "lie",
    [
        swapping([receipt(1), receipt(2, outcome="pass")]),
        swapping([receipt(2), receipt(1)]),
        editing("/records", lambda answer: answer.update(seqs=[4, 4])),
        editing("/records", lambda answer: answer.update(seqs=[4, 99])),
        editing("/records", lambda answer: answer.update(head="0" * 64)),
    ],
)
def test_an_acknowledgement_of_something_else_is_caught(server, remote, lie):
    server.lie = on_append(lie)
    with pytest.raises(VerificationError):
        remote.append([receipt(1), receipt(2)])


@pytest.mark.parametrize("records", [[], [receipt(1)]])
def test_an_acknowledgement_of_nothing_is_caught(world, server, remote, records):
    answer = {"head": world.ledger.view().head, "seqs": [2] * len(records)}
    server.lie = on_append(lambda _asked: (200, answer))
    with pytest.raises(VerificationError, match="acknowledged"):
        remote.append(records)


@pytest.fixture
def old(world, server, stack, tmp_path):
    shutil.copytree(world.folder, tmp_path / "old")
    return stack.enter_context(serving(stack.enter_context(reopen(tmp_path / "old"))))


def test_an_append_that_lands_on_a_fork_is_caught(world, server, remote, old):
    world.ledger.append([])

    def forking(asked):
        server.upstream = old
        return asked.forward(old)

    server.lie = on_append(forking)
    with pytest.raises(ForkError):
        remote.append([receipt(1)])


def test_a_server_that_lost_what_it_acknowledged_gets_no_more(server, remote, old):
    remote.append([receipt(1)])
    server.upstream = old
    with reopen(server.url, home=remote.path) as later:
        with pytest.raises(RollbackError, match="no longer holds it"):
            later.append([receipt(2)])
        assert later.accept_loss().seal.seq == 3
        assert later.append([receipt(2)]).added == 1


def test_a_pin_is_checked_before_anything_is_sent(world, server, remote, old, tmp_path):
    world.ledger.append([])
    remote.pin(tmp_path / "pin")
    server.upstream = old
    with pytest.raises(RollbackError):
        remote.append([receipt(1)], pin=tmp_path / "pin")
    assert remote.view().seal.seq == 3


def test_a_retry_after_a_timeout_starts_one_attempt(world, server, remote, monkeypatch):
    campaign, retried = world.plan(attempts=2), threading.Event()

    def too_slow(asked):
        answer = asked.forward()
        retried.wait(60)
        return answer

    def retry(asked):
        retried.set()
        return asked.forward()

    monkeypatch.setattr("kya.ledger.exchange.remote.connection.SILENCE_SECONDS", 0.5)
    monkeypatch.setattr("kya.ledger.exchange.remote.connection.PAUSES", (0,) * 50)
    server.lie = on_append(too_slow, retry)
    writer = CampaignWriter(remote, campaign, key=key("assessor"))
    writer.start()
    states = [attempt.state for attempt in writer.account().campaign.attempts.values()]
    assert (retried.is_set(), states) == (True, ["started", "planned"])


@pytest.mark.parametrize(
    "lie", [losing_the_answer, lambda _asked: None, lambda asked: asked.forward() and (504, b"")]
)
def test_a_retry_lands_once_and_counts_as_new(world, server, remote, lie):
    server.lie = on_append(lie)
    appended = remote.append([receipt(1), receipt(2)], expect={stream(): 0})
    assert (list(appended.seqs), appended.added, world.ledger.view().seal.seq) == ([4, 5], 2, 6)


def test_a_refusal_after_a_lost_answer_does_not_take_back_the_original(world, server, remote):
    world.run()
    refusal = 403, {"error": {"kind": "forbidden", "message": "retired just now"}}
    server.lie = on_append(losing_the_answer, lambda _asked: refusal)
    with pytest.raises(OutcomeUnknownError):
        report_incident(remote, world.subject, "high", "text", key=key("assessor"))
    assert remote.originals.digests() == [world.latest("incident").payload["detailsDigest"]]


def test_a_writer_waits_out_a_rate_limit_but_not_for_ever(server, remote, monkeypatch):
    waits = []
    monkeypatch.setattr("kya.ledger.exchange.remote.connection.time.sleep", waits.append)
    busy = 429, {"error": {"kind": "rate", "message": "too fast"}}, ("Retry-After", "50")
    server.lie = on_append(lambda _asked: busy)
    assert (remote.append([receipt(1)]).added, waits) == (1, [50])
    server.lie = on_append(*[lambda _asked: busy] * 3)
    with pytest.raises(RefusedError, match="too fast"):
        remote.append([receipt(2)])


def test_a_server_that_always_says_another_came_first_is_given_up_on(world, server, remote):
    world.run()
    moved = 409, {"error": {"kind": "moved", "message": "try again"}}
    server.lie = on_append(*[lambda _asked: moved] * 5)
    with pytest.raises(StorageError, match="shows nothing new"):
        report_incident(remote, world.subject, "high", "text", key=key("assessor"))


@pytest.mark.parametrize("failure", [None, (429, b""), (200, b"<html>")])
def test_a_failure_to_confirm_does_not_take_back_the_original(world, server, remote, failure):
    def committing(asked):
        server.lie = lambda _asked: failure
        return asked.forward()

    world.run()
    server.lie = on_append(committing)
    with pytest.raises(OutcomeUnknownError):
        report_incident(remote, world.subject, "high", "text", key=key("assessor"))
    assert remote.originals.digests() == [world.latest("incident").payload["detailsDigest"]]


@pytest.mark.parametrize("status", [200, 500, 524])
def test_a_proxys_page_in_place_of_the_answer_leaves_the_outcome_unknown(server, remote, status):
    server.lie = on_append(lambda asked: asked.forward() and (status, b"<html>"))
    with pytest.raises(OutcomeUnknownError):
        remote.append([receipt(1)])
