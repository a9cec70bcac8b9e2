"""Which manifest a run is recorded under."""

from collections.abc import Callable

from ...ledger.log.events import Event
from ...ledger.log.views import View
from ...ledger.proofs.streams import agent_stream
from ...ledger.records.kya import MANIFEST, Manifest


def covers(manifest: Manifest, began: str, ended: str) -> bool:
    """Evidence from outside a manifest's dates could never count."""
    return bool(manifest["issuedAt"] <= began and ended < manifest["expiresAt"])


def reused(
    view: View, wanted: Manifest, began: str, ended: str, counts: Callable[[Event], bool]
) -> Manifest:
    """Prefer a manifest that differs only in its dates, so that runs gather on one subject."""
    for event in reversed(view.events(agent_stream(wanted["agent"]["id"]), MANIFEST)):
        known = event.claimed
        alike = all(
            known.get(name) == wanted.get(name)
            for name in wanted.keys() - {"issuedAt", "expiresAt"}
        )
        if alike and counts(event) and covers(known, began, ended):
            return event.payload
    return wanted
