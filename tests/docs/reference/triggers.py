from kya.projections.verdict.triggers import TRIGGERS

from .markdown import document, table

_OPENING = """\
A trigger makes a build unreliable even if every requirement is met. A [verdict](../verdicts.md)
prints the way out of each one that fired. A record "ages out" once it is older than the
policy's `max_age`."""

# A verdict words each firing from its own case, so the general condition is stated here.
_FIRES_WHEN = {
    "clock-regression": "The assessment is dated after now.",
    "subject-changed": "The manifest is not the one that was assessed.",
    "policy-changed": "The `--assessment` that you gave was made under another policy.",
    "subject-revoked": "The policy revokes this build, or one of its manifests.",
    "assessment-expired": "The assessment's evidence or manifest has lapsed.",
    "assessment-aged": "The assessment is older than the policy allows.",
    "incident-open": "A high or critical incident about this build is not resolved.",
    "newer-evidence": "The `--assessment` that you gave is not what this head gives, or the "
    "build's newest run is under another manifest and does not qualify.",
    "adverse-history": "A run of this build was abandoned. Under a KYA profile, a run that failed "
    "or errored also counts, unless another requirement pools it.",
    "attempts-unaccounted": "A plan is past its deadline, and has attempts that never ended.",
    "unplanned-run": "The policy asks for planned runs, and the assessed run was not planned.",
    "evidence-corrected": "A correction or a key's compromise touches a record that counts.",
    "related-incident": "A high or critical incident about another build of this agent is open.",
    "record-conflict": "A trusted record breaks the rules of its campaign, or a receipt goes "
    "against its own item results.",
    "drift": "[Recorded tool calls](../runtime.md) contradict what the build claims to do.",
    "runtime-unverified": "The policy asks for runtime evidence that is VERIFIED, and it is not.",
    "unvetted-signer": "A key that the ledger has granted, and that the policy neither trusts nor "
    "revokes, brings [bad news](../verdicts.md#whose-records-count).",
    "head-stale": "The head is older than the policy allows, or is dated in the future.",
    "unwitnessed": "Too few of the policy's [witnesses](../transparency.md) cosigned the evidence.",
}


def page():
    rows = [
        (f"`{kind.id}`", _FIRES_WHEN[kind.id], kind.way_out.format(policy="POLICY", build="BUILD"))
        for kind in TRIGGERS
    ]
    listing = table(("Trigger", "Fires when", "Way out"), rows)
    return document("Triggers", "the table of triggers", _OPENING, listing)
