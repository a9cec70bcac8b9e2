"""A DataHub server, through its official SDK."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from ....ledger.format.canonical import Json
from ....ledger.format.errors import KyaError
from ....ledger.format.shapes import checked
from ....ledger.records.writeback import SERVER, AgentFlow
from ...support.extras import require_extra
from .datahub_aspects import ASPECTS, as_asset, is_removed

MAX_ENTITIES = 100_000
_TIMEOUT_SECONDS = 20


class CatalogError(KyaError):
    """The catalog gave no answer that could be believed. The message quotes nothing of its own."""


def as_server(given: str) -> str:
    return str(checked(SERVER, given.strip().rstrip("/"), "the DataHub server"))


class DataHub:
    """The token comes from DATAHUB_GMS_TOKEN, and is never stored."""

    def __init__(self, server: str) -> None:
        require_extra("datahub", "datahub")
        self.server = as_server(server)
        os.environ.setdefault("DATAHUB_TELEMETRY_ENABLED", "false")
        logging.getLogger("datahub").setLevel(logging.CRITICAL)
        from datahub.ingestion.graph.client import DataHubGraph
        from datahub.ingestion.graph.config import DatahubClientConfig

        token = os.environ.get("DATAHUB_GMS_TOKEN") or None
        config = DatahubClientConfig(
            server=self.server, token=token, timeout_sec=_TIMEOUT_SECONDS, retry_max_times=1
        )
        self._graph = DataHubGraph(config)

    def connect(self) -> None:
        """A wrong address answers 404 to everything, which would read as "not deprecated"."""
        with _asking("connecting"):
            self._graph.test_connection()

    def has_held(self, urn: str) -> bool:
        """Other routes make up an entity for any well-formed URN."""
        with _asking("looking up an entity"):
            return self._graph.exists(urn)

    def is_live(self, urn: str) -> bool:
        return self.has_held(urn) and not is_removed({"status": self._aspect(urn, "status")})

    def assets(self, datasets: Sequence[str], platform: str | None) -> Iterator[Json]:
        """Yield these datasets, or all, and what lies below each deprecation and replacement."""
        self.connect()
        for urn in datasets:
            if not self.is_live(urn):
                raise CatalogError(f"it has no dataset {urn}")
        found: dict[str, Json | None] = {}
        for urn in datasets or self._search(platform):
            self._fetch(urn, found)
        edge: set[str] = set()
        for urn, aspects in found.items():
            if (deprecation := (aspects or {}).get("deprecation") or {}).get("deprecated"):
                edge |= {urn, deprecation.get("replacement") or urn}
        consumers: dict[str, list[str] | None] = {}
        while live := [urn for urn in sorted(edge) if self._fetch(urn, found)]:
            consumers |= {urn: self._consumers(urn) for urn in live}
            edge = {each for urn in live for each in consumers[urn] or ()} - consumers.keys()
        for urn, aspects in found.items():
            if aspects is not None:
                listed = consumers.get(urn)
                yield as_asset(urn, aspects, listed and [each for each in listed if found[each]])

    def tags(self, urn: str) -> list[str]:
        return [each["tag"] for each in (self._aspect(urn, "globalTags") or {}).get("tags", ())]

    def add_tag(self, urn: str, tag: str) -> None:
        """A patch, since an upsert would replace the other tags."""
        from datahub.metadata.schema_classes import TagAssociationClass
        from datahub.specific.aspect_helpers.tags import HasTagsPatch

        with _asking("adding the tag"):
            self._graph.emit_mcps(HasTagsPatch(urn).add_tag(TagAssociationClass(tag)).build())

    def flow(self, urn: str) -> AgentFlow | None:
        info = self._aspect(urn, "dataFlowInfo")
        return {"name": info["name"], "description": info.get("description", "")} if info else None

    def write_flow(self, urn: str, flow: AgentFlow) -> None:
        from datahub.emitter.mcp import MetadataChangeProposalWrapper
        from datahub.metadata.schema_classes import DataFlowInfoClass

        info = DataFlowInfoClass(name=flow["name"], description=flow["description"])
        with _asking("creating the DataFlow"):
            self._graph.emit_mcps([MetadataChangeProposalWrapper(entityUrn=urn, aspect=info)])

    def document(self, urn: str) -> Json | None:
        info = self._aspect(urn, "documentInfo")
        return info and {"urn": urn, "title": info.get("title"), "text": info["contents"]["text"]}

    def write_document(self, document: Json, about: str, at: str) -> None:
        from datahub.sdk.document import Document

        written = Document.create_document(
            id=document["urn"].removeprefix("urn:li:document:"),
            title=document["title"],
            text=document["text"],
            related_assets=[about],
            created_time=datetime.fromisoformat(at),
            last_modified_time=datetime.fromisoformat(at),
        )
        with _asking("writing the document"):
            self._graph.emit_mcps(written.as_mcps())

    def _search(self, platform: str | None) -> Iterator[str]:
        with _asking("listing datasets"):
            yield from self._graph.get_urns_by_filter(entity_types=["dataset"], platform=platform)

    def _fetch(self, urn: str, found: dict[str, Json | None]) -> Json | None:
        if urn not in found:
            if len(found) >= MAX_ENTITIES:
                raise CatalogError(f"it has over {MAX_ENTITIES:,} entities; choose a --platform")
            # Only a dataset has a schema, and a server refuses an aspect that a type cannot have.
            names = ASPECTS[1:] if urn.startswith("urn:li:dataset:") else ASPECTS[1:3]
            found[urn] = {n: self._aspect(urn, n) for n in names} if self.is_live(urn) else None
        return found[urn]

    def _consumers(self, urn: str) -> list[str] | None:
        """Lineage from search can be stale or empty with no error. Relationships are current."""
        incoming = self._graph.RelationshipDirection.INCOMING
        found = []
        try:
            with _asking("reading lineage"):
                kinds = ["DownstreamOf", "Consumes"]
                for entity in self._graph.get_related_entities(urn, kinds, incoming):
                    found.append(entity.urn)
                    if len(found) > MAX_ENTITIES:
                        return None
        except CatalogError:
            return None
        return found

    def _aspect(self, urn: str, name: str) -> Any:
        from datahub.metadata.schema_classes import ASPECT_NAME_MAP

        with _asking(f"reading {name}"):
            aspect = self._graph.get_aspect(urn, ASPECT_NAME_MAP[name])
        return aspect and aspect.to_obj()


@contextmanager
def _asking(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the SDK has no common base for its own errors and its libraries'
        causes = (error, error.__cause__)
        codes = (getattr(getattr(each, "response", None), "status_code", 0) for each in causes)
        cause = next((f"HTTP {code}" for code in codes if code), type(error).__name__)
        raise CatalogError(f"DataHub failed while {what} ({cause})") from None
