"""Holdouts, opened or not."""

from collections.abc import Iterator, Sequence
from typing import TypedDict

from .layout import indented


class ListedHoldout(TypedDict):
    holdout: str
    suiteId: str
    cases: int
    committedSeq: int
    key: str
    revealSeqs: list[int]
    revealed: int
    confirmed: int
    falseReveals: list[str]
    setAside: int


def holdouts_text(holdouts: Sequence[ListedHoldout]) -> list[str]:
    return [line for entry in holdouts for line in _text(entry)] or ["There is no holdout yet."]


def _text(entry: ListedHoldout) -> Iterator[str]:
    yield "{holdout}  {suiteId}".format_map(entry)
    facts = ["{cases} case(s), committed at event {committedSeq}".format_map(entry)]
    if entry["revealSeqs"]:
        revealed = "{revealed} revealed from event {revealSeqs[0]}, {confirmed} confirmed here"
        facts.append(revealed.format_map(entry))
    yield f"  {'; '.join(facts)}{'' if entry['revealSeqs'] else '; never opened'}"
    yield from indented(entry["falseReveals"])
