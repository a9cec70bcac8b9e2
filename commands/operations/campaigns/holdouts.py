"""Commit to held-out cases, keep their opening private, and reveal them later."""

import json
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from ....ledger import Appended, Json, Ledger, RefusedError, SigningKey, View, digest, sign
from ....ledger.format.canonical import parse_container
from ....ledger.format.shapes import ShapeError
from ....ledger.machine.files import make_private_folder, prepare_secret_file, read_json, write_json
from ....ledger.records.scenarios import HOLDOUTS_STREAM, REVEAL
from ....projections.campaigns.holdouts.commitments import (
    HoldoutOpening,
    OpeningError,
    check_opening,
    commit,
    reveal_cases,
)
from ....projections.campaigns.holdouts.history import Holdout, all_holdouts
from ....projections.campaigns.scenarios.evaluator import evaluator_of
from ....projections.campaigns.scenarios.suites import SCENARIO_SHAPE, SuiteScenario
from ....projections.evidence.results import Result, place
from ....projections.render.text.holdouts import ListedHoldout
from ...support.committing import kept_original

_SALT_BYTES = 32
_MAX_OPENING_BYTES = 64 << 20
_SHORTEST_PREFIX = 8


@dataclass(frozen=True)
class Opened:
    """A holdout of the ledger, with the `{salt, cases}` shown to open it."""

    holdout: Holdout
    opening: HoldoutOpening


@dataclass(frozen=True)
class CommittedHoldout:
    commitment: Json
    opening_path: Path
    appended: Appended


@dataclass(frozen=True)
class Shown:
    """The revealed cases by index, and what is wrong with any reveal's original."""

    cases: dict[int, Any]
    false: list[str]
    absent: int


class HoldoutListing(Result):
    @property
    def sound(self) -> bool:
        """Whether there is a holdout, and no reveal is false."""
        listed = self.json["holdouts"]
        return bool(listed) and not any(entry["falseReveals"] for entry in listed)


def list_holdouts(ledger: Ledger, *, head: str | None, pin: Path | None) -> HoldoutListing:
    view = ledger.view(lambda _view: [HOLDOUTS_STREAM], head=head, pin=pin)
    listed = [_entry(each, shown_cases(ledger, each)) for each in all_holdouts(view)]
    return HoldoutListing({**place(view), "holdouts": listed})


def holdouts_view(ledger: Ledger) -> View:
    return ledger.view(lambda _: [HOLDOUTS_STREAM])


def commit_holdout(
    ledger: Ledger, suite_path: Path, key: SigningKey, out: Path | None = None
) -> CommittedHoldout:
    """Commit to a suite's scenarios. The opening is on disk before the ledger names it."""
    ledger.require_writable()
    suite = evaluator_of(read_json(suite_path), str(suite_path))
    known = _questions_revealed(ledger, holdouts_view(ledger))
    for scenario in suite.scenarios.values():
        if scenario.question in known:
            raise RefusedError(
                f"{suite_path}: the case {scenario.id} was revealed in this ledger before, "
                "so it cannot be held out; write a new one"
            )
    cases = [scenario.definition for scenario in suite.scenarios.values()]
    opening: HoldoutOpening = {"salt": secrets.token_hex(_SALT_BYTES), "cases": cases}
    commitment = commit(suite.suite["suiteId"], opening, ledger.clock())
    path = out or _usual_path(ledger, digest(commitment))
    if out is None:
        make_private_folder(path.parent)
    prepare_secret_file(path)
    write_json(path, opening, private=True)
    try:
        return CommittedHoldout(commitment, path, ledger.append([sign(commitment, key)]))
    except RefusedError:
        path.unlink()
        raise


def name_holdout(view: View, name: str) -> Holdout:
    """Find a holdout by its suite id, its digest or the start of its digest."""
    holdouts = all_holdouts(view)
    found = [
        holdout
        for holdout in holdouts
        if holdout.commitment["suiteId"] == name
        or (len(name) >= _SHORTEST_PREFIX and holdout.digest.startswith(name.lower()))
    ]
    if not found:
        raise RefusedError(f"there is no holdout {name}; see `kya holdout list`")
    if len(found) > 1:
        digests = ", ".join(holdout.digest[:12] for holdout in found)
        raise RefusedError(f"{len(found)} holdouts are named {name}; give a digest: {digests}")
    return found[0]


