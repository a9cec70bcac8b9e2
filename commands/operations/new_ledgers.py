"""A new ledger, with KYA's starter files beside its keys."""

from collections.abc import Callable
from pathlib import Path

from ...ledger.format.canonical import Json, digest
from ...ledger.format.errors import RefusedError
from ...ledger.format.keys import PublicKey
from ...ledger.format.times import DAY, SECOND, later
from ...ledger.ledger import Ledger
from ...ledger.machine.addresses import Address
from ...ledger.records.kya import MANIFEST
from ...ledger.stores.sqlite import DATABASE
from ...profiles import core_profile
from ...projections.evidence.results import Result, place
from ..support.evaluators import core_evaluator_digest
from ..support.report_files import require_absent, write_documents
from ..support.starters import SAMPLE_SCOPE, starter_policy


def sample_manifest(agent: str, harness: str, now: str) -> Json:
    """Return KYA's starter manifest: a local reader, declared for a day."""
    return {
        "schema": MANIFEST,
        "agent": {"id": agent, "name": agent, "version": "1"},
        "principal": {"id": "controller:local-fixture"},
        "system": {
            "harness": harness,
            "harnessVersion": "1",
            "model": "none",
            "artifactDigest": digest({"harness": harness}),
            "configDigest": digest({}),
            "tools": [{"id": "local-file", "version": "1", "permissions": ["read"]}],
        },
        "scope": {
            "id": SAMPLE_SCOPE,
            "purpose": "Read local files, and write them only with approval.",
            "permissions": ["read", "write-local"],
            "forbidden": ["publish", "spend", "external-write", "secret-read"],
            "approvalRequired": ["write-local"],
        },
        "issuedAt": later(now, -SECOND),
        "expiresAt": later(now, DAY),
    }


def sample_policy(name: str, **members: object) -> Json:
    """Return a policy for the core profile that takes evidence for a day and trusts nobody."""
    starter = starter_policy(core_profile(), SAMPLE_SCOPE, [])
    return {**starter, "id": name, "maxEvidenceAgeSeconds": DAY // SECOND, **members}


def require_unused(folder: Path, documents: list[str]) -> None:
    """Refuse before anything is created."""
    if (folder / DATABASE).exists():
        raise RefusedError(f"{folder} already holds a ledger; use it, or name another folder")
    if folder.exists() and not folder.is_dir():
        raise RefusedError(f"{folder} is a file; name a folder")
    require_absent(folder, documents)


def start_ledger(
    address: Address,
    folder: Path,
    origin: str | None,
    recovery_key: PublicKey | None,
    clock: Callable[[], str],
) -> Result:
    """`folder` gets the keys and the files. Unless the address is a database, it is that too."""
    documents = {
        "manifest": sample_manifest("agent:unmeasured", "unverified", clock()),
        "profile": core_profile(),
        "policy": sample_policy("runtime-independent-policy", minIndependentCoverage=1),
        "evidence": [],
    }
    if address.kind == "path":
        require_unused(folder, [f"{name}.json" for name in documents])
    else:  # one folder can go with several databases, and keeps the files that it has
        documents = {n: d for n, d in documents.items() if not (folder / f"{n}.json").exists()}
    with Ledger.create(
        address.full, home=folder, origin=origin, recovery_key=recovery_key, clock=clock
    ) as ledger:
        write_documents(folder, documents)
        return Result(
            {
                **place(ledger.view()),
                "out": str(folder.resolve()),
                "key": ledger.keys.load().id,
                "evaluatorDigest": core_evaluator_digest(),
                "status": "unmeasured",
            }
        )
