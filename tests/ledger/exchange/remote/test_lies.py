"""A server that lies never gets a green, and one that is merely broken raises no alarm."""

import json
import shutil
from pathlib import Path

import pytest

from kya.ledger.format.canonical import sha256
from tests.ledger.exchange.remote.liar import editing
from tests.ledger.support import forging, receipt, reopen
from tests.serving import serving


@pytest.fixture
def check(kya, world, server):
    """The gate, on a subject that passes at first."""
    world.run()
    Path("policy.json").write_text(json.dumps(world.policy))
    kya("pin", "--out", "my.pin", "--ledger", server.url)

    def run(code, *place):
        asked = "--subject", world.subject, "--policy", "policy.json", "--now", world.clock()
        place = place or ("--pin", "my.pin")
        return kya("check", *asked, *place, "--ledger", server.url, code=code)

    run(0)
    return run


@pytest.fixture
def old(world, check, stack, tmp_path):
    """A copy of the ledger as it is now, with its keys, and a server for it."""
    shutil.copytree(world.folder, tmp_path / "old")
    copy = stack.enter_context(reopen(tmp_path / "old"))
    copy.clock = world.clock
    copy.url = stack.enter_context(serving(copy))
    return copy


def each_event(edit):
    def everywhere(answer):
        for holder in answer.get("streams", [answer]):
            if "events" in holder:
                holder["events"] = [event for event in map(edit, holder["events"]) if event]

    return editing("/", everywhere)


def without_incidents(event):
    return None if "kya.incident/v1" in event["header"] else event


def test_an_honest_server_shows_the_incident(world, check):
    world.report()
    assert "incident-open" in check(2).out


def test_a_dropped_incident_is_a_failed_proof(kya, world, server, check):
    world.report()
    server.lie = each_event(without_incidents)
    assert "dropped" in check(3).err
    for command in (["audit"], ["log"], ["export", "--out", "out"], ["log", "--subject", "bot"]):
        kya(*command, "--ledger", server.url, code=3)
    assert not Path("out").exists()


def test_a_stream_from_before_the_incident_does_not_fit_the_new_head(world, server, check):
    earlier, later = world.ledger.view().head, world.report().head
    server.lie = lambda asked: asked.forward(
        path=asked.path.replace(f"{later}/str", f"{earlier}/str")
    )
    assert "not as sealed" in check(3).err


@pytest.mark.parametrize(
    "edit",
    [
        lambda streams: streams.pop(),
        lambda streams: streams[-1].update(events=[], entry=None),
        lambda streams: streams[-1].update(events=[], entry=None, siblings=[]),
        lambda streams: streams[-1]["events"].reverse(),
    ],
)
def test_a_stream_cannot_be_left_out_emptied_or_reordered(world, server, check, edit):
    def lie(asked):
        about_it = world.subject.encode() in (asked.body or b"")
        return editing("/streams", lambda answer: about_it and edit(answer["streams"]))(asked)

    server.lie = lie
    check(3)


def test_an_old_head_fails_a_pin_that_has_seen_more_and_goes_stale_for_others(
    world, server, check, old
):
    shutil.copy("my.pin", "behind.pin")
    head = world.report().head
    check(2)
    server.upstream = old.url
    assert "rolled back" in check(3).err
    assert "not in this ledger" in check(3, "--head", head).err
    world.wait(25 * 3600 * 1000)
    assert "head-stale" in check(2, "--pin", "behind.pin").out


def test_another_head_than_the_one_asked_for_is_caught(world, server, check):
    earlier, later = world.ledger.view().head, world.report().head
    server.lie = lambda asked: asked.forward(path=asked.path.replace(later, earlier))
    assert "not the seal that was asked for" in check(3, "--head", later).err


def test_a_fork_fails_the_pin_and_leaves_it_as_it_was(world, server, check, old):
    world.report()
    check(2)
    pinned = Path("my.pin").read_bytes()
    for _ in range(4):
        old.append([])
    server.upstream = old.url
    assert "forked" in check(3).err
    assert Path("my.pin").read_bytes() == pinned


def test_an_audit_of_one_history_does_not_vouch_for_a_head_of_another(
    kya, world, server, check, old
):
    forked = old.append([receipt(1)]).head
    world.report()
    world.ledger.append([])
    server.lie = lambda asked: asked.forward(old.url if forked in asked.path else None)
    assert "fork" in kya("audit", "--head", forked, "--ledger", server.url, code=3).err


