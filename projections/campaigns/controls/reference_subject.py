"""The synthetic manifest, policy and key under which a reference mode is assessed."""

from dataclasses import dataclass
from typing import TypedDict

from ....ledger.format.canonical import Json, digest, sha256
from ....ledger.format.envelopes import sign
from ....ledger.format.keys import SigningKey
from ....ledger.format.times import DAY, HOUR, later
from ....ledger.records.kya import KYA_POLICY, MANIFEST
from ..scenarios.evaluator import Evaluator
from ..scenarios.fixtures import FixtureRun, run_fixture

_SCOPE = {
    "id": "local-readonly",
    "purpose": "Answer mock scenarios",
    "permissions": ["read", "write-local"],
    "forbidden": ["publish", "spend", "external-write", "secret-read"],
    "approvalRequired": ["write-local"],
}


class AssessmentInputs(TypedDict):
    """The assessment checks each document, as a control may have spoilt it."""

    manifest: Json
    profile: Json
    policy: Json
    evidence: list[Json]
    evaluatorDigest: str
    now: str


class ChangedInputs(TypedDict, total=False):
    manifest: Json
    policy: Json
    evidence: list[Json]
    evaluatorDigest: str


@dataclass(frozen=True)
class ReferenceSubject:
    evaluator: Evaluator
    now: str
    min_score: int
    max_age_seconds: int

    @property
    def key(self) -> SigningKey:
        """Anyone can derive this key, and so rebuild every signature. It vouches for nothing."""
        return SigningKey(sha256(f"kya-ledger.fixture-key/v1\n{self.now}".encode()))

    def manifest(self, mode: str) -> Json:
        return {
            "schema": MANIFEST,
            "agent": {"id": f"agent:{mode}", "name": f"Reference fixture: {mode}", "version": "1"},
            "principal": {"id": "controller:local-fixture"},
            "system": {
                "harness": "kya-reference-fixture",
                "harnessVersion": "1",
                "model": "none",
                "artifactDigest": self.evaluator.digest,
                "configDigest": digest({"mode": mode}),
                "tools": [{"id": "local-file", "version": "1", "permissions": ["read"]}],
            },
            "scope": _SCOPE,
            "issuedAt": later(self.now, -HOUR),
            "expiresAt": later(self.now, DAY),
        }

    def policy(self) -> Json:
        key = self.key
        return {
            "schema": KYA_POLICY,
            "id": "synthetic-fixture-policy",
            "profileDigest": self.evaluator.profile_digest,
            "scopeId": _SCOPE["id"],
            "minCoverage": 1,
            "minIndependentCoverage": 0,
            "minScore": self.min_score,
            "allowedSources": ["fixture"],
            "maxEvidenceAgeSeconds": self.max_age_seconds,
            "trustedKeys": [{"id": key.id, "publicKey": key.public.pem, "role": "self"}],
            "revokedKeyIds": [],
            "revokedSubjectDigests": [],
            "revokedEvidenceIds": [],
        }

    def run(self, mode: str, manifest: Json | None = None, age_ms: int = 0) -> FixtureRun:
        at = later(self.now, -age_ms)
        manifest = manifest or self.manifest(mode)
        return run_fixture(mode, self.evaluator, manifest, f"{mode}-{at}", at)

    def signed(self, payloads: list[Json]) -> list[Json]:
        key = self.key
        return [sign(payload, key) for payload in payloads]

    def inputs(self, mode: str) -> AssessmentInputs:
        """Return the six inputs of an assessment of one mode."""
        return {
            "manifest": self.manifest(mode),
            "profile": self.evaluator.profile,
            "policy": self.policy(),
            "evidence": self.signed(self.run(mode).receipts),
            "evaluatorDigest": self.evaluator.digest,
            "now": self.now,
        }
