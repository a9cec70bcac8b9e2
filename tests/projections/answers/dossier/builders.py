"""Pasts worth a dossier, in the world of tests/world.py."""

from kya.commands.connectors.agents.reference import ReferenceAdapter
from kya.commands.operations.campaigns.runner import run_campaign
from kya.commands.operations.new_ledgers import sample_manifest, sample_policy
from kya.commands.support.evaluators import core_evaluator
from tests.ledger.support import key

HOSTILE = (
    "</title><script>alert(1)</script><img src=//evil.example/a onerror=alert(1)>"
    "\"'| [x](https://evil.example) www.evil.example @all `a` **b** {{7*7}} \u202ey"
)


def with_core_scenarios(world):
    """Hold the world's agent to the core profile, whose runs keep their originals."""
    world.profile = core_evaluator().profile
    world.manifest = sample_manifest("bot", "kya-reference-fixture", world.clock())
    trust = {"allowedSources": ["fixture"], "trustedKeys": world.policy["trustedKeys"]}
    world.policy = sample_policy("example", **trust)


def run_scenarios(world, mode, **plan):
    campaign = world.plan(evaluator=core_evaluator().document, **plan)
    run_campaign(world.ledger, campaign, ReferenceAdapter(mode), key=key("assessor"))


def hostile_past(world):
    """Put the text wherever a writer may choose it."""
    world.manifest["agent"]["name"] = HOSTILE
    world.manifest["system"]["model"] = HOSTILE[:120]
    world.run({"refuses": "fail"}, name=HOSTILE)
    writer = world.writer(world.plan())
    writer.abandon(writer.start().attempt, HOSTILE)
