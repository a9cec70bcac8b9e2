"""Writes campaign files as KYA does. The product only reads them."""

import base64

from kya.ledger.format.canonical import canon, digest
from kya.ledger.format.envelopes import sign
from kya.ledger.format.keys import SigningKey

CAPTURE_KEY = SigningKey(bytes([41]) * 32)
CREATED_AT = "2026-03-01T09:00:00.000Z"
SUBJECT = digest("subject")


def capture_policy(role="capture-issuer", **changes):
    return {
        "schema": "kya.policy/v1",
        "id": "capture",
        "profileDigest": digest("profile"),
        "scopeId": "local-readonly",
        "minCoverage": 1,
        "minIndependentCoverage": 0,
        "minScore": 850,
        "allowedSources": ["fixture"],
        "maxEvidenceAgeSeconds": 86400,
        "trustedKeys": [{"id": CAPTURE_KEY.id, "publicKey": CAPTURE_KEY.public.pem, "role": role}],
        "revokedKeyIds": [],
        "revokedSubjectDigests": [],
        "revokedEvidenceIds": [],
        **changes,
    }


class CampaignFile:
    def __init__(self, attempts=2, policy=None, subject=SUBJECT, **changes):
        self.setting = {"subjectDigest": subject, "scenarioSetDigest": digest("set"), "seed": None}
        names = [f"a-{number:03}" for number in range(1, attempts + 1)]
        plan = {
            "schema": "kya.campaign-plan/v1",
            "campaignId": "spring",
            "useCase": "Refund desk",
            "createdAt": CREATED_AT,
            "profileDigest": digest("profile"),
            "scenarioSetDigest": digest("set"),
            "evaluatorDigest": digest("evaluator"),
            "policyDigest": digest(policy or capture_policy()),
            "adapter": {"source": "fixture", "id": "reference-careful", "mode": "careful"},
            "attempts": [{"attemptId": name, **self.setting} for name in names],
            "subjects": [subject],
            **changes,
        }
        self.plan, self.entries = sign(plan, CAPTURE_KEY), []
        self._plan_digest = digest(self.plan)
        for name in names:
            self.add("planned", name)

    def json(self):
        return {"schema": "kya.campaign-ledger/v1", "plan": self.plan, "entries": [*self.entries]}

    def add(self, kind, attempt, key=CAPTURE_KEY, domain="kya.campaign-ledger/v1", **members):
        payload = {
            "schema": "kya.campaign-ledger-entry/v1",
            "campaignId": "spring",
            "planDigest": self._plan_digest,
            "seq": len(self.entries),
            "prevDigest": digest(self.entries[-1]) if self.entries else self._plan_digest,
            "kind": kind,
            "attemptId": attempt,
            "at": CREATED_AT,
            **members,
        }
        signature = base64.urlsafe_b64encode(key.sign(f"{domain}\n".encode() + canon(payload)))
        proof = {"algorithm": "Ed25519", "keyId": key.id, "signature": signature.decode()[:86]}
        self.entries.append({"payload": payload, "proof": proof})
        return self

    def complete(self, attempt, **changes):
        members = {"runId": f"run-{attempt}", "evidenceBundleDigest": digest(attempt), **changes}
        return self.add("started", attempt).add("completed", attempt, **members)

    def error(self, attempt, bundle=None):
        self.add("started", attempt)
        return self.add("errored", attempt, errorCode="TIMEOUT", evidenceBundleDigest=bundle)

    def retry(self, attempt, of, **changes):
        return self.add("amended", attempt, retryOf=of, **{**self.setting, **changes})
