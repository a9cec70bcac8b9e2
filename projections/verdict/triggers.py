"""The table of triggers: for each, its grounds, its words and its way out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..evidence.rules import Rules
from ..kya.currency import trigger_code
from . import grounds
from .alarms import Alarm, Grounds
from .case import Case
from .forms import TriggerJson

_MAX_LISTED = 100


class TriggerKind(NamedTuple):
    """`words` follow the count of alarms. `way_out` may name the {policy} and the {build}."""

    id: str
    grounds: Callable[[Case], Grounds]
    way_out: str
    words: str = ""


_AGAIN = "ask again without --assessment"
_MEASURE = "have the build measured again"
_WAIVE = "`kya policy waive {policy} EVENT --reason TEXT`"
_RESOLVE = (
    "another key runs `kya incident resolve`; "
    "it counts after `kya policy trust {policy} KEY --role independent`"
)

UNWITNESSED = TriggerKind(
    "unwitnessed", grounds.too_few_witnesses, "the operator runs `kya witness gather`"
)
TRIGGERS = (
    TriggerKind(
        "clock-regression", grounds.kyas_own("clock-regression"), "check the clock, and --now"
    ),
    TriggerKind(
        "subject-changed",
        grounds.kyas_own("subject-changed"),
        "have this build measured; "
        "if it was, on another task, `kya policy set {policy} --profile FILE` asks for that one",
    ),
    TriggerKind("policy-changed", grounds.kyas_own("policy-changed"), _AGAIN),
    TriggerKind("subject-revoked", grounds.revoked, "use another build, or edit {policy}"),
    TriggerKind(
        "assessment-expired",
        grounds.kyas_own("assessment-expired"),
        f"{_MEASURE}; if it was, under another manifest, ask with --subject {{build}}",
    ),
    TriggerKind("assessment-aged", grounds.kyas_own("assessment-aged"), _MEASURE),
    TriggerKind(
        "incident-open",
        grounds.own_incidents,
        _RESOLVE,
        "high or critical incident(s) about this build are not resolved",
    ),
    TriggerKind("newer-evidence", grounds.newer_evidence, f"{_AGAIN}, with --subject {{build}}"),
    TriggerKind(
        "adverse-history",
        grounds.adverse_runs,
        "fix it in a new version; or it ages out, "
        f"`kya policy set {{policy}} --max-adverse-runs N` allows it, or {_WAIVE}",
        "run(s) of this build failed, errored or were abandoned within the evidence age",
    ),
    TriggerKind(
        "attempts-unaccounted",
        grounds.overdue_plans,
        f"the assessor ends them (see `kya campaign list`), or {_WAIVE}",
        "plan(s) are past their deadline with attempts that never ended",
    ),
    TriggerKind(
        "unplanned-run",
        grounds.unplanned_runs,
        f"have it run after `kya campaign plan`, or {_WAIVE}",
        "selected run was not planned and started in the ledger before it ran",
    ),
    TriggerKind(
        "evidence-corrected",
        grounds.corrections,
        f"{_MEASURE}, or {_WAIVE}",
        "correction(s) or key compromise(s) touch the records that this rests on",
    ),
    TriggerKind(
        "related-incident",
        grounds.related_incidents,
        _RESOLVE,
        "open incident(s) concern another build of this agent",
    ),
    TriggerKind(
        "record-conflict",
        grounds.conflicts,
        f"see `kya replay`; it ages out, or {_WAIVE}",
        "trusted record(s) break the rules of their campaign, or go against its item results",
    ),
    TriggerKind(
        "drift",
        grounds.drift,
        f"see `kya detect`; it ages out, or {_WAIVE}",
        "record(s) show calls that contradict the declaration",
    ),
    TriggerKind(
        "runtime-unverified",
        grounds.unverified_runtime,
        "`kya detect` says what the recordings lack",
    ),
    TriggerKind(
        "unvetted-signer",
        grounds.unvetted_signers,
        "`kya policy trust {policy} KEY --role self` weighs what the key says, and "
        f"`kya policy revoke {{policy}} KEY` ignores it; or it ages out, or {_WAIVE}",
        "record(s) bring bad news from a key that the ledger has granted, "
        "and that the policy neither trusts nor revokes",
    ),
    TriggerKind(
        "head-stale",
        grounds.stale_head,
        "get a newer head (the operator runs `kya seal`), "
        "or `kya policy set {policy} --max-head-age DURATION`",
    ),
    UNWITNESSED,
)
# These concern the head itself, and not the records under it.
OF_THE_HEAD = ("head-stale", UNWITNESSED.id)
WAYS_OUT = {kind.id: kind.way_out for kind in TRIGGERS}

# Frozen: universes that were signed under rules 1 commit to these very words.
_WORDS_OF_RULES_1 = {
    "adverse-history": (
        "run(s) of this system failed, errored or were abandoned within the evidence age"
    ),
    "attempts-unaccounted": "plan(s) are past their deadline with attempts that never ended",
    "unplanned-run": "selected run was not planned and started in the ledger before it ran",
    "evidence-corrected": "correction(s) or key compromise(s) touch the records that this rests on",
    "related-incident": "open incident(s) concern another manifest of this agent",
    "record-conflict": "trusted record(s) break the rules of their campaign",
    "drift": "record(s) show calls that contradict the declaration",
}


class Trigger(NamedTuple):
    """A trigger that fired, for the reason `why` or else for its `alarms`."""

    kind: TriggerKind
    why: str | None
    alarms: Sequence[Alarm] = ()

    def to_json(self, rules: Rules, build: str) -> TriggerJson:
        name, frozen = self.kind.id, rules.commits_to_words
        words = _WORDS_OF_RULES_1.get(name) if frozen else self.kind.words
        remedy = self.kind.way_out.format(policy="POLICY", build=build)
        found: TriggerJson = {
            "id": name,
            "code": trigger_code(name),
            "detail": self.why or f"{len(self.alarms)} {words}",
            "records": [alarm.to_json() for alarm in self.alarms[:_MAX_LISTED]],
        }
        return found if frozen else {**found, "remedy": remedy}


@dataclass(frozen=True)
class Raised:
    """The triggers that fired. What the policy waives or tolerates is kept too, to be printed."""

    fired: list[Trigger] = field(default_factory=list)
    waived: list[tuple[TriggerKind, Alarm]] = field(default_factory=list)
    tolerated: list[tuple[TriggerKind, Alarm]] = field(default_factory=list)


def raise_triggers(case: Case, kinds: Sequence[TriggerKind] = TRIGGERS) -> Raised:
    raised = Raised()
    for kind in kinds:
        found, standing = kind.grounds(case), []
        for _, alarm in sorted({alarm.event.seq: alarm for alarm in found.alarms}.items()):
            if alarm.event.record_digest in case.policy.waivers:
                raised.waived.append((kind, alarm))
            else:
                standing.append(alarm)
        if found.why or len(standing) > found.allowed:
            raised.fired.append(Trigger(kind, found.why, standing))
        else:
            raised.tolerated.extend((kind, alarm) for alarm in standing)
    return raised
