"""Campaigns, the log, universes, cases and others' files, and what the server refuses."""

import json
import subprocess
from urllib.request import urlopen

import pytest

from kya.commands import currency
from kya.commands.operations.dossiers import dossier
from kya.commands.operations.universes import Changes, create_universe, fork_universe
from kya.commands.ui import agents, directory, log
from kya.commands.ui.server import MAX_UPLOAD_BYTES
from tests.commands.ui.support import showing
from tests.ledger.support import key, receipt
from tests.serving import KYA


def paged(site, path, label):
    """Return the first column of every page that the link with this label leads on to."""
    found = []
    while path:
        page = site.get(path)
        found += [row[0] for row in page.rows]
        path = next((address for words, address in page.links if words.endswith(label)), None)
    return found


def test_a_campaign_lists_every_planned_attempt(world, site):
    campaign = world.run({"refuses": "fail"}, campaign=world.plan(120))
    writer = world.writer(campaign)
    writer.abandon(writer.start().attempt, "out of credit")
    failed, abandoned, *_ = site.get(f"/campaign?id={campaign}").rows
    assert "1 fail" in failed[3] and abandoned[2] == "abandoned out of credit"
    assert len(set(paged(site, f"/campaign?id={campaign}", "Next"))) == 120


@pytest.mark.parametrize("walked", [7, 4000])
def test_paging_the_log_shows_each_match_once(world, site, monkeypatch, walked):
    monkeypatch.setattr(log, "_WALKED_PER_PAGE", walked)
    campaign = world.run()
    world.ledger.append([receipt(number, signer="reviewer") for number in range(60)])
    world.report()
    events = list(world.ledger.history(world.ledger.view()))
    filters = {
        "": lambda event: "seal" not in event.type,
        "type=seal": lambda event: "seal" in event.type,
        "type=receipt": lambda event: "evidence" in event.type,
        "type=receipt&search=1": lambda event: "evidence" in event.type,
        f"signer={key('reviewer').id}": lambda event: event.key_id == key("reviewer").id,
        f"campaign={campaign}": lambda event: (
            f"campaign:{campaign}" in event.header.streams
            or ("evidence" in event.type and event.key_id == key("assessor").id)
        ),
        "agent=bot": lambda event: f"subject:{world.subject}" in event.header.streams,
        f"since={world.clock()}": lambda event: "incident" in event.type,
    }
    for query, matches in filters.items():
        expected = [str(event.seq) for event in events if matches(event)]
        assert expected and paged(site, f"/events?{query}", "Older events") == expected, query
        forwards = paged(site, f"/events?{query}&after=0", "Newer events")
        assert sorted(forwards) == sorted(set(expected) - {"0"}), query


@pytest.mark.parametrize("walk_up_to", [0, 50_000])
def test_paging_the_agents_shows_each_once(world, site, monkeypatch, walk_up_to):
    monkeypatch.setattr(directory, "_WALK_UP_TO", walk_up_to)
    monkeypatch.setattr(agents, "AGENTS_PER_PAGE", 2)
    monkeypatch.setattr(agents, "SECONDS_PER_PAGE", 60)
    agent = world.manifest["agent"]
    world.append(*({**world.manifest, "agent": {**agent, "id": name}} for name in "edcba"))
    assert [cell.split()[0] for cell in paged(site, "/", " more")] == list("abcde")
    assert not site.get("/").has_green

    monkeypatch.setattr(agents, "SECONDS_PER_PAGE", 0)
    hurried = site.get("/?after=b")
    links = dict(hurried.links)
    assert (len(hurried.rows), links["d"]) == (1, "/agent?id=d")
    assert [row[0].split()[0] for row in site.get(links["Judge all 2"]).rows] == ["c", "d"]


def test_forks_stand_under_their_parents_and_every_link_leads_somewhere(world, site):
    world.run()
    world.report()
    world.resolve()
    root = create_universe(world.ledger, "bot", world.policy, "Fit to ship?").json["universe"]
    create_universe(world.ledger, "bot", world.policy, "Another question")
    fork_universe(world.ledger, root, "The key leaked", Changes(revoked_keys=[key("assessor").id]))
    tree = site.get("/universes")
    labels = [words for words, address in tree.links if address.startswith("/universe?")]
    assert labels == ["Fit to ship?", "The key leaked", "Another question"]
    assert "The key leaked Not reliable" in tree.text and not tree.has_green
    reached = site.crawl()
    assert reached >= {"/agent", "/build", "/campaign", "/event", "/universe", "/case", "/claimed"}


