"""Whether a build behaves as it declared, with its task evals beside its recorded runs."""

from ...ledger.format.canonical import digest
from ...ledger.log.views import View
from ...ledger.proofs.streams import subject_stream
from ...ledger.records.kya import PROFILE, Manifest
from ..evidence.documents import find_document
from ..evidence.subjects import is_measured, unknown_manifest
from ..runtime.forms import TaskEvalsJson
from ..runtime.report import Detected, report
from ..runtime.standing import RuntimeTrust
from ..runtime.support import coverage_honesty
from ..verdict.assessment import Assessment
from ..verdict.question import Question


def detect(view: View, question: Question, now: str) -> Detected:
    subject, by_build = question.subject, question.rules.judges_builds
    manifest = subject.ran_last(view, question.policy, now) if by_build else subject.newest(view)
    if not view.events(subject_stream(digest(manifest))):
        raise unknown_manifest(manifest)
    question.policy.check_readable(view, view.all_events())
    standing = RuntimeTrust(view, question.policy, question.rules)
    own, *others = standing.manifests(manifest).values()
    measured = (_task_evals(view, question, each, now) for each in (own, *reversed(others)))
    evals = min(filter(None, measured), key=_is_not_blocked, default=None)
    return report(standing, manifest, evals, now)


def _is_not_blocked(evals: TaskEvalsJson) -> bool:
    return evals["decision"] != "blocked"


def _task_evals(
    view: View, question: Question, manifest: Manifest, now: str
) -> TaskEvalsJson | None:
    policy = question.policy
    if not policy.has_profile:
        return None
    profile = question.profile or find_document(view, policy.profile, PROFILE)
    if not profile or not is_measured(view, digest(manifest), policy):
        return None
    assessed = Assessment.of(view, question, manifest, now).report
    words = {"pass": "passed", "fail": "failed"}
    results = {check["id"]: words.get(check["status"], "open") for check in assessed["checks"]}
    return {
        "decision": assessed["decision"],
        "outcome": coverage_honesty([check["id"] for check in profile["checks"]], results),
        "checks": len(results),
        "passed": sum(result == "passed" for result in results.values()),
        "failed": [name for name, result in results.items() if result == "failed"],
        "reportDigest": assessed["reportDigest"],
    }
