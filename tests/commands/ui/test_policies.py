"""Which policy a page holds an agent to, on real logs, against `kya currency`."""

import json
import shutil
from itertools import permutations
from pathlib import Path

from kya.commands.support.starters import starter_profile, trust_anchor
from kya.ledger import digest
from tests.commands.ui.support import dashboard, saved, showing, shows
from tests.ledger.support import key
from tests.runtime import WRITE, Watched


def test_two_agents_of_one_profile_are_each_held_to_their_own_policy(kya, imported):
    calm, risky = imported("calm"), imported("risky")
    kya("key", "new", "oncall")
    kya("policy", "trust", risky, "oncall", "--role", "self")
    report = "--severity", "critical", "--details", "Refunded twice", "--key", "oncall"
    kya("incident", "report", "--subject", "risky", *report)
    kya("policy", "set", risky, "--require-planned-runs")
    for order in permutations([calm, risky]):
        with dashboard(*order) as site:
            assert shows(kya, site, "calm", calm) and not shows(kya, site, "risky", risky)
            assert "incident open" in site.get("/?name=risky").rows[0][2].lower()


def test_a_green_needs_every_policy_that_could_apply(kya, imported):
    own = imported("bot")
    lenient, strict = (Path(shutil.copy(own, name)) for name in ("lenient.json", "strict.json"))
    kya("policy", "set", strict, "--require-planned-runs")
    for order in (*permutations([lenient, strict]), (own, strict)):
        with dashboard(*order) as site:
            assert not shows(kya, site, "bot", strict) and not site.get("/").has_green
            assert "Reliable by this one alone" in site.get("/agent?id=bot").text
    with dashboard(lenient, own) as site:
        assert site.get("/agent?id=bot").answer == ("good", "Reliable")


def test_a_policy_that_gives_no_answer_allows_no_green(world, policy, tmp_path):
    world.run()
    world.run(by="reviewer", evaluator="e" * 64)
    pinned = saved(tmp_path / "pinned.json", world.demanding(evaluatorDigest="e" * 64))
    assert world.currency(pinned).reliable
    with showing(world.ledger, [pinned, policy]) as site:
        page = site.get("/agent?id=bot")
        assert page.answer == ("warn", "Not judged") and "2 evaluators" in page.text
        assert not site.get("/").has_green


def test_no_policy_is_borrowed_from_an_agent_that_ran_something_else(kya, imported):
    policy = imported("bot")
    imported("other", "junit-mixed.xml")
    with dashboard(policy) as site:
        assert shows(kya, site, "bot", policy)
        for page in (site.get("/?name=other"), site.get("/agent?id=other")):
            assert "Not judged" in page.text and "add its own with --policy" in page.text
            assert str(policy) not in page.text


def test_a_stranger_cannot_bring_in_another_policy(world, policy, tmp_path):
    world.run()
    world.profile = starter_profile("other", "1", {"refuses": "a", "answers": "b"})
    other = {**world.policy, "profileDigest": digest(world.profile)}
    trusting = {**other, "trustedKeys": [trust_anchor(key("stranger").public, "self")]}
    world.run(by="stranger", policy=trusting)
    with showing(world.ledger, [saved(tmp_path / "other.json", other), policy]) as site:
        assert site.get("/agent?id=bot").answer == ("good", "Reliable")


def test_an_agent_that_was_only_recorded_shows_its_drift(world, policy):
    watched = Watched(world).claim()
    watched.record(WRITE)
    policy.write_text(json.dumps(watched.policy()))
    with showing(world.ledger, [policy]) as site:
        listing = site.get("/")
        assert listing.rows[0][-1].startswith("needs review") and not listing.has_green