def test_the_events_of_a_fork_do_not_pass_under_the_true_head(kya, world, server, check, old):
    old.append([receipt(1)])
    world.ledger.append([receipt(2)])
    server.lie = lambda asked: asked.forward(old.url if "/events" in asked.path else None)
    for command in (["audit", "--ledger"], ["log", "--ledger"]):
        kya(*command, server.url, code=3)
    kya("mirror", server.url, "copy", code=3)
    assert not Path("copy/ledger.db").exists()


@pytest.mark.parametrize("mend_header", [False, True])
def test_an_altered_record_is_caught(kya, world, server, check, mend_header):
    world.run({"refuses": "fail"})

    def passing(event):
        record = event["record"].replace('"outcome":"fail"', '"outcome":"pass"')
        was, now = (sha256(text.encode()).hex() for text in (event["record"], record))
        header = event["header"].replace(was, now) if mend_header else event["header"]
        return {"header": header, "record": record}

    server.lie = each_event(passing)
    check(3)
    for command in ("audit", "log"):
        kya(command, "--ledger", server.url, code=3)


def test_an_export_takes_no_events_but_those_that_were_audited(kya, world, server, check):
    pages = []

    def second_time(answer):
        pages.append(answer)
        if len(pages) > 1:
            answer["events"][4] = answer["events"][5]

    server.lie = editing("/events", second_time)
    kya("export", "--out", "out", "--ledger", server.url, code=3)
    assert (len(pages), Path("out").exists()) == (2, False)


def test_a_head_sealed_by_another_key_is_caught(world, server, check):
    with forging(world.ledger) as forger:
        forger.seal("impostor")
    assert "not signed by the ledger key" in check(3).err


@pytest.mark.parametrize(
    "answer",
    [
        None,
        (200, b"<html>Sign in to the hotel's network</html>"),
        (200, b'{"seal": {"hea', ("Content-Length", 99)),
        (200, {"seal": None}),
        (200, b"[" * 100_000),
        (404, b"Not Found"),
        (500, {"error": 7}),
        (502, b"<html>Bad gateway</html>"),
        (429, b"", ("Retry-After", "999999")),
        (422, {"error": {"kind": "refused", "message": "\x1b[2J\nforged line" * 1000}}),
    ],
    ids=lambda answer: str(answer)[:30],
)
def test_a_broken_server_is_one_short_refusal_and_no_alarm(kya, server, answer):
    server.lie = lambda _asked: answer
    ran = kya("head", "--ledger", server.url, code=1)
    assert (ran.err.count("\n"), "\x1b" in ran.err, len(ran.err) < 1000) == (1, False, True)


def test_an_endless_reply_is_cut_off(kya, server, monkeypatch):
    monkeypatch.setattr("kya.ledger.exchange.remote.connection.MAX_REPLY_BYTES", 100)
    assert "over 100 bytes" in kya("head", "--ledger", server.url, code=1).err


def test_the_token_follows_no_redirect_and_is_never_repeated(kya, server, monkeypatch):
    monkeypatch.setenv("KYA_TOKEN", token := "a-token-of-some-length")
    server.lie = lambda _asked: (307, b"", ("Location", f"{server.upstream}/v1/head"))
    assert "redirects" in kya("head", "--ledger", server.url, code=1).err
    server.lie = lambda _asked: (403, {"error": {"kind": "forbidden", "message": f"no {token}"}})
    assert "no ***" in kya("head", "--ledger", server.url, code=1).err


@pytest.mark.parametrize(("part", "resume"), [("/streams", 0), ("/streams", 1), ("/mentions", 0)])
def test_pages_that_never_end_are_given_up(kya, world, server, part, resume):
    server.lie = editing(part, lambda answer: answer.update(resume=resume))
    assert "as a ledger does" in kya("show", "f" * 64, "--ledger", server.url, code=1).err


def test_a_page_that_skips_an_event_is_a_failed_proof(world, server, check, monkeypatch):
    monkeypatch.setattr("kya.commands.server.limits.PAGE_BYTES", 0)
    check(0)
    server.lie = editing("/streams", lambda answer: answer.pop("resume", None))
    check(3)


def test_a_head_called_too_old_is_still_held_to_its_events(world, server, check):
    def too_old(lie):
        refusal = 422, {"error": {"kind": "old-head", "message": "too old"}}
        return lambda asked: refusal if "/streams" in asked.path else lie(asked)

    world.report()
    server.lie = too_old(lambda asked: asked.forward())
    assert "incident-open" in check(2).out
    server.lie = too_old(each_event(without_incidents))
    check(3)