def open_holdout(ledger: Ledger, name: str) -> Opened:
    """`name` is a holdout whose opening lies in the ledger's folder, or an opening's file."""
    view = holdouts_view(ledger)
    if Path(name).is_file():
        return _opened_by(view, Path(name))
    holdout = name_holdout(view, name)
    path = _usual_path(ledger, holdout.digest)
    if not path.is_file():
        raise RefusedError(
            f"the opening of holdout {holdout.digest[:12]} is not in {path.parent}; name the file "
            "that `kya holdout commit --out` wrote"
        )
    opening = read_json(path, _MAX_OPENING_BYTES)
    try:
        check_opening(holdout.commitment, opening)
    except OpeningError as error:
        raise RefusedError(f"{path} does not open the holdout: {error}") from None
    return Opened(holdout, opening)


def reveal_holdout(
    ledger: Ledger, opened: Opened, key: SigningKey, numbers: Sequence[int] = ()
) -> Appended:
    """Publish the cases with these numbers, counted from 1, or else all of them."""
    ledger.require_writable()
    holdout, count = opened.holdout, opened.holdout.commitment["caseCount"]
    if key.id != holdout.committed.key_id:
        raise RefusedError(
            f"only the key that committed the holdout can reveal it: {holdout.committed.key_id}"
        )
    if outside := [number for number in numbers if not 1 <= number <= count]:
        raise RefusedError(f"there is no case {outside[0]}; they are numbered 1 to {count}")
    indexes = sorted({number - 1 for number in numbers})
    if shown_cases(ledger, holdout).cases.keys() >= set(indexes or range(count)):
        raise RefusedError("those cases are already revealed")
    shown = reveal_cases(opened.opening, indexes) if indexes else opened.opening
    with kept_original(ledger, json.dumps(shown)) as original:
        reveal = {
            "schema": REVEAL,
            "commitment": holdout.digest,
            "cases": indexes or None,
            "originals": [original],
            "revealedAt": ledger.clock(),
        }
        return ledger.append([sign(reveal, key)])


def shown_cases(ledger: Ledger, holdout: Holdout) -> Shown:
    """Read each reveal's original, and keep the cases that fit the commitment."""
    cases: dict[int, Any] = {}
    false, absent = [], 0
    for reveal in holdout.reveals:
        (original,) = reveal.payload["originals"]
        if original not in ledger.originals:
            absent += 1
            continue
        with ledger.originals.open(original) as file:
            text = file.read(_MAX_OPENING_BYTES).decode(errors="surrogateescape")
        try:
            cases |= holdout.cases_shown(reveal, parse_container(text))
        except RefusedError as error:
            false.append(f"the reveal at event {reveal.seq} is false: {error}")
    return Shown(cases, false, absent)


def _opened_by(view: View, path: Path) -> Opened:
    opening = read_json(path, _MAX_OPENING_BYTES)
    if not isinstance(opening, dict) or opening.keys() != {"salt", "cases"}:
        raise RefusedError(
            f"{path} is not a holdout's opening. If it is a suite, run `kya holdout commit` on it, "
            "and then name the holdout by its suite id"
        )
    for holdout in all_holdouts(view):
        try:
            check_opening(holdout.commitment, opening)
        except OpeningError as error:
            if error.reason not in ("case-count-mismatch", "salt-mismatch"):
                raise RefusedError(f"{path} does not open the holdout: {error}") from None
        else:
            return Opened(holdout, cast(HoldoutOpening, opening))
    raise RefusedError(f"{path} opens no holdout of this ledger; see `kya holdout list`")


def _questions_revealed(ledger: Ledger, view: View) -> set[str]:
    questions = set()
    for holdout in all_holdouts(view):
        for case in shown_cases(ledger, holdout).cases.values():
            try:
                SCENARIO_SHAPE.check(case)
            except ShapeError:
                continue  # a commitment made elsewhere may be to any JSON
            questions.add(SuiteScenario(case).question)
    return questions


def _usual_path(ledger: Ledger, commitment: str) -> Path:
    return ledger.path / "holdouts" / f"{commitment}.json"


def _entry(found: Holdout, shown: Shown) -> ListedHoldout:
    return {
        "holdout": found.digest,
        "suiteId": found.commitment["suiteId"],
        "cases": found.commitment["caseCount"],
        "committedSeq": found.committed.seq,
        "key": found.committed.key_id,
        "revealSeqs": [event.seq for event in found.reveals],
        "revealed": len(found.revealed),
        "confirmed": len(shown.cases),
        "falseReveals": shown.false,
        "setAside": len(found.set_aside),
    }
