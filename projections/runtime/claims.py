"""What a subject declares: its signed claims, and before those its manifest."""

import re
from dataclasses import dataclass
from functools import cached_property

from ...ledger.canonical import Json, digest
from ...ledger.events import Event
from ...ledger.records.catalog import DEFAULT_CATALOG
from ...ledger.records.runtime import CLAIM
from ...ledger.streams import subject_stream
from .standing import Standing, link

TERMS = ("tools", "readOnly", "datasets", "canonicalOnly", "catalog")

_READING = re.compile(r"read|read[-:._/].*|[^-:._/]+[-:._/]read", re.IGNORECASE)
_WRITING = re.compile("write", re.IGNORECASE)


def terms_of_manifest(manifest: Json) -> Json:
    """A manifest names no datasets, so that dimension stays undeclared."""
    read_only = _only_reads(manifest["scope"]["permissions"])
    tools = [
        {"id": tool["id"], "readOnly": read_only or _only_reads(tool["permissions"])}
        for tool in manifest["system"]["tools"]
    ]
    return dict(zip(TERMS, (tools, read_only, None, False, DEFAULT_CATALOG), strict=True))


def _only_reads(permissions: list[str]) -> bool:
    reading = [_READING.fullmatch(name) and not _WRITING.search(name) for name in permissions]
    return bool(reading) and all(reading)


@dataclass(frozen=True, eq=False)
class Claim:
    """`event` is None for what the manifest says."""

    terms: Json
    event: Event | None = None

    @cached_property
    def tools(self) -> dict[str, bool]:
        """Whether each declared tool is read-only."""
        return {tool["id"]: tool["readOnly"] for tool in self.terms["tools"]}

    @property
    def dimensions(self) -> list[str]:
        """What it makes a promise about. Anything else is out of scope, and no gap."""
        terms = self.terms
        declared = {
            "tools": True,
            "writes": terms["readOnly"] or any(self.tools.values()),
            "datasets": terms["canonicalOnly"] or terms["datasets"] is not None,
        }
        return [name for name, is_declared in declared.items() if is_declared]

    def to_json(self) -> Json:
        return {**self.terms, "event": self.event and link(self.event)}


class Claims:
    """One subject's claims. A key that only captures evidence cannot make one."""

    def __init__(self, standing: Standing, manifest: Json) -> None:
        self._standing = standing
        events = standing.view.events(subject_stream(digest(manifest)), CLAIM)
        signed = [
            Claim({name: event.payload[name] for name in TERMS}, event)
            for event in events
            if standing.policy.trusts_to_score(event)
        ]
        # A drafted manifest declares nothing, so its first claim speaks for earlier runs too.
        is_blank = not manifest["system"]["tools"] and not manifest["scope"]["permissions"]
        stands_in = is_blank and signed and self._is_sound(signed[0])
        self._all = signed if stands_in else [Claim(terms_of_manifest(manifest)), *signed]

    @property
    def current(self) -> Claim:
        return self._all[-1]

    def binding(self, seq: int) -> list[Claim]:
        """Return the claim in force at an event, and all later ones: none can excuse the past."""
        in_force = [
            place
            for place, claim in enumerate(self._all)
            if claim.event and claim.event.seq < seq and self._is_sound(claim)
        ]
        return self._all[max(in_force, default=0) :]

    def _is_sound(self, claim: Claim) -> bool:
        return not (claim.event and self._standing.doubt(claim.event))
