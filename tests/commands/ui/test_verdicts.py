"""What the dashboard says of an agent, against `currency`, over every kind of source."""

import shutil
from contextlib import ExitStack

import pytest

from kya.commands.operations.slices import slice_needs
from kya.commands.support.starters import trust_anchor
from kya.ledger import Ledger
from kya.ledger.format.times import DAY, HOUR, later
from kya.projections.render.text.verdicts import verdict_words
from tests.commands.ui.support import saved, showing
from tests.ledger.support import edit_database, key, snapshot
from tests.postgres import cluster, database, sql  # noqa: F401
from tests.runtime import WRITE, Watched
from tests.serving import serving
from tests.witnessing import demand, witnessed

AGENT = "/agent?id=bot"
LEDGER_PAGES = "/", AGENT, "/events", "/universes", "/event?ref=0"


def agrees(site, verdict, at=""):
    """Return whether it is reliable, once the list and the agent's page both say as much."""
    listing, page = site.get(f"/?name=bot{at}"), site.get(AGENT + at)
    tone, words = page.answer
    assert words.lower() == verdict_words(verdict.json).replace("-", " ")
    assert (tone == "good") == listing.rows[0][1].startswith("Reliable") == verdict.reliable
    for trigger in verdict.triggers:
        assert trigger.replace("-", " ") in listing.rows[0][2].lower()
    return verdict.reliable


def test_the_verdict_follows_the_ledger_the_clock_and_the_policys_file(world, site, policy):
    assert "No agent matches" in site.get("/").text
    world.run()
    assert agrees(site, world.currency())
    world.report()
    assert not agrees(site, world.currency())
    world.resolve()
    assert agrees(site, world.currency())
    saved(policy, {**world.policy, "revokedSubjectDigests": [world.subject]})
    assert not agrees(site, world.currency(policy))
    saved(policy, world.policy)
    world.wait(2 * DAY)
    assert not agrees(site, world.currency())
    policy.write_text("{")
    assert site.get("/").rows[0][1] == "Not judged"


def test_an_earlier_head_is_judged_as_it_was(world, site):
    world.run()
    heads = [world.ledger.view()]
    for step in (world.report, world.resolve, lambda: world.run({"refuses": "fail"})):
        step()
        heads.append(world.ledger.view())
    world.wait(400 * DAY)
    for view, reliable in zip(heads, [True, False, True, False], strict=True):
        verdict = world.currency(head=view.head, now=view.at)
        for name in (view.head, view.seal.seq):
            assert agrees(site, verdict, f"&at={name}") == reliable
    first = site.get(f"{AGENT}&at={heads[0].seal.seq}")
    assert "earlier head" in first.text and "INC-1" not in first.text
    assert all("at=" in address for _, address in first.links if address.startswith("/event"))
    assert "No agent matches" in site.get("/?at=1").text


def test_a_given_time_is_used_as_currency_uses_it(world, policy):
    world.run()
    then = world.clock()
    world.wait(HOUR)
    world.append()
    for now, reliable in ((then, True), (later(then, 3 * DAY), False)):
        with showing(world.ledger, [policy], now=now) as site:
            assert agrees(site, world.currency(now=now)) == reliable


def test_a_policy_that_demands_witnesses_gets_them(world, site, policy):
    world.run()
    saved(policy, world.demanding(witnesses=demand(1)))
    assert not agrees(site, world.currency(policy))
    witnessed(world.ledger, "w1")
    for name in "acdefghi":  # other agents move the index on
        world.append({**world.manifest, "agent": {**world.manifest["agent"], "id": name}})
    assert agrees(site, world.currency(policy))
    then = world.ledger.view()
    world.run()
    assert not agrees(site, world.currency(policy))
    assert agrees(site, world.currency(policy, head=then.head, now=then.at), f"&at={then.head}")


def test_drift_shows_in_the_list(world, site, policy):
    watched = Watched(world).claim()
    world.run()
    watched.record(WRITE)
    saved(policy, watched.policy())
    assert not agrees(site, world.currency(policy))
    assert site.get("/").rows[0][-1].startswith("needs review")


