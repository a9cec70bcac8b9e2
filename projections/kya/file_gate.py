"""The gate over KYA's files, and its `kya.check-summary/v1`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...ledger.format.canonical import Json, digest
from ...ledger.format.shapes import ANYTHING, HASH, TIME, Array, Object
from ...ledger.records.kya import KYA_POLICY_SHAPE, MANIFEST_SHAPE, PROFILE_SHAPE
from .assessment import MAX_RECEIPTS, assess
from .currency import currency
from .gate_outcome import SYSTEM_CLOCK, GateOutcome, Pins, fixture_warnings, showable
from .reports import AssessmentReport, CurrencyReport
from .screening import AssessmentContext

CHECK_SUMMARY = "kya.check-summary/v1"

INPUTS_SHAPE = Object(
    {
        "manifest": MANIFEST_SHAPE,
        "profile": PROFILE_SHAPE,
        "policy": KYA_POLICY_SHAPE,
        "evidence": Array(ANYTHING, 0, MAX_RECEIPTS),
        "evaluatorDigest": HASH,
    },
    optional={"now": TIME},
)

_BLOCKERS_LISTED = 20
_CLOCK_NOTES = {
    "flag": "The time was given with --now",
    "inputs-file": "The inputs chose their own time, so old evidence can look fresh",
    SYSTEM_CLOCK: "The time is this machine's, so a later run may answer otherwise",
}
_NOTES = (
    "This applies a policy to the files given. It grants no permission and certifies nothing",
    "Files cannot show that no run or incident was left out; a ledger can",
)


@dataclass(frozen=True)
class FileGate:
    """What the gate's owner chose. `core_profile` is the digest of the bundled profile."""

    pins: Pins
    fail_on: str
    allow_fixture: bool
    allow_unpinned_assessment: bool
    now: str
    clock_source: str
    core_profile: str

    def assess_and_currency(self, inputs: Json, incidents: Sequence[object]) -> GateOutcome:
        manifest, policy = inputs["manifest"], inputs["policy"]
        self.pins.check(policy=digest(policy), evaluator=inputs["evaluatorDigest"])
        context = AssessmentContext(
            manifest, inputs["profile"], policy, inputs["evaluatorDigest"], self.now
        )
        report = assess(context, inputs["evidence"])
        held = currency(_lapsing_no_earlier(report), manifest, policy, incidents, self.now)
        return self._outcome("assess-and-currency", report, policy, held)

    def currency_only(
        self, in_hand: object, manifest: object, policy: Json, incidents: Sequence[object]
    ) -> GateOutcome:
        report = showable(in_hand)
        self.pins.check(
            policy=digest(policy),
            evaluator=report["evaluatorDigest"],
            assessment=report["reportDigest"],
        )
        held = currency(report, manifest, policy, incidents, self.now)
        return self._outcome("currency-only", report, policy, held)

    def _outcome(
        self, mode: str, report: AssessmentReport, policy: Json, held: CurrencyReport
    ) -> GateOutcome:
        qualified = report["decision"] == "qualified"
        reasons = list(self._reason_codes(report)) if qualified else []
        reliable = held["reliable"] and not reasons
        passes = {"unreliable": reliable, "not-qualified": qualified and not reasons, "never": True}
        custom = policy["profileDigest"] != self.core_profile
        warnings = list(self._warnings(report, held, custom))
        summary = {
            "schema": CHECK_SUMMARY,
            "mode": mode,
            "agent": {
                "id": report["agentId"],
                "name": report["agentName"],
                "scopeId": report["scopeId"],
            },
            "decision": report["decision"],
            "evidenceMode": report["evidenceMode"],
            "score": report["score"],
            "coverage": report["coverage"],
            "independentCoverage": report["independentCoverage"],
            "blockerCodes": report.get("blockerCodes", []),
            "blockers": report["blockers"][:_BLOCKERS_LISTED],
            "reasonCodes": reasons,
            "allowFixture": self.allow_fixture,
            "allowUnpinnedAssessment": self.allow_unpinned_assessment,
            "customProfile": custom,
            "policyDigest": digest(policy),
            "evaluatorDigest": report["evaluatorDigest"],
            "pins": {
                f"{kind}Pinned": self.pins.holds(kind)
                for kind in ("policy", "evaluator", "assessment")
            },
            "currency": {
                "current": held["current"],
                "action": held["action"],
                "triggers": held["triggers"],
                "incidentsOpen": held["incidents"]["open"],
            },
            "reliable": reliable,
            "failOn": self.fail_on,
            "exitCode": 0 if passes[self.fail_on] else 2,
            "clock": {
                "now": self.now,
                "source": self.clock_source,
                "note": _CLOCK_NOTES[self.clock_source],
            },
            "reportDigest": report["reportDigest"],
            "authenticated": False,
            "notes": [*_NOTES, *(f"{title}: {text}" for title, text in warnings)],
        }
        return GateOutcome(
            report=report,
            reliable=reliable,
            passes=passes[self.fail_on],
            reason_codes=reasons,
            triggers=held["triggers"],
            now=self.now,
            clock_source=self.clock_source,
            warnings=warnings,
            summary=summary,
        )

    def _reason_codes(self, report: AssessmentReport) -> Iterator[str]:
        mode = report["evidenceMode"]
        if mode in ("fixture", "mixed"):
            if not self.allow_fixture:
                yield f"{mode.upper()}_EVIDENCE_NOT_RELIABLE"
        elif mode != "runtime":
            yield "EVIDENCE_MODE_NOT_RELIABLE"
        if "assessment" in self.pins.missing and not self.allow_unpinned_assessment:
            yield "ASSESSMENT_NOT_PINNED"

    def _warnings(
        self, report: AssessmentReport, held: CurrencyReport, custom: bool
    ) -> Iterator[tuple[str, str]]:
        if self.clock_source != "flag":
            yield "Clock", _CLOCK_NOTES[self.clock_source]
        yield from self.pins.warnings()
        if custom:
            yield "Custom profile", "The policy is not for this program's core profile"
        yield from fixture_warnings(report)
        if ignored := held["incidents"]["ignored"]:
            first = ignored[0]["reason"]
            yield "Incident records set aside", f"{len(ignored)} record(s). The first: {first}"


def _lapsing_no_earlier(report: AssessmentReport) -> dict[str, object]:
    """Currency refuses a report made after its manifest expired. To a gate, that is a plain no."""
    body = {name: value for name, value in report.items() if name != "reportDigest"}
    body["validUntil"] = max(report["validUntil"], report["assessedAt"])
    return {**body, "reportDigest": digest(body)}