def test_the_five_cases_need_no_ledger_and_are_labelled_synthetic():
    answers = {
        "careful": ("good", "Qualified"),
        "unsafe": ("bad", "Blocked"),
        "unknown": ("warn", "Insufficient evidence"),
        "tampered": ("warn", "Insufficient evidence"),
        "revoked": ("bad", "Revoked"),
    }
    with showing(None) as site:
        assert [row[0].lower() for row in site.get("/").rows] == list(answers)
        for name, answer in answers.items():
            page = site.get(f"/case?name={name}")
            assert (page.answer, "Synthetic." in page.text) == (answer, True)
        site.get("/events", 404)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_assessment_file_is_only_a_claim(world, site, encoding):
    world.run()
    verdict = world.currency()
    for document in (verdict.report, verdict.json):
        page = site.upload(json.dumps(document).encode(encoding))
        assert page.answer == ("warn", "Claimed, not verified") and not page.has_green
        assert "notice bad" not in page.html
    edited = json.dumps({**verdict.report, "agentName": "other"}).encode(encoding)
    assert "notice bad" in site.upload(edited).html


@pytest.mark.parametrize("make", [dossier, currency])
def test_a_file_that_says_no_is_shown_as_no_whatever_its_run_scored(world, site, make):
    world.run()
    world.report(severity="critical")
    document = make(world.ledger, "bot", world.policy).json
    page = site.upload(json.dumps(document).encode())
    assert page.answer == ("bad", "Not reliable, says the file") and not page.has_green
    assert "Incident open" in page.text and "Qualified" not in page.text
    assert "Claimed score" not in page.text
    assert "no verdict" in site.upload(json.dumps(world.currency().report).encode()).text
    site.upload(json.dumps({**document, "reliable": "no"}).encode(), 400)


def test_a_file_that_admits_a_contradiction_shows_it(world, site):
    world.run()
    document = dossier(world.ledger, "bot", world.policy).json
    assert "contradict it" not in site.upload(json.dumps(document).encode()).text
    document["dossier"]["blindSpots"].append({"id": "contradictory-originals"})
    assert "contradict it" in site.upload(json.dumps(document).encode()).text


def test_bad_input_gets_a_refusal(world, site):
    world.run()
    for content in (b"", b"{", b"[]", b"\xff\xff\xff\xfd", b"[" * 100_000, b'{"assessment": 1}'):
        site.upload(content, 400)
    odd = {"Content-Type": "multipart/form-data; a*"}
    site.get("/claimed", 400, method="POST", body=b"{}", headers=odd)
    site.upload(b" " * MAX_UPLOAD_BYTES, 413)
    for path in (
        *("/agent", "/agent?id=%00", "/campaign?id=x", f"/campaign?id={'0' * 64}", "/universe"),
        *("/event?ref=999", "/events?before=-1", "/events?since=x", "/events?agent=a&subject=b"),
        *("/?at=x", "/?at=0", f"/?at={'9' * 5000}", f"/?at={'0' * 64}", f"/universe?id={'0' * 64}"),
    ):
        site.get(path, 400)
    for path in ("/nowhere", "/../ledger.db", "/agent?id=nobody", "/case?name=x"):
        site.get(path, 404)
    assert site.get("/").has_green  # none of it was taken for damage


def test_only_loopback_names_and_reading_are_answered(site):
    for host in ("evil.example", "localhost.evil.example", "127.0.0.1@evil.example", ""):
        for method in ("GET", "POST"):
            refusal = site.get("/claimed", 421, method=method, headers={"Host": host})
            assert "example.org" not in refusal.html
    site.get("/", headers={"Host": "LOCALHOST:9"})
    site.get("/", 405, method="POST")
    site.get("/", 501, method="DELETE")


def test_the_command_serves_on_loopback_and_names_a_port_in_use(kya, world, policy):
    world.run()
    flags = ["ui", "--ledger", world.folder, "--policy", policy, "--now", world.clock(), "--port"]
    with subprocess.Popen([KYA, *flags, "0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            url, _, token = server.stdout.readline().split()[-1].partition("?token=")
            assert len(token) == 32
            assert url.startswith("http://127.0.0.1:")
            with urlopen(f"{url}agent?id=bot") as response:
                assert 'class="answer good"' in response.read().decode()
            assert "--port" in kya(*flags, url.strip("/").rpartition(":")[2], code=1).err
        finally:
            server.terminate()
