"""Whether one exact version behaves as it declared."""

from collections.abc import Iterator, Sequence

from ...ledger.canonical import Json, digest
from ...ledger.records.kya import PROFILE
from ...ledger.streams import subject_stream
from ...ledger.views import View
from ..documents import find_document
from ..results import Result, stamp
from ..verdict.assessment import Assessment, unknown_manifest
from ..verdict.question import Question, is_measured, manifests_of
from . import gate
from .conduct import Conduct, Finding
from .coverage import Watch, least
from .reviews import reviews_of
from .standing import Standing, link
from .support import coverage_honesty

DETECTION_RESULT = "kya-ledger.detection-result/v1"
VERIFIED, NEEDS_REVIEW, UNVERIFIED, UNKNOWN = "VERIFIED", "NEEDS_REVIEW", "UNVERIFIED", "UNKNOWN"


class Detected(Result):
    """A subject's recorded runs, held against its claim."""

    @property
    def status(self) -> str:
        """VERIFIED, NEEDS_REVIEW, UNVERIFIED or UNKNOWN. Only the first is a pass."""
        return str(self.json["status"])

    @property
    def findings(self) -> list[Json]:
        return list(self.json["findings"])


def conducts_of(standing: Standing, manifest: Json, now: str) -> list[Conduct]:
    """Return the subject's own, then those of the same system: a renewal sheds no finding."""
    subject = digest(manifest)
    renewals = [
        event.payload
        for other, event in manifests_of(standing.view, manifest["agent"]["id"]).items()
        if other != subject and _is_one_system(event.claimed["system"], manifest["system"])
    ]
    return [Conduct(standing, each, now) for each in (manifest, *renewals)]


def _is_one_system(one: Json, other: Json) -> bool:
    """A manifest that was drafted for a trace knows the build, and nothing else."""
    is_drafted = "unspecified" in (one["harness"], other["harness"])
    return one == other or (is_drafted and one["artifactDigest"] == other["artifactDigest"])


def shortfall(conduct: Conduct, min_rung: str) -> tuple[str, list[str]] | None:
    """Return the status and reasons of a subject that lacks findings, but is not verified."""
    gaps = list(dict.fromkeys(gap.detail for gaps in conduct.gaps.values() for gap in gaps))
    if problems := conduct.catalog_problems():
        return UNKNOWN, problems + gaps
    if not gate.meets(conduct.decisions().values(), min_rung):
        return UNVERIFIED, gaps or [f"the policy asks for the rung {min_rung}"]
    return None


def detect(view: View, question: Question, now: str) -> Detected:
    policy = question.policy
    manifest = question.subject.newest(view)
    if not view.events(subject_stream(digest(manifest))):
        raise unknown_manifest(manifest)
    policy.check_readable(view, view.all_events())
    standing = Standing(view, policy)
    own, *_ = conducts = conducts_of(standing, manifest, now)
    findings = _listed([each for conduct in conducts for each in conduct.findings()])
    evals = _task_evals(view, question, manifest, now)
    status, reasons = shortfall(own, policy.min_rung) or (VERIFIED, [])
    if findings or (evals and evals["decision"] == "blocked"):
        status = NEEDS_REVIEW
    decisions = own.decisions()
    return Detected(
        {
            **stamp(DETECTION_RESULT, view),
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
                name: {"coverage": least(own.gaps[name]), **decision._asdict()}
                for name, decision in decisions.items()
            },
            "waived": list(_waived(conducts, policy.waivers)),
            "runs": list(map(_run, own.watches)),
            "runsSetAside": dict(sorted(own.set_aside.items())),
            "catalogs": [catalog.to_json() for catalog in own.catalogs()],
            "evals": evals,
            "reviews": list(reviews_of(standing, own)),
        }
    )


def _listed(findings: Sequence[Finding]) -> list[Json]:
    listed = (finding.to_json() for finding in findings)
    return sorted(listed, key=lambda each: (each["severity"], each["detector"], each["name"]))


def _waived(conducts: Sequence[Conduct], waivers: dict[str, str]) -> Iterator[Json]:
    waived = [
        (event, finding.breach.detail)
        for conduct in conducts
        for finding in conduct.findings(waived=True)
        for event in finding.events.values()
    ]
    runs = (watch.run for watch in conducts[0].watches)
    waived += [(run.first, f"the coverage of run {run.id}") for run in runs]
    for event, reason in waived:
        if event.record_digest in waivers:
            yield {**link(event), "reason": reason, "waiver": waivers[event.record_digest]}


def _run(watch: Watch) -> Json:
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


def _task_evals(view: View, question: Question, manifest: Json, now: str) -> Json | None:
    policy = question.policy
    profile = question.profile or find_document(view, policy.profile, PROFILE)
    if not profile or not is_measured(view, digest(manifest), policy):
        return None
    report = Assessment.of(view, question, manifest, now).report
    words = {"pass": "passed", "fail": "failed"}
    results = {check["id"]: words.get(check["status"], "open") for check in report["checks"]}
    return {
        "decision": report["decision"],
        "outcome": coverage_honesty([check["id"] for check in profile["checks"]], results),
        "checks": len(results),
        "passed": sum(result == "passed" for result in results.values()),
        "failed": [name for name, result in results.items() if result == "failed"],
        "reportDigest": report["reportDigest"],
    }
