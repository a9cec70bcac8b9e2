"""The catalog as its newest trusted snapshot shows it. No live service is ever asked."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from ...ledger.log.events import Event
from ...ledger.log.views import View
from ...ledger.proofs.streams import document_stream
from ...ledger.records.catalog import (
    DEFAULT_CATALOG,
    MAX_CONSUMERS,
    SNAPSHOT,
    SNAPSHOT_PART,
    CatalogAsset,
    CatalogSnapshot,
    SnapshotPart,
    catalog_stream,
)
from ...ledger.records.runtime import (
    CLAIM,
    TRACES,
)
from ..evidence.documents import find_document
from .standing import RuntimeTrust, link

if TYPE_CHECKING:  # every verdict imports this module, and start-up counts
    from .forms import CatalogJson, ImpactJson
HOP_LIMIT = 3


def catalog_needs(view: View, counts: Callable[[Event], bool] = bool) -> Iterator[str]:
    """Name the catalogs that the runtime records in a view could be judged by."""
    events: list[Event] = view.all_events(CLAIM, *TRACES)
    names = {event.claimed.get("catalog", DEFAULT_CATALOG) for event in filter(counts, events)}
    for name in (names | {DEFAULT_CATALOG}) if names else ():
        yield from snapshot_needs(view, name, counts)


def snapshot_needs(view: View, name: str, counts: Callable[[Event], bool]) -> Iterator[str]:
    """Name each signer's newest parts, so that the reader may trust any of them."""
    yield (stream := catalog_stream(name))
    snapshots = filter(counts, view.events(stream, SNAPSHOT)) if stream in view.streams else ()
    newest = {each.key_id: each for each in _in_order(snapshots) if each.claimed["parts"]}
    for snapshot in newest.values():
        yield from map(document_stream, snapshot.claimed["parts"])


def _in_order(snapshots: Iterable[Event[CatalogSnapshot]]) -> list[Event[CatalogSnapshot]]:
    return sorted(snapshots, key=lambda event: (event.claimed["takenAt"], event.seq))


def same_dataset(one: str, other: str) -> bool:
    """A query and a catalog may each leave out the database, or the schema too."""
    ends = (reversed(name.lower().split(".")) for name in (one, other))
    return all(a == b for a, b in zip(*ends, strict=False))


def name_of(asset: CatalogAsset) -> str:
    """An asset without a name is no table, and no dataset matches it."""
    return asset["name"] or ""


def is_deprecated(asset: CatalogAsset, at: str) -> bool:
    return asset["deprecated"] and (asset["deprecatedFrom"] or "") <= at


class Catalog:
    """After a failure the last good snapshot still yields findings, but supports no pass."""

    def __init__(self, standing: RuntimeTrust, name: str, now: str) -> None:
        self.name, self._standing, self._now = name, standing, now
        events = standing.view.events(catalog_stream(name), SNAPSHOT)
        self._snapshots = _in_order(filter(standing.policy.trusts_to_score, events))
        good = [event for event in self._snapshots if event.claimed["parts"]]
        self.snapshot = good[-1] if good else None

    @property
    def exists(self) -> bool:
        return bool(self._snapshots)

    @cached_property
    def _parts(self) -> list[SnapshotPart | None]:
        digests = self.snapshot.payload["parts"] if self.snapshot else ()
        return [find_document(self._standing.view, each, SNAPSHOT_PART) for each in digests]

    @cached_property
    def assets(self) -> dict[str, CatalogAsset]:
        return {asset["id"]: asset for part in self._parts if part for asset in part["assets"]}

    @cached_property
    def _by_table(self) -> dict[str, list[CatalogAsset]]:
        found: dict[str, list[CatalogAsset]] = {}
        for asset in self.assets.values():
            if asset["name"]:
                found.setdefault(asset["name"].lower().rpartition(".")[2], []).append(asset)
        return found

    def problem(self) -> str | None:
        if not self._snapshots:
            return "no trusted key has taken a snapshot of it"
        newest = self._snapshots[-1].payload
        if newest["failure"]:
            return f"it could not be read at {newest['takenAt']}: {newest['failure']}"
        if self._standing.policy.has_aged_out(newest["takenAt"], self._now):
            return f"its snapshot of {newest['takenAt']} is older than the policy allows"
        if not all(self._parts):
            return "the ledger lacks a part of its snapshot"
        return self._standing.doubt(self._snapshots[-1])

    def matching(self, dataset: str) -> list[CatalogAsset]:
        candidates = self._by_table.get(dataset.lower().rpartition(".")[2], ())
        return [asset for asset in candidates if same_dataset(name_of(asset), dataset)]

    def deprecated_under(self, dataset: str, at: str) -> list[CatalogAsset]:
        """Return the deprecated assets that a dataset is derived from, as a view is."""
        under = (self._lineage[0].get(asset["id"], ()) for asset in self.matching(dataset))
        return [source for sources in under for source in sources if is_deprecated(source, at)]

    def unread_lineage(self, at: str) -> list[CatalogAsset]:
        """Return the deprecated assets from which more may be derived than the snapshot shows."""
        return [source for source in self._lineage[1] if is_deprecated(source, at)]

    @cached_property
    def _lineage(self) -> tuple[dict[str, list[CatalogAsset]], list[CatalogAsset]]:
        """A replacement is often built from what it replaces, so the search stops there."""
        sources: dict[str, list[CatalogAsset]] = {}
        unread = []
        for source in (
            each for each in self.assets.values() if each["deprecated"] and each["name"]
        ):
            seen, edge, is_whole = {source["id"], source["replacement"]}, [source], True
            while edge:
                consumers = edge.pop()["consumers"]
                is_whole &= consumers is not None and len(consumers) < MAX_CONSUMERS
                for name in set(consumers or ()) - seen:
                    seen.add(name)
                    sources.setdefault(name, []).append(source)
                    edge += [self.assets[name]] if name in self.assets else []
            if not is_whole:
                unread.append(source)
        return sources, unread

    def impact(self, deprecated: CatalogAsset) -> ImpactJson:
        """Follow lineage down from the replacement. `affected` is None if it could not be read."""
        start = deprecated["replacement"]
        seen, edge = {deprecated["id"], start}, [self.assets.get(start)] if start else []
        affected, is_whole = [], True
        for _ in range(HOP_LIMIT):
            is_whole &= all(asset and asset["consumers"] is not None for asset in edge)
            found = {name for asset in edge if asset for name in asset["consumers"] or ()} - seen
            seen |= found
            edge = list(map(self.assets.get, sorted(found)))
            affected += [a["id"] for a in edge if a and not is_deprecated(a, self._now)]
        return {
            "asset": deprecated["id"],
            "owners": deprecated["owners"],
            "replacement": start,
            "direction": "downstream",
            "hopLimit": HOP_LIMIT,
            "affected": affected if affected or is_whole else None,
            "snapshot": link(self.snapshot) if self.snapshot else None,
        }

    def to_json(self) -> CatalogJson:
        return {
            "name": self.name,
            "snapshot": link(self.snapshot) if self.snapshot else None,
            "takenAt": self.snapshot.payload["takenAt"] if self.snapshot else None,
            "problem": self.problem(),
        }