@pytest.mark.parametrize("origin", ["its saved policy", "the policy of the plan"])
def test_a_policy_that_a_writer_chose_earns_no_green(world, origin):
    world.run(
        by="stranger",
        policy={**world.policy, "trustedKeys": [trust_anchor(key("stranger").public, "self")]},
    )
    if "plan" in origin:
        shutil.rmtree(world.folder / "agents")
    with showing(world.ledger) as site:
        listing = site.get("/")
        assert origin in listing.rows[0][1] and not listing.has_green
        assert "Reliable on their own terms1" in listing.text
        assert site.get(AGENT).answer == ("plain", "Reliable on its own terms")


@pytest.mark.parametrize("kind", ["folder", "bundle", "slice", "server", "postgresql"])
def test_every_source_shows_the_same_and_is_left_unchanged(world, policy, tmp_path, request, kind):
    world.run()
    world.report()
    location = tmp_path / "copy"
    if kind == "postgresql":
        location = request.getfixturevalue("database")
    if kind in ("bundle", "slice"):
        world.ledger.export(location, slice_needs("bot", None) if kind == "slice" else None)
    elif kind == "server":
        stack = ExitStack()
        request.addfinalizer(stack.close)
        location = stack.enter_context(serving(world.ledger))
    else:
        world.ledger.mirror(location)
    before = snapshot(tmp_path)
    with (
        Ledger(location, home=tmp_path / "home", clock=world.clock) as copy,
        showing(copy, [policy]) as site,
        showing(world.ledger, [policy]) as original,
    ):
        assert not agrees(site, world.currency())
        paths = ["/", "/events?agent=bot"]
        if kind != "slice":
            paths += [AGENT, "/events", "/universes", "/event?ref=3", "/?at=5"]
        for path in paths:
            assert site.get(path).html == original.get(path).html
    assert snapshot(tmp_path).keys() == before.keys()
    assert kind != "folder" or snapshot(location).items() <= before.items()


def has_failed(site):
    for path in LEDGER_PAGES:
        page = site.get(path, 409)
        assert page.answer == ("bad", "Failed") and not page.has_green
    return True


@pytest.mark.parametrize("is_served", [False, True])
@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM events WHERE seq = {}",
        "UPDATE events SET record = replace(record, 'high', 'low') WHERE seq = {}",
    ],
)
def test_damage_fails_every_page_from_then_on(world, policy, damage, is_served):
    world.run()
    world.report()
    incident = world.latest("incident").seq
    with ExitStack() as stack:
        location = stack.enter_context(serving(world.ledger)) if is_served else world.folder
        ledger = stack.enter_context(Ledger(location, home=world.folder, clock=world.clock))
        site = stack.enter_context(showing(ledger, [policy]))
        site.get("/")
        edit_database(world.folder, damage.format(incident))
        assert has_failed(site)


def test_a_damaged_database_fails(world, policy, database, tmp_path):  # noqa: F811
    world.run()
    world.report()
    world.ledger.mirror(database)
    dropping = f"DELETE FROM kya.events WHERE seq = {world.latest('incident').seq}"
    sql(database, f"SET session_replication_role = replica; {dropping}")
    with Ledger(database, home=tmp_path / "home") as copy, showing(copy, [policy]) as site:
        assert has_failed(site)


def test_an_edited_bundle_does_not_open(kya, world, tmp_path):
    world.run({"refuses": "fail"})
    world.ledger.export(bundle := tmp_path / "bundle")
    bundle.write_text(bundle.read_text().replace('"fail"', '"pass"'))
    assert "Open" not in kya("ui", "--ledger", bundle, "--port", "0", code=3).out


@pytest.mark.parametrize("change", ["rollback", "fork"])
def test_a_history_swapped_under_it_fails(world, policy, tmp_path, change):
    world.run()
    world.ledger.mirror(clean := tmp_path / "clean")
    shutil.copytree(world.folder / "keys", clean / "keys", dirs_exist_ok=True)
    world.report()
    world.ledger.mirror(shown := tmp_path / "shown")
    with Ledger(clean, clock=world.clock) as other:
        for _ in range(5 if change == "fork" else 0):
            other.append([])
    with Ledger(shown, clock=world.clock) as ledger, showing(ledger, [policy]) as site:
        shutil.rmtree(shown)
        clean.rename(shown)
        assert has_failed(site)


def test_a_pin_catches_a_copy_that_was_cut_earlier(kya, world, tmp_path):
    world.run()
    world.ledger.export(tmp_path / "old")
    world.report()
    world.ledger.pin(tmp_path / "pin")
    assert "rolled back" in kya("ui", "--ledger", "old", "--pin", "pin", "--port", "0", code=3).err
