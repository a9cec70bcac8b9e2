"""One line for an event in a listing."""

from typing import TypedDict

from ....ledger.log.events import Event
from ....ledger.records import (
    amendments,
    campaign,
    catalog,
    disclosure,
    kya,
    result_tables,
    runtime,
    structure,
    timestamps,
    witnessing,
    writeback,
)
from .layout import short

# What tells records of one type apart, at a glance.
_GISTS: dict[str, str] = {
    structure.GENESIS: "{origin}",
    structure.GRANT: "{keyId:.12} as {name}",
    structure.RETIREMENT: "{keyId:.12}",
    structure.HANDOVER: "to {keyId:.12}",
    kya.MANIFEST: "{agent[id]}, version {agent[version]}",
    kya.PROFILE: "{title}",
    kya.KYA_POLICY: "{id}",
    kya.RECEIPT: "{checkId}: {outcome} ({source})",
    kya.INCIDENT: "{severity} {kind} {id}",
    **dict.fromkeys(campaign.PASS_RATE_EVALUATORS, "{task} at a pass rate of {passRate}"),
    campaign.PLAN: "{name}",
    campaign.START: "{attemptId} of {campaign:.12}",
    campaign.ENDING_V2: "{attemptId} of {campaign:.12}: {status}",
    campaign.ENDING: "{attemptId} of {campaign:.12}: {status}",
    campaign.RETRY: "{attemptId} of {campaign:.12}",
    campaign.ITEMS: "{attemptId} of {campaign:.12}",
    result_tables.RESULT_TABLE: "{attemptId} of {campaign:.12}",
    runtime.CLAIM: "for {subjectDigest:.12}",
    **dict.fromkeys(runtime.TRACES, "{run} ({observer[surface]})"),
    runtime.REVIEW: "{target:.12} {opinion}: {reason}",
    catalog.SNAPSHOT: "{name} ({format})",
    writeback.REQUEST: "{operations[target]}",
    writeback.REQUEST_V2: "{operations[target]}",
    writeback.APPROVAL: "{request:.12} {decision}",
    writeback.STEP: "{request:.12}: {operation} {state}",
    disclosure.DISCLOSURE: "{kind} about {assessorKeyId:.12}",
    timestamps.TIMESTAMP: "over event {headSeq}",
    witnessing.COSIGNED: "gathered at {gatheredAt}",
    amendments.CORRECTION: "of {target:.12}: {reason}",
    amendments.ERASURE: "of {original:.12}: {reason}",
}


class ListedEvent(TypedDict):
    seq: int
    at: str
    type: str
    event: str
    record: str
    key: str
    streams: list[str]
    summary: str


def listed(event: Event) -> ListedEvent:
    payload = event.payload
    gist = _GISTS.get(event.type, "").format_map(payload)
    if event.type == kya.INCIDENT and payload["refId"]:
        gist = "{kind} of {refId}".format_map(payload)
    return {
        "seq": event.seq,
        "at": event.at,
        "type": event.type,
        "event": event.digest,
        "record": event.record_digest,
        "key": event.key_id,
        "streams": list(event.header.streams),
        "summary": gist,
    }


def listed_row(entry: ListedEvent) -> tuple[object, ...]:
    kind = entry["type"].removeprefix("kya-ledger.").removeprefix("kya.").removesuffix("/v1")
    return entry["seq"], entry["at"], kind, short(entry["key"]), f"{entry['summary']:.100}"
