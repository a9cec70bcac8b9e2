"""Declare what one version of an agent does, and find the subject that runtime evidence is for."""

from collections.abc import Sequence

from ...ledger.canonical import Json, digest
from ...ledger.envelopes import sign
from ...ledger.errors import RefusedError
from ...ledger.keys import SigningKey
from ...ledger.ledger import Ledger
from ...ledger.records.catalog import DEFAULT_CATALOG
from ...ledger.records.runtime import CLAIM, CLAIM_SHAPE
from ...ledger.shapes import checked
from ...ledger.views import View
from ...profiles import core_profile
from ...projections.results import Result
from ...projections.runtime.claims import terms_of_manifest
from ...projections.verdict.question import Subject
from ..arguments import Document, as_subject
from ..committing import commit
from ..starting.starters import UNSPECIFIED, AgentFiles, starter_manifest, starter_policy


def find_subject(ledger: Ledger, subject: Document, key: SigningKey) -> tuple[Json, list[Json]]:
    """Return the manifest, and its record if the ledger lacks it. A name is never drafted."""
    about = as_subject(subject)
    view = ledger.view(about.needs)
    return with_record(view, about.newest(view), key)


def with_record(view: View, manifest: Json, key: SigningKey) -> tuple[Json, list[Json]]:
    is_known = any(event.claimed == manifest for event in view.all_events())
    return manifest, [] if is_known else [sign(manifest, key)]


def found_or_drafted(view: View, about: Subject, issued_at: str) -> Json:
    if about.agent and not about.candidates(view):
        return starter_manifest(about.agent, issued_at, version=about.version or UNSPECIFIED)
    return about.newest(view)


def declare(
    ledger: Ledger,
    subject: Document,
    *,
    read_tools: Sequence[str] = (),
    write_tools: Sequence[str] = (),
    read_only: bool | None = None,
    datasets: Sequence[str] | None = None,
    canonical_only: bool = False,
    catalog: str = DEFAULT_CATALOG,
    key: SigningKey | None = None,
) -> Result:
    """Sign a claim. What is not given comes from the manifest, which a new name gets drafted."""
    about, key = as_subject(subject), key or ledger.keys.load()
    if both := set(read_tools) & set(write_tools):
        raise RefusedError(f"{min(both)} is declared both as reading only and as writing")
    tools = [{"id": name, "readOnly": name in read_tools} for name in {*read_tools, *write_tools}]

    def decide(view: View) -> tuple[list[Json], tuple[Json, Json]]:
        manifest, records = with_record(view, found_or_drafted(view, about, ledger.clock()), key)
        terms = terms_of_manifest(manifest)
        if tools:
            terms |= {
                "tools": sorted(tools, key=lambda t: str(t["id"])),
                "readOnly": not write_tools,
            }
        if read_only is not None:
            terms["readOnly"] = read_only
        terms |= {
            "datasets": None if datasets is None else sorted({name.lower() for name in datasets}),
            "canonicalOnly": canonical_only,
            "catalog": catalog,
        }
        claim = {"schema": CLAIM, "subjectDigest": digest(manifest), **terms}
        claim = checked(CLAIM_SHAPE, {**claim, "declaredAt": ledger.clock()}, "the claim")
        return [*records, sign(claim, key)], (manifest, terms)

    committed = commit(ledger, about.needs, decide)
    manifest, terms = committed.outcome
    return Result({"head": committed.head, **described(ledger, manifest, key), "claim": terms})


def described(ledger: Ledger, manifest: Json, key: SigningKey) -> Json:
    """Name a subject in a result, and leave its manifest and a policy as files."""
    files = AgentFiles(ledger.path, manifest["agent"]["id"])
    starter = starter_policy(core_profile(), manifest["scope"]["id"], [key.public])
    policy = files.newest_policy() or files.save("policy", starter)
    return {
        "agent": manifest["agent"]["id"],
        "version": manifest["agent"]["version"],
        "subject": digest(manifest),
        "files": {"manifest": str(files.save("manifest", manifest)), "policy": str(policy)},
    }
