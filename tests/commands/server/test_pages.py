"""No request reads the whole history, and `kya` gets the same answers all the same."""

from pathlib import Path

import pytest

from kya.commands.server import limits
from tests.ledger.support import contents, grow, hashed, new_ledger, reading, reopen, stream


@pytest.fixture
def tight(monkeypatch):
    for name in ("PAGE_BYTES", "WHOLE_REPLY_BYTES", "SCANNED_EVENTS", "UNDONE_EVENTS"):
        monkeypatch.setattr(limits, name, 2)
    monkeypatch.setattr(limits, "QUICKLY_UNDONE_EVENTS", 1)


def kind(response):
    assert response.status == 422, response.data
    return response.json()["error"]["kind"]


def test_a_request_for_too_much_is_refused_and_never_cut_short(world, serve, tight):
    campaign, old = world.run(), world.ledger.view().head
    world.run()
    client, asked = serve(world.ledger), {"names": [f"subject:{world.subject}"]}
    newest = world.ledger.view().head
    for path in (f"mentions/{old}", "bundles/subjects/bot", f"bundles/campaigns/{campaign}"):
        assert kind(client.get(f"/v1/{path}")) == "too-much"
    assert kind(client.post(f"/v1/heads/{newest}/streams", asked)) == "too-much"
    assert kind(client.post(f"/v1/heads/{old}/streams?start=0", asked)) == "old-head"
    assert kind(client.get(f"/v1/bundles/subjects/bot?head={old}")) == "old-head"
    assert client.get(f"/v1/mentions/{old}?start=0").json() == {"seqs": [], "resume": 2}


def test_streams_of_more_than_a_page_come_whole_to_a_client_that_knows_no_pages(
    ledger, serve, monkeypatch
):
    monkeypatch.setattr(limits, "PAGE_BYTES", 1)
    answer = serve().post(f"/v1/heads/{ledger.view().head}/streams", {"names": [stream()]}).json()
    assert (list(answer), len(answer["streams"][0]["events"])) == (["streams"], 3)


@pytest.mark.parametrize(
    "limit",
    [
        *(("PAGE_BYTES", size) for size in (0, 1500, 3000)),
        *(("QUICKLY_UNDONE_EVENTS", 0), ("UNDONE_EVENTS", 3), ("UNDONE_STREAMS", 1)),
        *(("SCANNED_EVENTS", 5), ("SCANNED_BYTES", 0)),
    ],
)
def test_each_head_reads_as_in_the_folder(ledger, serve, monkeypatch, limit):
    monkeypatch.setattr(limits, *limit)
    monkeypatch.setattr("kya.ledger.exchange.remote.wire.MAX_STREAMS", 3)
    same_at_each_head(ledger, serve(ledger).url)


@pytest.mark.thorough
def test_a_database_gives_the_same_pages(database, serve, monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "PAGE_BYTES", 1500)
    monkeypatch.setattr("kya.ledger.stores.postgres_tables._PAGE_EVENTS", 2)
    with new_ledger(tmp_path / "home", database=database) as ledger:
        grow(ledger)
        assert len(ledger.view(reading("a")).events(stream())) == 3
        same_at_each_head(ledger, serve(ledger).url)


def same_at_each_head(ledger, url):
    seals = [each for each in ledger.history(ledger.view()) if "seal" in each.type]
    needs = reading("a", "b", "c", "never written")
    assert len(seals) > 3
    with reopen(url) as remote:
        for seal in seals:
            here, there = (each.view(needs, head=seal.digest) for each in (ledger, remote))
            assert contents(there) == contents(here)
            found = [
                [event.seq for event in each.mentions(here, hashed("a"))]
                for each in (ledger, remote)
            ]
            assert found[0] == found[1]


def test_commands_answer_as_on_the_folder(kya, world, serve, tight):
    campaign, old = world.run(), world.ledger.view().head
    world.report()
    world.run()
    url = serve(world.ledger).url
    for words in (
        *(["audit"], ["log"], ["log", "--subject", "bot"], ["show", campaign]),
        *(["replay", old], ["audit", "--head", old]),
    ):
        here, there = (kya(*words, "--json", "--ledger", at).json for at in (world.folder, url))
        assert there | {"originals": 0} == here | {"originals": 0}  # a server hands out none
    for at, out in ((world.folder, "here"), (url, "there")):
        kya("export", "--subject", "bot", "--head", old, "--out", out, "--ledger", at)
    assert Path("there").read_bytes() == Path("here").read_bytes()
