"""Results without their English. From rules 2 on, that is all that a stored result commits to."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from ...ledger.format.canonical import Json

# The members to keep. None keeps one whole, and a list's entries are each cut alike.
_Kept: TypeAlias = Mapping[str, "_Kept | None"]


def _whole(*names: str) -> _Kept:
    return dict.fromkeys(names)


_RECORD = _whole("seq", "record")
_TALLY = _whole("passed", "counted", "runs")
_POOL: _Kept = {
    **_whole("cause", "passScore", "confidence", "minItems", "by", "maxAgeSeconds", "scorers"),
    **_whole("sources", "mustPassFailed", "evidence", "tookRerun", "plannedRuns", "runsLeftOut"),
    "questionSet": None,
    "collapse": _TALLY,
    "total": _whole("items", "required"),
    "runList": {**_RECORD, **_whole("ranAt", "passed", "counted", "items", "flaws", "leftOut")},
    "otherQuestions": _whole("seq", "questions", "items"),
}
# Signed universes hold a digest of these, so a change here takes a new number of the rules.
VERDICT_FACTS: _Kept = {
    **_whole("rules", "ledger", "head", "headSeq", "headAt", "at", "live"),
    **_whole("subject", "build", "buildSubjects", "otherBuildsFellShort", "newerBuild"),
    **_whole("policyDigest", "profileDigest", "evaluatorDigest", "trustedKeys", "witnesses"),
    **_whole("reliable", "receiptSeqs", "setAside", "incidentsSetAside", "openAttempts"),
    **_whole("changedFields", "validUntil", "plannedInAdvance", "passRate"),
    "receiptsSetAside": None,  # its reasons are KYA's own words, which never change
    "triggers": {**_whole("id", "code"), "records": _RECORD},
    "waived": {**_RECORD, **_whole("trigger", "waiver")},
    "tolerated": {**_RECORD, **_whole("trigger")},
    "requirements": {
        **_TALLY,
        **_whole("task", "scorer", "status", "passRate", "minScore"),
        **_whole("itemsNotPassed", "sizeIsOwnWord"),
        "interval": _whole("low", "high"),
        "notPassed": _whole("id", "outcome"),
        "otherChecks": _whole("seq", "profileDigest", "evaluatorDigest", "changed", "passRate"),
        "pool": _POOL,
    },
    "otherTasks": {**_TALLY, **_whole("task", "scorer", "unrated")},
    "editedPasses": _whole("count", "items"),
    "runtime": _whole("status"),
    "lesserIncidents": {**_RECORD, **_whole("id", "severity")},
    "retiredKeys": _whole("id", "name", "seq"),
    "assessment": _whole("reportDigest"),
}
VERDICT_PROSE = (
    "triggers.detail",
    "triggers.remedy",
    "triggers.records.reason",
    "waived.reason",
    "tolerated.reason",
    "runtime.reasons",
)
# Whether its reader held a pin, and what only repeats the facts.
NOT_OF_THE_ANSWER = ("completeness", "schema", "action", "currency")


def verdict_facts(verdict: Mapping[str, object]) -> Json:
    """Keep only what is listed as a fact, so that a new sentence in a verdict cannot leak in."""
    facts: Json = _cut(verdict, VERDICT_FACTS)
    return facts


def without_sentences(result: Json, paths: Iterable[str]) -> Json:
    """Blank the text at paths such as `doubts.reason`. How many sentences there are still shows."""
    for path in paths:
        result = _blanked(result, path.split("."))
    return result


def _cut(value: Any, kept: _Kept | None) -> Any:
    if kept is not None and isinstance(value, list):
        return [_cut(entry, kept) for entry in value]
    if kept is not None and isinstance(value, dict):
        return {name: _cut(value[name], kept[name]) for name in kept if name in value}
    return value


def _blanked(value: Any, path: Sequence[str]) -> Any:
    if isinstance(value, list):
        return [_blanked(entry, path) for entry in value]
    if not path and isinstance(value, dict):  # counts, each under its reason
        return sorted(value.values(), key=str)
    if not path:
        return "" if isinstance(value, str) else value
    if isinstance(value, dict) and path[0] in value:
        return {**value, path[0]: _blanked(value[path[0]], path[1:])}
    return value
