"""Gathering from witnesses that are honest, down, wrong or ahead."""

from contextlib import contextmanager

import pytest

from kya.commands.operations.transparency.gathering import gather
from kya.ledger.format.times import HOUR, later
from kya.ledger.proofs.notes import MAX_NOTE_CHARACTERS
from tests.ledger.support import new_ledger
from tests.witnessing import Quiet, cosign, new_witness, web_server, witness_key, witness_serving


@contextmanager
def answering(status, text, media_type="text/plain"):
    class Handler(Quiet):
        def do_POST(self):  # noqa: N802
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(status)
            self.send_header("Content-Type", media_type)
            self.end_headers()
            self.wfile.write(text.encode())

    with web_server(Handler) as url:
        yield {"key": str(witness_key("w1")), "url": url}


def policy_of(world, *entries, **counts):
    return world.demanding(witnesses={"keys": list(entries), "quorum": 1, **counts})


def text_of(lines):
    return "".join(line.line() for line in lines)


def test_rounds_with_a_plain_and_an_auditing_witness(tmp_path, world):
    plain = new_witness(tmp_path / "plain", world.ledger)
    auditor = new_witness(tmp_path / "auditor", world.ledger, world.folder)
    with witness_serving(plain, world.clock) as one, witness_serving(auditor, world.clock) as two:
        policy = policy_of(world, one, two, quorum=2, auditing=1)
        for _ in range(3):
            world.run()
            assert world.currency(policy).triggers == ["unwitnessed"]
            assert gather(world.ledger, policy).json["failures"] == []
            assert world.currency(policy).reliable
    assert plain.fork_proofs() == auditor.fork_proofs() == []


def test_a_witness_that_is_down_costs_only_its_own_cosignature(tmp_path, world):
    with answering(200, "") as gone:
        pass
    with witness_serving(new_witness(tmp_path / "w", world.ledger), world.clock) as up:
        result = gather(
            world.ledger, policy_of(world, gone, up, {"key": str(witness_key("w2"))})
        ).json
    assert result["witnesses"]["met"]
    assert [(each["name"], each["conflict"]) for each in result["failures"]] == [
        ("w1", False),
        ("w2", False),
    ]


@pytest.mark.parametrize(
    ("reply", "reason", "conflict"),
    [
        ((200, "<html>"), "signature lines", False),
        ((200, "x" * (MAX_NOTE_CHARACTERS + 1)), "sends over", False),
        ((404, ""), "does not follow", False),
        ((403, ""), "does not trust", False),
        ((302, ""), "HTTP 302", False),
        ((503, "busy"), "busy", False),
        ((409, "soon", "text/x.tlog.size"), "not a plain decimal", False),
        ((409, "1\n", "text/x.tlog.size"), "keeps changing", False),
        ((409, "2\n", "text/x.tlog.size"), "another root", True),
        ((409, "99\n", "text/x.tlog.size"), "restored from a backup", True),
        ((422, "no"), "refuses this history", True),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_answer_is_reported_and_not_recorded(world, reply, reason, conflict):
    head = world.ledger.view().head
    with answering(*reply) as entry:
        result = gather(world.ledger, policy_of(world, entry)).json
    (failure,) = result["failures"]
    assert reason in failure["reason"]
    assert (failure["conflict"], result["witnesses"]["met"]) == (conflict, False)
    assert world.ledger.view().head == head


def test_false_foreign_and_future_lines_are_not_recorded(world):
    ledger = world.ledger
    (good,) = cosign(ledger, "w1")
    for lines, reason in [
        ([good._replace(value=good.value[:8] + bytes(64))], "does not match"),
        (cosign(ledger, "w2"), "no cosignature by the policy's key"),
        (cosign(ledger, "w1", at=later(world.clock(), HOUR)), "ahead of ours"),
    ]:
        with answering(200, text_of(lines)) as entry:
            assert reason in gather(ledger, policy_of(world, entry)).json["failures"][0]["reason"]
    with answering(200, text_of([*cosign(ledger, "w2"), good, good])) as entry:
        note = gather(ledger, policy_of(world, entry)).json["checkpoint"]
    assert (note.count(" w1 "), note.count(" w2 ")) == (1, 0)


def test_a_restored_backup_is_not_cosigned(tmp_path, world):
    with witness_serving(new_witness(tmp_path / "w", world.ledger), world.clock) as entry:
        world.run()
        assert gather(world.ledger, policy_of(world, entry)).json["witnesses"]["met"]
        with new_ledger(tmp_path / "backup", clock=world.clock) as backup:
            for _ in range(world.ledger.view().seal.seq):
                backup.append([])
            result = gather(backup, policy_of(world, entry)).json
    assert result["failures"][0]["conflict"]
    assert not result["witnesses"]["met"]
