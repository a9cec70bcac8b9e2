"""The six inputs of an assessment, from a reference agent on the core scenarios."""

from kya.commands.support.evaluators import core_evaluator
from kya.commands.support.starters import starter_manifest, starter_policy
from kya.ledger.format.envelopes import sign
from kya.ledger.format.keys import SigningKey
from kya.projections.campaigns.scenarios.fixtures import run_fixture

KEY = SigningKey(bytes([42]) * 32)
NOW = "2026-03-01T09:00:00.000Z"


def fixture_inputs(mode="careful", **policy_changes):
    evaluator, manifest = core_evaluator(), starter_manifest("refund-bot", NOW)
    policy = starter_policy(evaluator.profile, manifest["scope"]["id"], [KEY.public])
    receipts = run_fixture(mode, evaluator, manifest, f"run-{mode}", NOW).receipts
    return {
        "manifest": manifest,
        "profile": evaluator.profile,
        "policy": {**policy, "allowedSources": ["fixture"], **policy_changes},
        "evidence": [sign(receipt, KEY) for receipt in receipts],
        "evaluatorDigest": evaluator.digest,
        "now": NOW,
    }
