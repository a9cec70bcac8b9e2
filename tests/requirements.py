"""Policies with requirements, as the documents that TOML files are read into."""

from kya.commands.support.starters import trust_anchor

MONTH = 30 * 86_400


def requiring(task="refunds", **terms):
    defaults = {"scorer": None, "passRate": "17/20", "passScore": None, "confidence": None}
    defaults |= {"minItems": 1, "totalItems": 1}
    defaults |= {"questions": None, "mustPass": [], "maySkip": [], "by": None}
    defaults |= {"maxAgeSeconds": MONTH, "planned": False, "allowEdits": False}
    return {"task": task, **defaults, **terms}


def policy_of(trusted, *requirements, **members):
    """`trusted` maps public keys to their roles."""
    lists = ("revokedKeyIds", "revokedSubjectDigests", "revokedEvidenceIds", "revokedVersions")
    lists += ("observers", "approvers", "writebackTargets", "waivers")
    return {
        "schema": "kya-ledger.policy/v2",
        **dict.fromkeys(("agent", "ledger", "witnesses", "profile")),
        **{name: [] for name in lists},
        "trustedKeys": [{**trust_anchor(key, role), "name": None} for key, role in trusted.items()],
        "allowedSources": ["runtime"],
        "maxEvidenceAgeSeconds": MONTH,
        "maxHeadAgeSeconds": 86_400,
        "maxAdverseRuns": 0,
        "requirePlannedRuns": False,
        "minRung": "asserted",
        "requireVerifiedRuntime": False,
        "requirements": list(requirements),
        **members,
    }
