"""What a server gives to readers, and to whom."""

import json
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from kya.ledger.proofs.merkle import Frontier, is_consistent, is_included, leaf_hash
from tests.ledger.support import edit_database, hashed, receipt
from tests.serving import kya_serve

TOKEN = "0123456789abcdef"


def test_proofs_hold_for_every_event_and_every_size(ledger, serve):
    client, view = serve(), ledger.view()
    events = client.get("/v1/events?start=0").json()["events"]
    leaves, tree, roots = [leaf_hash(event["header"].encode()) for event in events], Frontier(), {}
    for leaf in leaves:
        tree.add(leaf)
        roots[tree.size] = tree.root()
    assert (len(leaves), leaves[-1].hex()) == (12, view.head)

    def proof(kind, number):
        path = client.get(f"/v1/heads/{view.head}/{kind}/{number}").json()["path"]
        return [bytes.fromhex(each) for each in path]

    assert all(is_included(leaves[n], n, 11, proof("inclusion", n), roots[11]) for n in range(11))
    assert all(is_consistent(n, roots[n], 12, roots[12], proof("consistency", n)) for n in roots)
    for path in ("inclusion/11", "consistency/13"):
        assert client.get(f"/v1/heads/{view.head}/{path}").status == 404
    assert client.get(f"/v1/heads/{view.head[:40]}{'0' * 24}").status == 404


def test_a_served_slice_is_the_one_that_export_writes(kya, world, serve):
    campaign, local = world.run(), ("--ledger", world.folder)
    pinned = kya("pin", "--out", "my.pin", *local, "--json").json["head"]
    world.report()
    client = serve(world.ledger)
    for path, flags in {
        f"subjects/bot?extends={pinned}": ("--subject", "bot", "--pin", "my.pin"),
        f"subjects/{world.subject}?head={pinned}": ("--subject", world.subject, "--head", pinned),
        f"campaigns/{campaign}": ("--campaign", campaign),
    }.items():
        kya("export", "--out", "slice", *flags, *local)
        assert client.get(f"/v1/bundles/{path}").data == Path("slice").read_bytes()
    assert client.get(f"/v1/bundles/campaigns/{hashed(0)}").status == 404


def test_no_key_original_or_file_of_the_host_is_served(kya, world, serve):
    world.run()
    original = world.ledger.originals.put(b"a private story")
    Path("manifest.json").write_text(json.dumps(world.manifest))
    client = serve(world.ledger)
    for path in (
        *("/keys/ledger.key", "/ledger.db", f"/originals/{original}", f"/v1/originals/{original}"),
        *("/v1/bundles/subjects/manifest.json", "/v1/bundles/subjects/world/keys/ledger.key"),
    ):
        assert client.get(path).status == 404
    world.report()
    contents = json.loads(client.get("/v1/bundles/subjects/bot").data.splitlines()[0])
    assert (contents["originals"], len(world.ledger.originals.digests())) == ([], 2)


def test_a_token_guards_all_but_health(ledger, serve):
    client = serve(token=TOKEN)
    right = {"Authorization": f"Bearer {TOKEN}"}
    for path in ("/v1/head", "/v1/events?start=0", "/metrics", "/openapi.json"):
        wrong = ({}, {"Authorization": f"Bearer {TOKEN[:-1]}é"}, {"Authorization": TOKEN})
        assert [client.get(path, **given).status for given in (*wrong, right)] == [401] * 3 + [200]
    assert client.append(receipt(9)).status == 401
    assert client.post("/v1/records", {"records": [receipt(9)]}, **right).status == 200
    assert client.get("/health").json() == {"status": "ok"}


def test_without_a_token_another_hosts_name_needs_public(serve):
    private, public = serve(), serve(public=True)
    hosts = "ledger.example.org", "localhost.example.org:80", "localhost:80", "[::1]:80"
    assert [private.get("/v1/head", Host=host).status for host in hosts] == [403, 403, 200, 200]
    assert public.get("/v1/head", Host=hosts[0]).status == 200
    assert private.get("/v1/head", Host="localhost", **{"X-Forwarded-For": "::1"}).status == 403


def test_metrics_and_health_follow_the_ledger(ledger, serve):
    client = serve()

    def metrics():
        families = text_string_to_metric_families(client.get("/metrics").data.decode())
        samples = (sample for family in families for sample in family.samples)
        return {(each.name, *each.labels.values()): each.value for each in samples}

    client.append(receipt(8), receipt(9))
    client.append(receipt(9, signer="stranger"))
    found = metrics()
    names = "kya_records_total", "kya_commits_total", "kya_events", "kya_store_up"
    assert [found[name,] for name in names] == [2, 1, 15, 1]
    assert [found["kya_requests_total", "append", status] for status in ("200", "403")] == [1, 1]
    edit_database(ledger.path, "DELETE FROM events WHERE seq = 14")
    assert (client.get("/health").status, metrics()["kya_store_up",]) == (500, 0)


@pytest.mark.parametrize(
    ("flags", "token", "words"),
    [
        (["--host", "0.0.0.0"], "", "set KYA_TOKEN, or give --public"),
        (["--host", ""], "", "set KYA_TOKEN, or give --public"),
        (["--public"], TOKEN, "choose one"),
        ([], "short", "16 or more"),
        (["--ledger", "bundle"], "", "only a folder or a database"),
        (["--ledger", "keyless"], "", "--read-only"),
    ],
)
def test_an_unsafe_or_useless_start_is_refused(kya, ledger, monkeypatch, flags, token, words):
    ledger.export("bundle")
    ledger.mirror("keyless")
    monkeypatch.setenv("KYA_LEDGER", str(ledger.path))
    monkeypatch.setenv("KYA_TOKEN", token)
    monkeypatch.setattr(
        "kya.commands.server.connections.listen", lambda *_: pytest.fail("listened")
    )
    assert words in kya("serve", *flags, code=1).err


def test_a_missing_extra_is_named(kya, monkeypatch):
    monkeypatch.setattr("kya.commands.support.extras.find_spec", lambda _name: None)
    assert ".[server]" in kya("serve", code=1).err
    assert ".[postgres]" in kya("head", "--ledger", "postgresql:///x", code=1).err


def test_the_command_serves_loopback_with_its_token(kya, ledger, monkeypatch):
    with kya_serve(ledger.path, ledger.path, "--read-only", KYA_TOKEN=TOKEN) as (process, url):
        assert url.startswith("http://127.0.0.1:")
        assert "needs a token" in kya("head", "--ledger", url, code=1).err
        monkeypatch.setenv("KYA_TOKEN", TOKEN)
        assert kya("head", "--ledger", url).out.strip() == ledger.view().head
        taken = "--port", url.rpartition(":")[2], "--ledger", ledger.path
        assert "already in use" in kya("serve", *taken, code=1).err
        process.terminate()
        assert process.wait() == 0
