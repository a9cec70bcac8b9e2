"""A newer run of the policy's task that its profile does not fit, which its owner may accept."""

from typing import NamedTuple

from ...ledger.format.canonical import Json
from ...ledger.log.events import Event
from ...ledger.records.kya import PROFILE, RECEIPT
from ..evidence.builds import date_of, latest
from ..evidence.documents import document_events, find_document
from .case import Case
from .forms import Change, OtherChecksJson
from .profile import ProfileCheck

# What each member of a pass-rate evaluator decides.
_DECIDES: dict[str, Change] = {
    "passRate": "rate",
    "checks": "items",
    "taskDigest": "task",
    "questions": "questions",
}


class OtherChecks(NamedTuple):
    """`changed` names what differs from the evaluator that the policy was made for."""

    receipt: Event
    changed: list[Change]
    pass_rate: str | None

    @classmethod
    def of(cls, case: Case, profile: ProfileCheck) -> "OtherChecks | None":
        whole = (attempt for _, attempt in case.results if attempt.state == "completed")
        receipts = (attempt.receipts[0] for attempt in whole)
        newest = latest(receipt for receipt in receipts if _is_of_the_task(case, profile, receipt))
        if not newest or case.question.could_score(newest):
            return None
        selected = profile.latest.selected if profile.latest.context.subject in case.build else []
        if any(date_of(each) > date_of(newest) for each in selected):
            return None
        old, new = _policys_evaluator(case), _document(case, newest.payload["evaluatorDigest"])
        changed = [
            what for name, what in _DECIDES.items() if old and old.get(name) != new.get(name)
        ]
        if changed == ["questions"] and "questions" not in old:
            changed = ["questions-named"]
        return cls(newest, changed, new.get("passRate"))

    def to_json(self) -> OtherChecksJson:
        return {
            "seq": self.receipt.seq,
            "profileDigest": self.receipt.payload["profileDigest"],
            "evaluatorDigest": self.receipt.payload["evaluatorDigest"],
            "changed": self.changed,
            "passRate": self.pass_rate,
        }


def _is_of_the_task(case: Case, wanted: ProfileCheck, receipt: Event) -> bool:
    run, policy = receipt.payload, case.policy
    profile = find_document(case.view, run["profileDigest"], PROFILE)
    return (
        profile is not None
        and profile["id"] == wanted.profile["id"]
        and policy.trusts_to_score(receipt)
        and run["source"] in policy.scoring_sources
        and run["observedAt"] <= case.now
    )


def _policys_evaluator(case: Case) -> Json:
    used = latest(filter(case.question.could_score, case.view.all_events(RECEIPT)))
    return _document(case, used.payload["evaluatorDigest"]) if used else {}


def _document(case: Case, name: str) -> Json:
    return next((event.payload for event in document_events(case.view, name)), {})
