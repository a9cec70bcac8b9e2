"""The entries of a KYA campaign file, and what they add up to, as types."""

from typing import Literal, TypedDict

from ...ledger.records.kya_campaign import KyaPlanAttempt

EntryKind = Literal["planned", "amended", "started", "completed", "errored", "abandoned"]


class EntryPlace(TypedDict):
    kind: EntryKind
    campaignId: str
    planDigest: str
    seq: int
    prevDigest: str
    at: str


class EntryDetails(TypedDict, total=False):
    retryOf: str
    runId: str
    evidenceBundleDigest: str


class ChainEntry(EntryPlace, EntryDetails, KyaPlanAttempt):
    """Of an attempt's members, a kind that plans none has only `attemptId`."""


class CampaignTally(TypedDict):
    campaignId: str
    planned: int
    completed: int
    errored: int
    abandoned: int
    unaccounted: int
    unaccountedAttemptIds: list[str]
    amendments: int
    superseded: int
    closed: bool
    allCompleted: bool


class FilePlace(TypedDict):
    headDigest: str
    entryCount: int
