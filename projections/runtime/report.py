"""The answer of `kya detect`: whether a build behaves as it declared, and on what evidence."""

from collections.abc import Iterator, Sequence
from typing import cast

from ...ledger.format.canonical import Json
from ...ledger.records.kya import Manifest
from ..evidence.results import Result, stamp
from . import gate
from .conduct import Conduct, Finding, conducts_of
from .coverage import Watch, least
from .forms import (
    Coverage,
    CoverageJson,
    DetectionBody,
    DetectionJson,
    DriftFindingJson,
    RecordedRunJson,
    RuntimeStatus,
    TaskEvalsJson,
    WaivedRecordJson,
)
from .reviews import reviews_of
from .standing import RuntimeTrust, link
from .status import NEEDS_REVIEW, UNVERIFIED, VERIFIED, shortfall

DETECTION_RESULT = "kya-ledger.detection-result/v1"


class Detected(Result):
    """A subject's recorded runs, held against its claim."""

    @property
    def members(self) -> DetectionJson:
        """`json` with its types."""
        return cast(DetectionJson, self.json)

    @property
    def status(self) -> RuntimeStatus:
        """VERIFIED, NEEDS_REVIEW, UNVERIFIED or UNKNOWN. Only the first is a pass."""
        return self.members["status"]

    @property
    def findings(self) -> list[Json]:
        return list(self.json["findings"])

    def with_gaps(self, gaps: Sequence[str]) -> "Detected":
        """Add gaps that the asker knows of and the ledger cannot. Any gap spoils a pass."""
        status = UNVERIFIED if self.status == VERIFIED else self.status
        spoilt = {"status": status, "rung": gate.BLOCKED, "gaps": [*gaps, *self.members["gaps"]]}
        return Detected(self.json | spoilt)


def report(
    standing: RuntimeTrust, manifest: Manifest, evals: TaskEvalsJson | None, now: str
) -> Detected:
    view, policy = standing.view, standing.policy
    own, *_ = conducts = conducts_of(standing, manifest, now)
    findings = _listed([each for conduct in conducts for each in conduct.findings()])
    status, reasons = shortfall(own, policy.min_rung) or (VERIFIED, [])
    if findings or (evals and evals["decision"] == "blocked"):
        status = NEEDS_REVIEW
    decisions = own.decisions()
    body: DetectionBody = {
        "at": now,
        "subject": own.subject,
        "agent": manifest["agent"]["id"],
        "version": manifest["agent"]["version"],
        "policyDigest": policy.digest,
        "status": status,
        "rung": gate.weakest(decision.ceiling for decision in decisions.values()),
        "claim": own.claims.current.to_json(),
        "findings": findings,
        "gaps": reasons,
        "coverage": {
            name: _coverage(least(own.gaps[name]), decision) for name, decision in decisions.items()
        },
        "waived": list(_waived(conducts, policy.waivers)),
        "runs": list(map(_run, own.watches)),
        "runsSetAside": dict(sorted(own.set_aside.items())),
        "catalogs": [catalog.to_json() for catalog in own.catalogs()],
        "evals": evals,
        "reviews": list(reviews_of(standing, own)),
    }
    return Detected({**stamp(DETECTION_RESULT, view, standing.rules), **body})


def _coverage(coverage: Coverage, gated: gate.GateDecision) -> CoverageJson:
    return {
        "coverage": coverage,
        "decision": gated.decision,
        "ceiling": gated.ceiling,
        "gap": gated.gap,
        "rule": gated.rule,
    }


def _listed(findings: Sequence[Finding]) -> list[DriftFindingJson]:
    listed = (finding.to_json() for finding in findings)
    return sorted(listed, key=lambda each: (each["severity"], each["detector"], each["name"]))


def _waived(conducts: Sequence[Conduct], waivers: dict[str, str]) -> Iterator[WaivedRecordJson]:
    waived = [
        (event, finding.detail)
        for conduct in conducts
        for finding in conduct.findings(waived=True)
        for event in finding.events.values()
    ]
    runs = (watch.run for watch in conducts[0].watches)
    waived += [(run.first, f"the coverage of run {run.id}") for run in runs]
    for event, reason in waived:
        if event.record_digest in waivers:
            yield {**link(event), "reason": reason, "waiver": waivers[event.record_digest]}


def _run(watch: Watch) -> RecordedRunJson:
    run = watch.run
    return {
        **link(run.first),
        "run": run.id,
        "key": run.first.key_id,
        "surface": run.observer["surface"],
        "source": run.observer["source"],
        "statedClass": run.observer["class"],
        "class": watch.source_class,
        "coverage": watch.coverage(),
        "startedAt": run.span[0],
        "endedAt": run.span[1],
        "counts": run.counts(),
    }
