"""Which stored copy of a KYA campaign file speaks."""

import pytest

from kya.commands.operations.campaigns.kya_campaigns import store, verify_stored
from kya.ledger import RefusedError, digest
from kya.ledger.records.universe import STORED_CAMPAIGN
from kya.projections.campaigns.kya_files import SIGNATURES_ONLY
from tests.ledger.support import key
from tests.projections.kya.campaign_builder import CampaignFile


def test_only_copies_that_the_plans_key_signed_can_show_a_fork(world):
    plan = digest(CampaignFile().plan)
    with pytest.raises(RefusedError, match="no KYA campaign file"):
        verify_stored(world.ledger, plan, SIGNATURES_ONLY)
    store(world.ledger, CampaignFile().complete("a-001").json())
    spoiled = CampaignFile().error("a-001").add("started", "a-002", key=key("stranger"))
    world.append({"schema": STORED_CAMPAIGN, "file": spoiled.json()}, by="stranger")
    found = verify_stored(world.ledger, plan, SIGNATURES_ONLY).json
    assert (found["valid"], found["copies"], found["setAside"]) == (True, 1, 1)
    forked = store(world.ledger, CampaignFile().error("a-001").json()).json
    assert (forked["valid"], forked["problems"][-1]["code"]) == (False, "forked")
