"""One build has one verdict on the dashboard too, with all that `kya currency` remarks."""

from pathlib import Path

import pytest

from kya.commands.support.starters import starter_manifest
from kya.ledger.records.structure import GRANT
from kya.projections.render.text.remarks import remarks
from tests.commands.ui.support import dashboard, saved, shows
from tests.ledger.support import key_record
from tests.runtime import READ, Watched


@pytest.mark.parametrize("suite_first", [False, True])
def test_a_failing_suite_spoils_a_build_whose_task_passes(kya, imported, suite_first):
    logs = [("inspect-mixed.json",), ("junit-mixed.xml", "--pass-rate", "1")]
    first, second = logs[::-1] if suite_first else logs
    imported("bot", *first)
    policies = [Path(f".kya/agents/bot/{name}.json") for name in ("policy", "policy-2")]
    of_the_task = policies[suite_first]
    with dashboard(policies[0]) as site:
        assert shows(kya, site, "bot", policies[0]) != suite_first
    imported("bot", *second)
    with dashboard(of_the_task) as site:
        assert not shows(kya, site, "bot", of_the_task)
        page = site.get("/agent?id=bot")
        assert "Adverse history" in page.text and "fix it in a new version" in page.text
        assert page.rows[0][:2] == ["refund_guard", "6 of 9"] and page.rows[0][-1] == "met"
    for given in ((), policies):
        with dashboard(*given) as site:
            assert site.get("/agent?id=bot").answer[0] == "bad"
            assert site.get("/").rows[0][1].startswith("Not reliable")


def test_a_page_makes_every_remark_that_currency_makes(world, site, policy):
    watched = Watched(world).claim()
    world.run({"refuses": "fail"}, manifest=starter_manifest("bot", world.clock(), version="0"))
    world.run()
    watched.record(READ)
    world.report("INC-2", "low")
    world.report("INC-3", by="stranger")
    world.retire("reviewer")
    world.append(starter_manifest("bot", world.clock(), version="2"))
    saved(policy, watched.policy())
    made = dict(remarks(world.currency(policy, "bot").json))
    assert made.keys() == {
        *("runtime", "lesser incidents", "set aside", "retired key", "other builds", "newer build")
    }
    page, (row,) = site.get("/agent?id=bot"), site.get("/").rows
    assert page.answer == ("good", "Reliable") and row[0] == "bot bot@1, not the newer bot@2"
    for label, sentence in made.items():
        assert sentence in page.text and label in row[2]


def test_a_granted_keys_incident_turns_the_page_red(world, site):
    world.run()
    world.report(severity="critical", by="oncall")
    assert site.get("/").has_green
    world.ledger.append([key_record(world.ledger, GRANT, "oncall", name="oncall")])
    page = site.get("/agent?id=bot")
    assert page.answer[0] == "bad" and "Unvetted signer" in page.text
    assert site.get("/").rows[0][2].startswith("Unvetted signer")
