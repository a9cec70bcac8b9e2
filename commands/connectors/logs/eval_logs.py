"""What a log reader is, and what it makes of its tool's log.

Prompts, answers and tracebacks stay out of it. A reader gives every name whole and as its tool
wrote it: `recordable.py` masks secrets and then shortens, since half a secret is not found.
"""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import groupby, islice
from json.encoder import encode_basestring_ascii
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from ....ledger.format.canonical import Json, sha256
from ....ledger.format.errors import RefusedError
from ....projections.campaigns.agent_runs import RunsSince
from ....projections.evidence.builds import UNSPECIFIED

MAX_ITEMS = 1_000_000

_UNFIT = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")
_SORTED_JSON = json.JSONEncoder(sort_keys=True, default=float, check_circular=False).encode

# `scored` has a value that says neither right nor wrong. No outcome depends on a threshold.
ItemOutcome = Literal["pass", "fail", "scored", "error", "missing"]
ReadOption = Literal["scorers", "pass_score", "provider", "columns"]


@dataclass(frozen=True)
class ReadOptions:
    """The user's choices, where a log can be read in several ways."""

    provider: str | None = None
    # The user named a folder, which may hold only one file today.
    is_folder: bool = False
    # Each is ROLE=NAME.
    columns: Sequence[str] = ()


class Item(Struct, frozen=True, gc=False):
    """One planned test or sample. No two of one scorer have the same `id` and `epoch`."""

    id: str
    outcome: ItemOutcome
    epoch: int = 1
    # Exactly as the tool values it, where it gives a finite number.
    score: Decimal | None = None
    # It is missing because the log says that it was skipped, and not because it was lost.
    skipped: bool = False
    # The tool's id for this execution, which stays the same when a retry copies the result.
    execution: str | None = None
    earlier_errors: int = 0
    edited: bool = False
    # A figure that makes no sense, such as a negative one, is left out of the record.
    duration_ms: float | None = None
    cost_usd: float | None = None
    # The check of a profile that the item assigns itself to.
    check_id: str | None = None


@dataclass(frozen=True)
class ScoredItems:
    """Every planned item as one scorer judged it, and in words the rule that gave the outcomes.

    `scorer` is None for a tool that has no scorers.
    """

    scorer: str | None
    rule: str
    items: Sequence[Item]


@dataclass(frozen=True, kw_only=True)
class EvalLog:
    """One run of one task."""

    # The same for one run in any form. Ledgers know their runs by it, so it must never change.
    run: str
    # The same for a run and its retries.
    series: str
    # The `run` that the first release gave this log, if that is another.
    former_run: str | None = None
    task: str
    # Of the task's version and settings. A run that broke off has the same as a whole one.
    task_digest: str
    # From `questions_digest`. None unless the log holds every question of the set.
    questions: str | None = None
    scored: Sequence[ScoredItems]
    # The log lists only what ran and has no plan, so it cannot show that items were lost.
    size_is_own_word: bool = False
    # None if the log does not say when it ran.
    started_at: str | None
    ended_at: str | None
    # A task may wait its turn for long after its log was begun.
    first_item_at: str | None = None
    zone_unknown: bool = False
    # Why the run did not reach its end.
    broke_off: str | None = None
    model: str = UNSPECIFIED
    harness_version: str = UNSPECIFIED
    # What changes the agent. Only its digest is recorded.
    config: Json = field(default_factory=dict)
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class FileSigns:
    """How a format's files are told from others'. The first sign that a file shows decides."""

    # The first bytes, after any byte order mark and white space.
    starts: tuple[bytes, ...] = ()
    # Members of a JSON file's top object. `item.NAME` is a member of an array's first object.
    members: tuple[str, ...] = ()
    # Members that are a sign only if the file has them all.
    together: tuple[str, ...] = ()


@dataclass(frozen=True)
class RunFiles:
    """The files of one run, in `folder`. Nothing else in the folders that it `owns` is a log."""

    folder: Path
    files: Sequence[Path]
    owns: Sequence[Path] = ()


@dataclass(frozen=True, kw_only=True)
class LogReader:
    """One tool's logs. `read` raises RefusedError for a bad file; any other error is our bug."""

    format: str
    # As in "it is not ...".
    title: str
    signs: FileSigns
    # It is given one file, unless `run_files` or `runs_around` is set.
    read: Callable[[Sequence[Path], ReadOptions], EvalLog]
    options: tuple[ReadOption, ...] = ()
    # Where a folder of files is one run: whether a file in such a folder is one of them.
    run_files: Callable[[Path], bool] | None = None
    # Such a folder may still hold earlier runs. This groups its files by run, given the runs that
    # the ledger knows and the version being imported.
    runs_among: Callable[[Sequence[Path], RunsSince, str], list[list[Path]]] | None = None
    # Of files that were named one by one, those that are parts of one run, grouped. The flag
    # tells that the user gave them one task.
    parts_among: Callable[[Sequence[Path], bool], list[list[Path]]] | None = None
    # Where a run has files of several kinds: the runs that a file stands for, if it is this tool's.
    runs_around: Callable[[Path], list[RunFiles]] | None = None


def questions_digest(questions: Iterable[str]) -> str:
    """Digest a whole set, in any order, from the `fingerprint` of each question.

    Only this is recorded, never a question's own, so one must know all to confirm a guess at any.
    """
    return digest_of_sorted(sorted(questions))


def digest_of_sorted(texts: Iterable[str]) -> str:
    """Return the `fingerprint` of their list, without the repeats."""
    return list_fingerprint(encode_basestring_ascii(text) for text, _ in groupby(texts))


def one_line(text: object, longest: int = 120) -> str:
    """Fit another tool's name into a record. If that loses something, a hash keeps names apart."""
    name = str(text)
    if 0 < len(name) <= longest and (name.isprintable() or not _UNFIT.search(name)):
        return name
    return f"{_UNFIT.sub(' ', name)[: longest - 13]}~{fingerprint(name)[:12]}"


def fingerprint(value: Any) -> str:
    """Hash another tool's JSON, which need not keep to KYA's limits."""
    return sha256(_SORTED_JSON(value).encode()).hex()


def list_fingerprint(spelled: Iterable[str]) -> str:
    """Return a list's `fingerprint` from the JSON of each entry, without holding all of that."""
    hashed, rest, comma = hashlib.sha256(b"["), iter(spelled), ""
    while some := ", ".join(islice(rest, 1000)):
        hashed.update(f"{comma}{some}".encode())
        comma = ", "
    hashed.update(b"]")
    return hashed.hexdigest()


def require_within_limit(items: int) -> None:
    if items > MAX_ITEMS:
        raise RefusedError(f"it has more than {MAX_ITEMS:,} items")
