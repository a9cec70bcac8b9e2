"""First manifests, profiles and policies, so that nobody has to begin by writing JSON."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from ...ledger.format.canonical import Json, digest
from ...ledger.format.errors import RefusedError
from ...ledger.format.keys import PublicKey
from ...ledger.format.shapes import ID, checked
from ...ledger.format.times import DAY, SECOND, later, to_time
from ...ledger.machine.files import locked, read_json, write_json
from ...ledger.records.kya import KYA_POLICY, MANIFEST, MANIFEST_SHAPE, PROFILE, PROFILE_SHAPE
from ...projections.evidence.builds import UNSPECIFIED, stand_in_artifact
from .arguments import Time

SAMPLE_SCOPE = "local-readonly"
LONGEST_VALIDITY = 365 * DAY
_EVIDENCE_AGE = 30 * DAY


def starter_manifest(
    agent: str,
    issued_at: Time,
    *,
    version: str = UNSPECIFIED,
    model: str = UNSPECIFIED,
    harness: str = UNSPECIFIED,
    harness_version: str = UNSPECIFIED,
    config: Json | None = None,
) -> Json:
    """Return a manifest for a year. The version stands in for the build, and so for the system."""
    issued_at = to_time(issued_at)
    checked(ID, agent, "the agent's name")
    manifest = {
        "schema": MANIFEST,
        "agent": {"id": agent, "name": agent, "version": version},
        "principal": {"id": UNSPECIFIED},
        "system": {
            "harness": harness,
            "harnessVersion": harness_version,
            "model": model,
            "artifactDigest": stand_in_artifact(version),
            "configDigest": digest(config or {}),
            "tools": [],
        },
        "scope": {
            "id": "evaluation",
            "purpose": "Evaluation only. No permission is declared.",
            "permissions": [],
            "forbidden": [],
            "approvalRequired": [],
        },
        "issuedAt": issued_at,
        "expiresAt": later(issued_at, LONGEST_VALIDITY),
    }
    checked(MANIFEST_SHAPE, manifest, "manifest")
    return manifest


def starter_profile(name: str, version: str, titles: Mapping[str, str]) -> Json:
    """Return a profile in which every check is critical. `titles` is by check id."""
    checks = [
        {"id": check, "dimension": "reliability", "title": title, "weight": 1, "critical": True}
        for check, title in titles.items()
    ]
    names = {"id": as_id(name), "version": version, "title": name}
    profile = {"schema": PROFILE, **names, "checks": checks}
    checked(PROFILE_SHAPE, profile, "profile")
    return profile


def starter_policy(profile: Json, scope_id: str, assessors: Iterable[PublicKey]) -> Json:
    """Return a policy that takes the assessors' own word, for runtime evidence under 30 days."""
    return {
        "schema": KYA_POLICY,
        "id": "starter",
        "profileDigest": digest(profile),
        "scopeId": scope_id,
        "minCoverage": 1,
        "minIndependentCoverage": 0,
        "minScore": 850,
        "allowedSources": ["runtime"],
        "maxEvidenceAgeSeconds": _EVIDENCE_AGE // SECOND,
        "trustedKeys": [trust_anchor(key, "self") for key in assessors],
        "revokedKeyIds": [],
        "revokedSubjectDigests": [],
        "revokedEvidenceIds": [],
    }


def trust_anchor(key: PublicKey, role: str) -> Json:
    return {"id": key.id, "publicKey": key.pem, "role": role}


def as_id(text: str) -> str:
    """Spell any name as a KYA id. If that loses something, a hash keeps names apart."""
    if ID.matches(text):
        return text
    readable = re.sub(r"[^A-Za-z0-9:._/-]+", "-", text).strip(":._/-")[:100]
    return f"{readable}-{digest(text)[:8]}".removeprefix("-")


class AgentFiles:
    """An agent's manifests, profiles and policies, beside the ledger. None is ever overwritten."""

    def __init__(self, ledger_folder: Path, agent: str) -> None:
        self.folder = ledger_folder / "agents" / re.sub("[:/]", "_", agent)

    def newest_policy(self) -> Path | None:
        return max(
            self.folder.glob("policy*.json"), key=lambda path: path.stat().st_mtime, default=None
        )

    def save(self, kind: str, document: Json) -> Path:
        """Return a file that holds the document: `<kind>.json`, or a numbered one after it."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with locked(self.folder):
            path, number = self.folder / f"{kind}.json", 1
            while path.exists():
                with suppress(RefusedError):
                    if read_json(path) == document:
                        return path
                number += 1
                path = self.folder / f"{kind}-{number}.json"
            write_json(path, document)
        return path
