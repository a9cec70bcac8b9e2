"""How far a relying party takes a runtime record: its signer's class, and any doubt about it."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain
from typing import TYPE_CHECKING, TypeVar, overload

from ...ledger.format.canonical import digest
from ...ledger.log.events import Event
from ...ledger.log.views import View
from ...ledger.proofs.streams import subject_stream
from ...ledger.records.filing import RecordName
from ...ledger.records.kya import Manifest
from ...ledger.records.policy import TrustedObserver
from ...ledger.records.runtime import SOURCE_CLASSES, SourceClass
from ..evidence.builds import manifests_of_build
from ..evidence.corrections import Corrections
from ..evidence.policy import Policy
from ..evidence.rules import NEWEST, Rules
from .gate import lower_class

if TYPE_CHECKING:  # every verdict imports this module, and start-up counts
    from .forms import RecordLink
_Payload = TypeVar("_Payload")


class RuntimeTrust:
    def __init__(self, view: View, policy: Policy, rules: Rules = NEWEST) -> None:
        self.view, self.policy, self.rules = view, policy, rules
        self._corrections = Corrections(view)

    def source_class(self, event: Event, stated: SourceClass) -> SourceClass:
        """Cap the class that a record states by the policy's grant: nobody promotes themselves."""
        return lower_class(stated, self._grant(event)["class"])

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

    def manifests(self, manifest: Manifest) -> dict[str, Manifest]:
        """Return by digest the manifests whose claims and runs are judged together."""
        if self.rules.judges_builds:
            return manifests_of_build(self.view, manifest)
        return {digest(manifest): manifest}

    @overload
    def events(
        self, subjects: Iterable[str], kind: RecordName[_Payload], /
    ) -> list[Event[_Payload]]: ...
    @overload
    def events(self, subjects: Iterable[str], /) -> list[Event]: ...
    def events(self, subjects: Iterable[str], /, *types: str) -> list[Event]:
        found = (self.view.events(subject_stream(subject), *types) for subject in subjects)
        return sorted(chain.from_iterable(found), key=lambda event: event.seq)

    def _grant(self, event: Event) -> TrustedObserver:
        unlisted: TrustedObserver = {"keyId": event.key_id, "class": SOURCE_CLASSES[0]}
        return self.policy.observers.get(event.key_id, unlisted)


def link(event: Event) -> RecordLink:
    event.verify()
    return {"seq": event.seq, "record": event.record_digest}
