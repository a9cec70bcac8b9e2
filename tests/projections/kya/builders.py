"""A subject, a profile and a policy for KYA's pure functions, with no ledger."""

from kya.commands.support.starters import (
    starter_manifest,
    starter_policy,
    starter_profile,
    trust_anchor,
)
from kya.ledger import digest, sign
from kya.ledger.format.times import DAY, HOUR, later
from kya.projections.kya.assessment import assess
from kya.projections.kya.screening import AssessmentContext
from tests.ledger.support import NOW, hashed, key

MANIFEST = starter_manifest("bot", later(NOW, -40 * DAY))
SUBJECT, EVALUATOR, EARLIER = digest(MANIFEST), hashed("evaluator"), later(NOW, -HOUR)
PROFILE = starter_profile("checks", "1", {"vital": "vital", "minor": "minor"})
PROFILE["checks"][0]["weight"] = 3
PROFILE["checks"][1] |= {"critical": False, "dimension": "security"}
POLICY = starter_policy(PROFILE, "evaluation", [key("assessor").public])
POLICY["trustedKeys"] += [
    trust_anchor(key("reviewer").public, "independent"),
    trust_anchor(key("proxy").public, "capture-issuer"),
]


def receipt(check="vital", outcome="pass", run="r1", by="assessor", **members):
    payload = {
        "schema": "kya.evidence/v1",
        "id": f"{run}:{check}",
        "scopeId": "evaluation",
        "runId": run,
        "checkId": check,
        "subjectDigest": SUBJECT,
        "profileDigest": digest(PROFILE),
        "evaluatorDigest": EVALUATOR,
        "artifactDigest": hashed(run),
        "outcome": outcome,
        "source": "runtime",
        "observedAt": EARLIER,
        "expiresAt": later(NOW, 400 * DAY),
    }
    return sign(payload | members, key(by))


def run(vital="pass", minor="pass", **members):
    return [receipt("vital", vital, **members), receipt("minor", minor, **members)]


def assessed(evidence, now=NOW, manifest=MANIFEST, **policy):
    return assess(AssessmentContext(manifest, PROFILE, POLICY | policy, EVALUATOR, now), evidence)
