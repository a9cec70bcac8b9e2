"""What a recorder could not tell about a run's writes and datasets, and what would settle it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import cast

from ...ledger.format.canonical import digest
from ...ledger.records.runtime import (
    TRACE_V1,
    TracedCallV1,
    TracedCallV2,
)
from .catalog import same_dataset
from .claims import Claim, Claims
from .declarations import ANY_ARGUMENT, Declarations, argument_kind, is_plain_resource
from .forms import ClaimDimension
from .runs import RecordedRun


class Guesses:
    """The doubts about one run. `declaring` are the sound runs whose declarations can settle them.

    A later run's word that something holds no SQL or dataset settles it for this run too: told
    so at the time, the recorder would have kept the same. No other word can, as the text is gone.
    """

    def __init__(self, run: RecordedRun, claims: Claims, declaring: Sequence[RecordedRun]) -> None:
        self._run, self._claims = run, claims
        self._later = [
            each
            for each in declaring
            if each.first.key_id == run.first.key_id and each.first.seq > run.first.seq
        ]
        self._waive = f"waive this run with `kya policy waive POLICY {run.first.seq}`"

    def gaps(self, dimension: ClaimDimension) -> Iterator[str]:
        if any(part.type == TRACE_V1 for part in self._run.parts):
            yield (
                "its recorder did not note the arguments, functions and resources that it could "
                f"not read; record again, and {self._waive} or let it age out"
            )
            return
        for (doubt, tool, name), count in self._doubts(dimension).items():
            if detail := self._unsettled(doubt, tool, name):
                yield f"{count} call(s) {detail}"
        closes = (part.payload["close"] for part in self._run.v2_parts)
        for scheme in (name for close in closes if close for name in close["resources"]):
            if not any(is_plain_resource(_declared(run), scheme) for run in self._later):
                yield (
                    f"it read MCP resources under {scheme}, which may hold any data; "
                    f"if they hold no dataset, record with --plain-resource {_quoted(scheme)}"
                )
        if dimension == "datasets":
            yield from dict.fromkeys(self._switched_schemas())

    def _doubts(self, dimension: ClaimDimension) -> Counter[tuple[str, str, str]]:
        doubts: Counter[tuple[str, str, str]] = Counter()
        for part in self._run.v2_parts:
            claims = self._claims.binding(part)
            for call in part.payload["calls"]:
                tool = call["tool"]
                if dimension == "datasets" or any(each.tools.get(tool, True) for each in claims):
                    doubts.update(("undeclared", tool, name) for name in call["undeclared"])
                    doubts.update(("unread", tool, name) for name in call["unread"])
                    doubts.update(("functions", "", name) for name in call["functions"])
        return doubts

    def _unsettled(self, doubt: str, tool: str, name: str) -> str | None:
        if doubt == "functions":
            if any(name in _declared(run)["functions"] for run in self._later):
                return None
            return (
                f"used the unknown SQL function {name}; if it writes nothing and reads no "
                f"dataset, record with --sql-function {_quoted(name)}"
            )
        argument = _quoted(f"{tool}.{name}")
        if doubt == "unread":
            return (
                f"had a value in {argument} that could not be read; record with its --sql-dialect, "
                f"or with --text-argument {argument} if it is neither SQL nor a dataset, "
                f"and {self._waive}"
            )
        kinds = {
            argument_kind(_declared(run), tool, name, ANY_ARGUMENT)
            for run in self._later
            if tool in run.tools() or f"{tool}.{name}" in _declared(run)["text"]
        } - {None}
        if kinds == {"text"}:
            return None
        if kinds:
            return f"had text in {argument} before that was declared; {self._waive}"
        return (
            f"had undeclared text in {argument}; record with --text-argument {argument}, or with "
            f"--sql-argument {argument} or --dataset-argument {argument} if it holds one of those"
        )

    def _switched_schemas(self) -> Iterator[str]:
        """After `USE hr`, a bare `orders` need not be the `shop.orders` that the claim lists."""
        schemas: dict[str, None] = {}
        calls = ((part, call) for part in self._run.v2_parts for call in part.payload["calls"])
        for part, call in calls:
            schemas |= dict.fromkeys(call["schemas"])
            claims = self._claims.binding(part) if schemas else []
            for dataset in call["datasets"]:
                strange = (_strange_schemas(claim, dataset, [*schemas]) for claim in claims)
                for schema in chain.from_iterable(strange):
                    yield (
                        f"it switched to {schema}, where {dataset} may be an undeclared dataset; "
                        f"name tables in full in the SQL or in `kya claim --dataset`"
                    )


def newest_of_each_setup(runs: Iterable[RecordedRun]) -> list[RecordedRun]:
    """Thousands of runs share a few set-ups, and the newest settles all that the others would."""
    setups = {
        (run.first.key_id, digest(_declared(run)), frozenset(run.tools())): run for run in runs
    }
    return list(setups.values())


def guess_behind(call: TracedCallV1) -> str | None:
    """Say so if all that is known of a call's writes and datasets comes from a guess."""
    guessed = cast(TracedCallV2, call).get("guessed", ())
    arguments = [_quoted(f"{call['tool']}.{name}") for name in guessed]
    if not arguments:
        return None
    flags = " ".join(f"--text-argument {each}" for each in arguments)
    return (
        f"that rests on a guess about {', '.join(arguments)}: if it is plain text, "
        f"record with {flags}, and waive this record"
    )


def _strange_schemas(claim: Claim, dataset: str, schemas: Sequence[str]) -> list[str]:
    listed = [name for name in claim.declared["datasets"] or () if same_dataset(name, dataset)]
    left_out = [name.split(".")[: -len(dataset.split("."))] for name in listed]
    if not listed or not all(left_out):
        return []
    return [each for each in schemas if not any(each.split(".")[-1] in q for q in left_out)]


def _declared(run: RecordedRun) -> Declarations:
    told = run.v2_parts[0].payload["observer"]["declared"]
    return cast(Declarations, told)


def _quoted(word: str) -> str:
    """The agent chose the name, and a reader may paste it into a shell."""
    return word if re.fullmatch(r"[\w.:/-]+", word) else "'" + word.replace("'", "'\\''") + "'"
