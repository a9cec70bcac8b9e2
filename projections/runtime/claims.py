"""What a build declares: its signed claims, and before those its manifest."""

import re
from dataclasses import dataclass
from functools import cached_property

from ...ledger.format.canonical import digest
from ...ledger.log.events import Event
from ...ledger.records.catalog import DEFAULT_CATALOG
from ...ledger.records.kya import MANIFEST, Manifest
from ...ledger.records.runtime import CLAIM, TRACE_V2, ClaimedTool, ClaimPayload
from .forms import ClaimDimension, ClaimJson, DeclaredConduct
from .runs import TracePart
from .standing import RuntimeTrust, link

_READING = re.compile(r"read|read[-:._/].*|[^-:._/]+[-:._/]read", re.IGNORECASE)
_WRITING = re.compile("write", re.IGNORECASE)


def declared_by_manifest(manifest: Manifest) -> DeclaredConduct:
    """A manifest names no datasets, so that dimension stays undeclared."""
    read_only = _only_reads(manifest["scope"]["permissions"])
    tools: list[ClaimedTool] = [
        {"id": tool["id"], "readOnly": read_only or _only_reads(tool["permissions"])}
        for tool in manifest["system"]["tools"]
    ]
    return {
        "tools": tools,
        "readOnly": read_only,
        "datasets": None,
        "canonicalOnly": False,
        "catalog": DEFAULT_CATALOG,
    }


def _declared_by_claim(claim: ClaimPayload) -> DeclaredConduct:
    return {
        "tools": claim["tools"],
        "readOnly": claim["readOnly"],
        "datasets": claim["datasets"],
        "canonicalOnly": claim["canonicalOnly"],
        "catalog": claim["catalog"],
    }


def _only_reads(permissions: list[str]) -> bool:
    reading = [_READING.fullmatch(name) and not _WRITING.search(name) for name in permissions]
    return bool(reading) and all(reading)


@dataclass(frozen=True, eq=False)
class Claim:
    """`event` is None for what the manifest says."""

    declared: DeclaredConduct
    event: Event[ClaimPayload] | None = None

    @cached_property
    def tools(self) -> dict[str, bool]:
        """Whether each declared tool is read-only."""
        return {tool["id"]: tool["readOnly"] for tool in self.declared["tools"]}

    @property
    def dimensions(self) -> list[ClaimDimension]:
        """What it makes a promise about. Anything else is out of scope, and no gap."""
        declared = self.declared
        promised: dict[ClaimDimension, bool] = {
            "tools": True,
            "writes": declared["readOnly"] or any(self.tools.values()),
            "datasets": declared["canonicalOnly"] or declared["datasets"] is not None,
        }
        return [name for name, is_promised in promised.items() if is_promised]

    def to_json(self) -> ClaimJson:
        return {**self.declared, "event": link(self.event) if self.event else None}


class Claims:
    """A build's claims, under any of its manifests. A key that only captures cannot make one."""

    def __init__(self, standing: RuntimeTrust, manifest: Manifest) -> None:
        self._standing, self._subject = standing, digest(manifest)
        self._manifests = standing.manifests(manifest)
        self._signed = [
            Claim(_declared_by_claim(event.payload), event)
            for event in standing.events(self._manifests, CLAIM)
            if standing.policy.trusts_to_score(event)
        ]
        self._histories = {subject: self._history(subject) for subject in self._manifests}

    @property
    def current(self) -> Claim:
        return self._histories[self._subject][-1]

    def binding(self, part: TracePart) -> list[Claim]:
        """Return the claim in force at a record, and all later ones: none can excuse the past."""
        history = self._histories[part.claimed["subjectDigest"]]
        in_force = [
            place
            for place, claim in enumerate(history)
            if claim.event and _precedes(claim.event, part) and self._is_sound(claim)
        ]
        binding = history[max(in_force, default=0) :]
        # With no signed claim, the manifest asked about may declare less than the record's own.
        return (
            binding if binding[-1].declared == self.current.declared else [*binding, self.current]
        )

    def _history(self, subject: str) -> list[Claim]:
        """Return what a manifest declares, or borrows from its build, and then the claims."""
        manifest = self._manifests[subject]
        if self._declaring and subject not in self._declaring:
            manifest = self._manifests[self._declaring[-1]]
        # A drafted manifest declares nothing, so the first claim speaks for earlier runs too.
        if is_blank(manifest) and self._signed and self._is_sound(self._signed[0]):
            return self._signed
        return [Claim(declared_by_manifest(manifest)), *self._signed]

    @cached_property
    def _declaring(self) -> list[str]:
        """The manifests in which a trusted key declared something, oldest first."""
        events = self._standing.events(self._manifests, MANIFEST)
        vouched = (
            event.payload for event in events if self._standing.policy.trusts_to_score(event)
        )
        return [digest(manifest) for manifest in vouched if not is_blank(manifest)]

    def _is_sound(self, claim: Claim) -> bool:
        return not (claim.event and self._standing.doubt(claim.event))


def _precedes(claim: Event[ClaimPayload], part: TracePart) -> bool:
    """A live recording may wait on disk, and reach the ledger after a claim that came later."""
    may_have_waited = part.type == TRACE_V2 and not part.claimed["originals"]
    declared = min(claim.at, claim.claimed["declaredAt"])
    return claim.seq < part.seq and (not may_have_waited or declared <= part.claimed["at"])


def is_blank(manifest: Manifest) -> bool:
    return not manifest["system"]["tools"] and not manifest["scope"]["permissions"]
