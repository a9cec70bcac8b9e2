"""Standing from a ledger, which also knows what was corrected, compromised or superseded."""

from collections import Counter
from dataclasses import replace
from typing import cast

from ....ledger.format.canonical import digest
from ....ledger.log.events import Event
from ....ledger.log.views import View
from ....ledger.records.disclosure import DISCLOSURE, OWN, WITHDRAWAL, Disclosure, assessor_stream
from ...evidence.corrections import Corrections
from ...evidence.results import Result, stamp
from ...evidence.rules import Rules
from ...verdict.incidents import as_signed
from .admission import Admitted, StandingPolicy, Statement, admit
from .forms import ListedStatement, RecordedStandingJson, StandingsBody, StandingsJson
from .standing import Standing, all_good, standings

STANDING_RESULT = "kya-ledger.standing-result/v1"


class Standings(Result):
    @property
    def members(self) -> StandingsJson:
        """`json` with its types."""
        return cast(StandingsJson, self.json)

    @property
    def good(self) -> bool:
        """Whether every assessor asked about is in good standing."""
        return self.members["good"]


def streams_of(policy: StandingPolicy) -> list[str]:
    return [assessor_stream(key_id) for key_id in sorted(policy.assessors)]


def standing_at(view: View, policy: StandingPolicy, now: str, rules: Rules) -> Standings:
    events: dict[str, Event[Disclosure]] = {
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
    set_aside = Counter(admitted.ignored.values())
    set_aside["withdrawal-in-doubt"] = len(void)
    body: StandingsBody = {
        "checkedAt": now,
        "operatorDigest": policy.operator,
        "standingPolicyDigest": digest(policy.document),
        "advisory": True,
        "good": all_good(found),
        "standings": found,
        "setAside": dict(sorted((+set_aside).items())),
    }
    return Standings({**stamp(STANDING_RESULT, view, rules), **body})


def _in_doubt(event: Event, corrections: Corrections, policy: StandingPolicy) -> bool:
    heard = (policy.declarers - policy.revoked) | {event.key_id}
    doubts = [entry for entry in corrections.of(event) if entry.key_id in heard]
    for correction in doubts:
        correction.verify()
    return bool(doubts or corrections.compromise_of(event))


def _withdraws_a_declaration(event: Event[Disclosure]) -> bool:
    said = event.payload
    return said["kind"] == WITHDRAWAL and event.key_id != said["assessorKeyId"]


def _with_records(
    found: Standing, admitted: Admitted, events: dict[str, Event[Disclosure]], now: str
) -> RecordedStandingJson:
    """List the earlier words too: a tie that was disclosed once should stay in sight."""

    def listed(statement: Statement) -> ListedStatement:
        said = statement.payload
        return {
            "seq": events[statement.digest].seq,
            "record": statement.digest,
            "key": statement.key_id,
            "id": said["id"],
            "relationships": said["relationships"],
            "priorEngagementEndedAt": said["priorEngagementEndedAt"],
            "issuedAt": said["issuedAt"],
            "expiresAt": said["expiresAt"],
        }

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
