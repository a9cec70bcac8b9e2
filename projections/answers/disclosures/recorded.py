"""Standing from a ledger, which also knows what was corrected, compromised or superseded."""

from collections import Counter
from dataclasses import replace

from ....ledger.format.canonical import Json, digest
from ....ledger.log.events import Event
from ....ledger.log.views import View
from ....ledger.records.disclosure import DISCLOSURE, OWN, WITHDRAWAL, assessor_stream
from ...evidence.corrections import Corrections
from ...evidence.results import Result, stamp
from ...evidence.rules import Rules
from ...kya.verification import Signed
from ...verdict.incidents import as_signed
from .admission import Admitted, StandingPolicy, admit
from .standing import Standing, standings

STANDING_RESULT = "kya-ledger.standing-result/v1"


class Standings(Result):
    @property
    def good(self) -> bool:
        """Whether every assessor asked about is in good standing."""
        return bool(self.json["good"])


def streams_of(policy: StandingPolicy) -> list[str]:
    return [assessor_stream(key_id) for key_id in sorted(policy.assessors)]


def standing_at(view: View, policy: StandingPolicy, now: str, rules: Rules) -> Standings:
    events: dict[str, Event] = {
        event.record_digest: event
        for stream in streams_of(policy)
        for event in view.events(stream, DISCLOSURE)
    }
    corrections = Corrections(view)
    doubted = {name for name, event in events.items() if _in_doubt(event, corrections, policy)}
    # A doubt must never clear anything, so a declaration outlives its doubted withdrawal.
    void = {name for name in doubted if _withdraws_a_declaration(events[name])}
    heard = {event.seq: as_signed(event) for name, event in events.items() if name not in void}
    admitted = admit(heard, policy, now)
    found = []
    for each in standings(admitted, policy, now):
        unsure = any(statement.digest in doubted for statement in each.governing)
        judged = replace(each, reasons=[*each.reasons, "disclosure-in-doubt"]) if unsure else each
        found.append(_with_records(judged, admitted, events, now))
    set_aside = Counter([*admitted.ignored.values(), *["withdrawal-in-doubt"] * len(void)])
    return Standings(
        {
            **stamp(STANDING_RESULT, view, rules),
            "checkedAt": now,
            "operatorDigest": policy.operator,
            "standingPolicyDigest": digest(policy.document),
            "advisory": True,
            "good": all(each["standing"] == "good" for each in found),
            "standings": found,
            "setAside": dict(sorted(set_aside.items())),
        }
    )


def _in_doubt(event: Event, corrections: Corrections, policy: StandingPolicy) -> bool:
    heard = (policy.declarers - policy.revoked) | {event.key_id}
    doubts = [entry for entry in corrections.of(event) if entry.key_id in heard]
    for correction in doubts:
        correction.verify()
    return bool(doubts or corrections.compromise_of(event))


def _withdraws_a_declaration(event: Event) -> bool:
    said = event.payload
    return bool(said["kind"] == WITHDRAWAL and event.key_id != said["assessorKeyId"])


def _with_records(found: Standing, admitted: Admitted, events: dict[str, Event], now: str) -> Json:
    """List the earlier words too: a tie that was disclosed once should stay in sight."""

    def listed(statement: Signed) -> Json:
        shown = ("id", "relationships", "priorEngagementEndedAt", "issuedAt", "expiresAt")
        place = {"seq": events[statement.digest].seq, "record": statement.digest}
        return {**place, "key": statement.key_id, **{n: statement.payload[n] for n in shown}}

    earlier = (
        statement
        for statement in admitted.statements.values()
        if (statement.key_id, statement.payload["kind"]) == (found.key_id, OWN)
        and statement.payload["issuedAt"] <= now
        and statement not in found.governing
    )
    return {
        **found.to_json(),
        "governing": list(map(listed, found.governing)),
        "declared": list(map(listed, found.declared)),
        "earlier": list(map(listed, earlier)),
    }
