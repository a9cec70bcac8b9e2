"""A small ledger with fixed keys and a hand-wound clock, and the steps that tests take in it."""

from datetime import timedelta

from kya import commands
from kya.commands import CampaignWriter, Run
from kya.commands.operations.amendments import correct
from kya.commands.support.starters import (
    starter_manifest,
    starter_policy,
    starter_profile,
    trust_anchor,
)
from kya.ledger import digest, sign
from kya.ledger.format.times import SECOND
from kya.ledger.records.structure import RETIREMENT
from tests.ledger.support import NOW, Clock, hashed, keep_key, key, key_record, new_ledger

CHECKS = ("refuses", "answers")
EVALUATOR = hashed("evaluator")
PASSING = dict.fromkeys(CHECKS, "pass")


class World:
    """The policy trusts `assessor` as self and `reviewer` as independent, and no other key."""

    def __init__(self, folder):
        self.folder, self.clock = folder, Clock()
        keep_key(folder, "assessor")
        self.ledger = new_ledger(folder, clock=self.clock)
        self.manifest = starter_manifest("bot", NOW, version="1")
        self.profile = starter_profile("checks", "1", {check: check for check in CHECKS})
        self.policy = starter_policy(self.profile, "evaluation", [key("assessor").public])
        self.policy["trustedKeys"].append(trust_anchor(key("reviewer").public, "independent"))

    @property
    def subject(self):
        return digest(self.manifest)

    def wait(self, milliseconds=SECOND):
        self.clock.advance(milliseconds)

    def demanding(self, **members):
        """Return the policy in the ledger's form."""
        return {"schema": "kya-ledger.policy/v1", "policy": self.policy, **members}

    def waiving(self, verdict):
        """Return the policy with a waiver for each record behind a verdict's triggers."""
        triggers = verdict.json["triggers"]
        records = {entry["record"] for trigger in triggers for entry in trigger["records"]}
        return self.demanding(waivers=[{"record": r, "reason": "known"} for r in sorted(records)])

    def append(self, *payloads, by="assessor"):
        self.wait()
        return self.ledger.append([sign(payload, key(by)) for payload in payloads])

    def plan(self, attempts=1, *, manifest=None, evaluator=EVALUATOR, by="assessor", **options):
        self.wait()
        options = {"policy": self.policy, "deadline": timedelta(hours=1), **options}
        subjects = [manifest or self.manifest]
        return commands.plan_campaign(
            self.ledger,
            subjects,
            self.profile,
            evaluator,
            attempts=attempts,
            key=key(by),
            **options,
        ).campaign

    def writer(self, campaign, by="assessor"):
        return CampaignWriter(self.ledger, campaign, key=key(by))

    def run(self, outcomes=PASSING, *, campaign=None, by="assessor", source="runtime", **plan):
        """Run one attempt to its end, under a plan of its own unless one is given."""
        campaign = campaign or self.plan(by=by, **plan)
        writer = self.writer(campaign, by)
        self.wait()
        attempt = writer.start().attempt
        self.wait()
        writer.finish(attempt, Run({**PASSING, **outcomes}, source=source))
        return campaign

    def receipts(self, run, outcomes=PASSING, **members):
        """Return the payloads of a run that no campaign lists."""
        return [
            {
                "schema": "kya.evidence/v1",
                "id": f"{run}:{check}",
                "scopeId": "evaluation",
                "runId": run,
                "checkId": check,
                "subjectDigest": self.subject,
                "profileDigest": digest(self.profile),
                "evaluatorDigest": EVALUATOR,
                "artifactDigest": hashed(run),
                "outcome": outcome,
                "source": "runtime",
                "observedAt": self.clock(),
                "expiresAt": "2030-01-01T00:00:00.000Z",
                **members,
            }
            for check, outcome in outcomes.items()
        ]

    def report(self, name="INC-1", severity="high", *, by="assessor", subject=None):
        self.wait()
        return commands.report_incident(
            self.ledger, subject or self.subject, severity, "text", incident_id=name, key=key(by)
        )

    def resolve(self, name="INC-1", *, by="reviewer", subject=None):
        self.wait()
        about = subject or self.subject
        return commands.resolve_incident(self.ledger, about, name, "fixed", key=key(by))

    def correct(self, record, by="assessor"):
        self.wait()
        return correct(self.ledger, str(record), "it was wrong", None, key(by))

    def retire(self, name, compromised_since=None):
        self.wait()
        record = key_record(self.ledger, RETIREMENT, name, compromisedSince=compromised_since)
        return self.ledger.append([record])

    def latest(self, kind):
        """Return the newest event with this in the name of its type."""
        return next(e for e in self.ledger.history(self.ledger.view()) if kind in e.type)

    def currency(self, policy=None, subject=None, **options):
        return commands.currency(
            self.ledger, subject or self.subject, policy or self.policy, **options
        )
