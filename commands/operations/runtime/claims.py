"""Declare what one version of an agent does, and find the subject that runtime evidence is for."""

from collections.abc import Sequence
from typing import NamedTuple, cast

from ....ledger.format.canonical import Json, digest
from ....ledger.format.envelopes import sign
from ....ledger.format.errors import RefusedError
from ....ledger.format.keys import SigningKey
from ....ledger.format.shapes import checked
from ....ledger.ledger import Ledger
from ....ledger.log.views import View
from ....ledger.records.catalog import DEFAULT_CATALOG
from ....ledger.records.filing import untyped
from ....ledger.records.kya import MANIFEST, Manifest
from ....ledger.records.runtime import CLAIM, CLAIM_SHAPE
from ....profiles import core_profile
from ....projections.evidence.builds import UNSPECIFIED, same_build
from ....projections.evidence.results import Result
from ....projections.evidence.subjects import Subject
from ....projections.runtime.claims import declared_by_manifest, is_blank
from ...support.arguments import Document, as_subject
from ...support.committing import commit
from ...support.drafted_policies import DraftedPolicies
from ...support.narrowing import needs_of_build
from ...support.starters import AgentFiles, starter_manifest, starter_policy


class FoundSubject(NamedTuple):
    """`records` holds the manifest's own, if the ledger lacks it."""

    ledger_id: str
    manifest: Json
    records: list[Json]


def find_subject(ledger: Ledger, subject: Document, key: SigningKey) -> FoundSubject:
    """A name is never drafted, so a misspelt one is refused before anything runs."""
    about = as_subject(subject)
    view = ledger.view(needs_of_build(ledger, about))
    return FoundSubject(
        view.authority.ledger_id, *with_record(view, untyped(about.newest(view)), key)
    )


def with_record(view: View, manifest: Json, key: SigningKey) -> tuple[Json, list[Json]]:
    is_known = any(event.claimed == manifest for event in view.all_events())
    return manifest, [] if is_known else [sign(manifest, key)]


def found_or_drafted(view: View, about: Subject, issued_at: str) -> Json:
    if about.agent and not about.candidates(view):
        return starter_manifest(about.agent, issued_at, version=about.version or UNSPECIFIED)
    return untyped(about.newest(view))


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
        declared = untyped(declared_by_manifest(_declaring(view, cast(Manifest, manifest), key)))
        if tools:
            declared |= {
                "tools": sorted(tools, key=lambda t: str(t["id"])),
                "readOnly": not write_tools,
            }
        if read_only is not None:
            declared["readOnly"] = read_only
        declared |= {
            "datasets": None if datasets is None else sorted({name.lower() for name in datasets}),
            "canonicalOnly": canonical_only,
            "catalog": catalog,
        }
        claim = {"schema": CLAIM, "subjectDigest": digest(manifest), **declared}
        claim = checked(CLAIM_SHAPE, {**claim, "declaredAt": ledger.clock()}, "the claim")
        return [*records, sign(claim, key)], (manifest, declared)

    committed = commit(ledger, needs_of_build(ledger, about), decide)
    manifest, declared = committed.outcome
    return Result({"head": committed.head, **described(ledger, manifest, key), "claim": declared})


def _declaring(view: View, manifest: Manifest, key: SigningKey) -> Manifest:
    """A manifest drafted for an import lists no tools. Another of the build, by this key, may."""
    if not is_blank(manifest):
        return manifest
    ours = (event.payload for event in view.all_events(MANIFEST) if event.key_id == key.id)
    declaring = [each for each in ours if same_build(manifest, each) and not is_blank(each)]
    return declaring[-1] if declaring else manifest


def described(ledger: Ledger, manifest: Json, key: SigningKey) -> Json:
    """Name a subject in a result, and leave its manifest and a policy as files."""
    files = AgentFiles(ledger.path, manifest["agent"]["id"])
    starter = starter_policy(core_profile(), manifest["scope"]["id"], [key.public])
    policy = DraftedPolicies(ledger.path, manifest["agent"]["id"]).newest(starter)
    return {
        "agent": manifest["agent"]["id"],
        "version": manifest["agent"]["version"],
        "subject": digest(manifest),
        "files": {"manifest": str(files.save("manifest", manifest)), "policy": str(policy)},
    }
