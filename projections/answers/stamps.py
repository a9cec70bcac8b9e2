"""The members that say where in a ledger an answer was computed, as types."""

from typing import Literal, TypedDict


class HeadPlace(TypedDict):
    ledger: str
    head: str
    headSeq: int
    headAt: str
    completeness: Literal["checked", "not checked"]


class StampJson(HeadPlace):
    schema: str
    rules: int
