"""One scorer's results for many items, by column, which is small to store and quick to check."""

import re
from string import ascii_uppercase
from typing import NotRequired, TypedDict

from ..format.canonical import Digest, Json
from ..format.shapes import (
    ANYTHING,
    BOOLEAN,
    HASH,
    ID,
    Array,
    Nullable,
    Object,
    OneOf,
    Pattern,
    Text,
    require,
)
from ..proofs.streams import campaign_stream
from .campaign import ATTEMPT_ID
from .filing import RecordName, RecordType

RESULT_TABLE: "RecordName[ResultTable]" = RecordName("kya-ledger.result-table/v1")

MAX_ROWS = 10_000
MAX_ID_LENGTH = 256
EXECUTION_WIDTH = 6
NO_EXECUTION = "." * EXECUTION_WIDTH
SCORE_LETTERS = ascii_uppercase

_SCORE = r"-?[0-9]{1,2500}+(?:\.[0-9]{1,2500}+)?+(?:e[-+]?[0-9]{1,4}+)?+"
_AMOUNT = r"[0-9]{1,10}+(?:\.[0-9]{1,20}+)?+(?:e-[0-9]{1,3}+)?+"
_NOT_CONTROL = bytes(byte for byte in range(256) if byte > 0x1F and byte != 0x7F)


def _cells(cell: str, what: str) -> Pattern:
    return Pattern(f"(?:{cell})(?:,(?:{cell}))*+", "invalid column", f"{what}, between commas")


_COLUMNS = {
    "epochs": _cells("[1-9][0-9]{0,8}+", "whole numbers from 1"),
    "scores": _cells(f"{_SCORE}|[A-Z]|", "decimal numbers, letters or nothing"),
    "earlierErrors": _cells("[1-9][0-9]{0,8}+|", "whole numbers from 1 or nothing"),
    "durationsMs": _cells(f"{_AMOUNT}|", "numbers from 0 or nothing"),
    "costsUsd": _cells(f"{_AMOUNT}|", "numbers from 0 or nothing"),
}


def _ids_are_lines(table: Json) -> None:
    ids, problem = table["ids"], f"expected 1 to {MAX_ROWS} texts, each on one line"
    require(isinstance(ids, list) and 0 < len(ids) <= MAX_ROWS, problem)
    try:
        text = "".join(ids).encode(errors="surrogatepass")
    except TypeError:
        text = b"\n"
    require(not text.translate(None, _NOT_CONTROL) and all(ids), problem)
    require(max(map(len, ids)) <= MAX_ID_LENGTH, f"an id has over {MAX_ID_LENGTH} characters")


def _columns_fit_ids(table: Json) -> None:
    lengths = {name: table[name].count(",") + 1 for name in _COLUMNS if name in table}
    lengths |= {name: len(table[name]) for name in ("outcomes", "edited") if name in table}
    if "executions" in table:
        lengths["executions"] = len(table["executions"]) / EXECUTION_WIDTH
    for name, length in lengths.items():
        require(length == len(table["ids"]), f"{name} does not have one entry for each id")
    if unnamed := SCORE_LETTERS[len(table.get("commonScores", ())) :]:
        stray = re.search(f"[{unnamed}]", table.get("scores", ""))
        require(not stray, "scores has a letter that commonScores does not give")


class _TableShape(Object):
    def check(self, value: object) -> None:
        super().check(value)
        _columns_fit_ids(value)  # type: ignore[arg-type]


_OUTCOMES = Pattern("[CIPFSEKM]+", "invalid outcomes", "one of CIPFSEKM for each id")
_COMMON_SCORE = Pattern(_SCORE, "invalid score", "a decimal number")
_EXECUTIONS = Pattern("[A-Za-z0-9_.-]+", "invalid executions", "base64url, or dots")
_EDITED = Pattern("[01]+", "invalid edits", "0 or 1 for each id")
# None matches anything that JSON would escape.
TABLE_PATTERNS = (*_COLUMNS.values(), _OUTCOMES, _COMMON_SCORE, _EXECUTIONS, _EDITED)

RESULT_TABLE_SHAPE = _TableShape(
    {
        "schema": OneOf(RESULT_TABLE),
        "campaign": HASH,
        "attemptId": ATTEMPT_ID,
        "scorer": Nullable(Text(512)),
        "checkId": Nullable(ID),
        "sizeIsOwnWord": BOOLEAN,
        "ids": ANYTHING,
        "outcomes": _OUTCOMES,
    },
    optional={
        **_COLUMNS,
        "commonScores": Array(_COMMON_SCORE, 1, 26),
        "executions": _EXECUTIONS,
        "edited": _EDITED,
    },
    rules={"ids": _ids_are_lines},
)
# The same demands on a table in ASCII, put so that a pattern can be derived from them.
ASCII_TABLE_SHAPE = Object(
    {**RESULT_TABLE_SHAPE.members, "ids": Array(Text(MAX_ID_LENGTH), 1, MAX_ROWS)},
    RESULT_TABLE_SHAPE.optional,
    rules={"ids": _columns_fit_ids},
)


class ResultTable(TypedDict):
    schema: "RecordName[ResultTable]"
    campaign: Digest
    attemptId: str
    scorer: str | None
    checkId: str | None
    sizeIsOwnWord: bool
    ids: list[str]
    outcomes: str
    epochs: NotRequired[str]
    scores: NotRequired[str]
    commonScores: NotRequired[list[str]]
    executions: NotRequired[str]
    edited: NotRequired[str]
    earlierErrors: NotRequired[str]
    durationsMs: NotRequired[str]
    costsUsd: NotRequired[str]


def _by_campaign(payload: Json, _record: str) -> list[str]:
    return [campaign_stream(payload["campaign"])]


TYPES: dict[str, RecordType] = {RESULT_TABLE: RecordType(RESULT_TABLE_SHAPE, _by_campaign)}
