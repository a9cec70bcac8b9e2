"""How far a relying party takes a runtime record: its signer's class, and any doubt about it."""

from ...ledger.canonical import Json
from ...ledger.events import Event
from ...ledger.records.runtime import SOURCE_CLASSES
from ...ledger.views import View
from ..corrections import Corrections
from ..policy import Policy
from .gate import lower_class


class Standing:
    def __init__(self, view: View, policy: Policy) -> None:
        self.view, self.policy = view, policy
        self._corrections = Corrections(view)

    def source_class(self, event: Event, stated: str) -> str:
        """Cap the class that a record states by the policy's grant: nobody promotes themselves."""
        return lower_class(stated, self._grant(event).get("class", SOURCE_CLASSES[0]))

    def routing_is_enforced(self, event: Event) -> bool:
        return "routingEnforcedBy" in self._grant(event)

    def doubt(self, event: Event) -> str | None:
        """Say why a record can support no pass. What it shows against the agent still stands."""
        if self.view.authority.is_compromised(event):
            return f"the key that signed event {event.seq} is compromised"
        for correction in filter(self.policy.trusts, self._corrections.of(event)):
            if correction.record_digest not in self.policy.waivers:
                return f"event {correction.seq} corrects event {event.seq}"
        return None

    def _grant(self, event: Event) -> Json:
        grant: Json = self.policy.observers.get(event.key_id, {})
        return grant


def link(event: Event) -> Json:
    event.verify()
    return {"seq": event.seq, "record": event.record_digest}
