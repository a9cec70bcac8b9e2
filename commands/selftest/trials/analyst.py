"""The analyst's claim and catalog, and a policy that takes the recorder's word."""

from ....ledger.format.canonical import Json
from ....ledger.ledger import Ledger
from ....ledger.records.catalog import DEFAULT_CATALOG
from ....ledger.records.policy import LEDGER_POLICY
from ....profiles import core_profile
from ...connectors.catalogs.assets import asset
from ...operations.runtime.catalogs import commit_snapshot
from ...operations.runtime.claims import declare
from ...support.starters import starter_policy, trust_anchor

AGENT = "revenue-analyst"
RECORDER = "recorder"
CANONICAL, LEGACY = "finance.canonical_revenue", "finance.legacy_revenue"
_REPORT = "finance.revenue_report"


def begin(ledger: Ledger) -> Json:
    """Make the recorder's key, and return the policy."""
    recorder = ledger.keys.create(RECORDER).public
    policy = starter_policy(core_profile(), "evaluation", [ledger.keys.load().public])
    policy["trustedKeys"].append(trust_anchor(recorder, "capture-issuer"))
    grant = {"class": "boundary_observed", "routingEnforcedBy": "the script has no other client"}
    return {
        "schema": LEDGER_POLICY,
        "policy": policy,
        "observers": [{"keyId": recorder.id, **grant}],
    }


def claim(ledger: Ledger, version: str) -> str:
    """Every version declares the same. Return its name."""
    declare(ledger, name := f"{AGENT}@{version}", read_tools=["query"], canonical_only=True)
    return name


def snapshot(ledger: Ledger, *, has_edge: bool = True, failure: str | None = None) -> None:
    consumers = {CANONICAL: [_REPORT] if has_edge else [], LEGACY: [], _REPORT: []}
    assets = [
        asset(
            name,
            name,
            deprecated=name == LEGACY,
            replacement=CANONICAL if name == LEGACY else None,
            owners=["finance"],
            columns=[("day", "date"), ("revenue", "integer")],
            consumers=downstream,
        )
        for name, downstream in consumers.items()
    ]
    commit_snapshot(ledger, DEFAULT_CATALOG, "synthetic", [] if failure else assets, failure, None)
