"""Read an Inspect AI log: one item for each planned sample and epoch."""

from collections.abc import Iterator, Sequence
from itertools import count, groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import Any

from .....ledger.format.errors import RefusedError, UpgradeNeededError
from .....projections.evidence.builds import UNSPECIFIED
from ..checking import checked_as
from ..eval_logs import (
    EvalLog,
    FileSigns,
    Item,
    LogReader,
    ReadOptions,
    ScoredItems,
    require_within_limit,
)
from . import files as inspect_files
from .digests import agent_config, task_digest
from .samples import SampleKey, SampleResults
from .scores import PassRule, pass_rules
from .shapes import InspectHeader, InspectVersion

# Inspect wrote 3 for a short while and went back to 2. What is read here is the same in both.
_NEWEST_VERSION = 3
_NAME = itemgetter(0)
_BROKE_OFF = {
    "error": "the run stopped on an error",
    "cancelled": "the run was cancelled",
    "started": "the run was killed, or is still going",
}


def read(paths: Sequence[Path], _options: ReadOptions) -> EvalLog:
    [path] = paths
    parts = inspect_files.parts(path)
    header = _header(next(parts))
    spec, results = header.eval, SampleResults(header)
    for sample in parts:
        results.take(sample)
    reduced = spec.config.log_samples is False or (header.succeeded and not results.items)
    if reduced:
        _read_reductions(path, results)
    unscored = not results.grades and len(results.errored) < len(results.items)
    if unscored and not _is_from_before_eval_ids(header):
        raise RefusedError("no sample has a score; score it with `inspect score`, then import it")
    planned = _planned(results)
    rules = pass_rules(header.scorers, results.grades)
    questions = results.questions.digest(header, (name for name, _ in groupby(planned, _NAME)))
    results.questions.clear()
    scored = [ScoredItems(rule.scorer, str(rule), _items(results, planned, rule)) for rule in rules]
    cached = len(results.cached & _missing(scored))
    first_item_at = results.times.first_start
    # A retry copies finished samples, which then began before its log did.
    results.times.take(spec.created)
    began = results.times.first_start
    run = spec.eval_id or f"{spec.run_id}/{spec.task_id}"
    return EvalLog(
        # Scored later, the same log is then a retry, and no contradiction.
        run=f"{run}/unscored" if unscored else run,
        former_run=run if unscored else None,
        series=spec.task_id,
        task=spec.task,
        task_digest=task_digest(spec),
        questions=questions,
        scored=scored,
        size_is_own_word=spec.dataset.sample_ids is None and not header.totals.total_samples,
        started_at=began,
        ended_at=max(filter(None, (began, results.times.last_end))),
        first_item_at=first_item_at,
        zone_unknown=results.times.zone_unknown,
        broke_off="the run was never scored" if unscored else _broke_off(header, cached),
        model=spec.model,
        harness_version=(spec.packages or {}).get("inspect_ai", UNSPECIFIED),
        config=agent_config(header),
        notes=list(_notes(results, cached, reduced)),
    )


def _header(given: Any) -> InspectHeader:
    version = checked_as(InspectVersion, given, "its header").version
    if version and version > _NEWEST_VERSION:
        raise UpgradeNeededError(f"Inspect's log version {version}")
    header = checked_as(InspectHeader, given, "its header")
    if not header.eval.created:
        raise RefusedError("its header has an empty `created`")
    return header


def _is_from_before_eval_ids(header: InspectHeader) -> bool:
    return not header.eval.eval_id and "inspect_ai" in (header.eval.packages or {})


def _read_reductions(path: Path, results: SampleResults) -> None:
    """They hold no errors, limits or epochs, so they do only for a run that had none."""
    header = results.header
    spec, totals = header.eval, header.totals
    if not header.succeeded:
        cause = "the run broke off"
    elif spec.epochs > 1:
        cause = f"its summary merges {spec.epochs} epochs"
    elif totals.completed_samples != totals.total_samples or spec.config.score_on_error:
        cause = "its summary does not say which samples had errors or did not run"
    elif spec.config.limits:
        cause = "its summary does not say which samples hit a limit before any output"
    else:
        results.take_reductions(inspect_files.reductions(path))
        if results.items and len(results.items) == len(_planned(results)):
            return
        cause = "its summary lacks scores"
    raise RefusedError(
        f"it holds no samples, and {cause}; run it again without --no-log-samples (log_samples)"
    )


def _planned(results: SampleResults) -> list[SampleKey]:
    """Inspect's metrics drop errored and missing samples, so count from its plan."""
    header = results.header
    listed, epochs = header.eval.dataset.sample_ids, header.eval.epochs
    if listed is None and not header.succeeded:
        raise RefusedError("it did not finish and lists no sample ids, so its plan is unknown")
    ids = {name for name, _epoch in results.items}
    unheld = {name for name in map(str, listed or ()) if name not in ids}
    least = header.totals.total_samples or 0
    if listed is not None and header.succeeded and _are_positions(listed, ids, unheld):
        least, unheld = max(least or len(listed) * epochs, len(listed)), set()
    ids |= unheld
    require_within_limit(max(least, len(ids) * epochs))
    every = ((name, epoch) for name in ids for epoch in range(1, epochs + 1))
    planned = [*results.items, *(key for key in every if key not in results.items)]
    unnamed = ((name, 1) for number in count(1) if (name := f"unlisted {number}") not in ids)
    return sorted([*planned, *islice(unnamed, max(0, least - len(planned)))])


def _are_positions(listed: list[int | str], held: set[str], unheld: set[str]) -> bool:
    """R's vitals lists positions, whatever its samples are called."""
    holds_others = len(held) > len(listed) - len(unheld)
    return holds_others and listed == list(range(1, len(listed) + 1))


def _items(results: SampleResults, planned: Sequence[SampleKey], rule: PassRule) -> list[Item]:
    skipped = _stopped_early(results.header)
    return [
        results.judged(key, rule)
        if key in results.items
        else Item(key[0], "missing", key[1], skipped=key in skipped)
        for key in planned
    ]


def _stopped_early(header: InspectHeader) -> set[SampleKey]:
    stopping = header.totals.early_stopping
    return {(str(stop.id), stop.epoch) for stop in stopping.early_stops} if stopping else set()


def _missing(scored: Sequence[ScoredItems]) -> set[SampleKey]:
    items = (item for each in scored for item in each.items)
    return {(item.id, item.epoch) for item in items if item.outcome == "missing"}


def _broke_off(header: InspectHeader, cached: int) -> str | None:
    if not header.succeeded:
        status = header.status or "started"
        return _BROKE_OFF.get(status, status)
    totals = header.totals
    if totals.logged_samples is not None and totals.logged_samples < (totals.total_samples or 0):
        return "the run was stopped with samples still waiting"
    return f"{cached} sample(s) were answered from the cache, and not run" if cached else None


def _notes(results: SampleResults, cached: int, reduced: bool) -> Iterator[str]:
    spec = results.header.eval
    if reduced:
        yield "It holds no samples, so the scores come from its summary (`reductions`)."
    if edited := sum(item.edited for item in results.items.values()):
        yield f"{edited} sample(s) had a score edited after the run."
    if results.silent:
        yield f"{len(results.silent)} sample(s) hit a limit before any output, and cannot pass."
    if cached:
        yield (
            f"{cached} sample(s) passed on answers from Inspect's cache. That is no fresh "
            "evidence, so they count as missing; run it again without the cache."
        )
    if stopped := len(_stopped_early(results.header)):
        yield (
            f"Early stopping skipped {stopped} planned item(s). They count as missing here, "
            "and Inspect's metrics leave them out."
        )
    reducers = [name for name in spec.config.epochs_reducer or () if name != "mean"]
    if reducers and spec.epochs > 1:
        yield (
            f"Inspect's metrics first reduce each sample's {spec.epochs} epochs to one score with "
            f"the reducer {', '.join(reducers)}. Here every epoch counts, so the rates can differ."
        )


READER = LogReader(
    format="inspect-ai",
    title="an Inspect AI log",
    signs=FileSigns(starts=(b"PK",), members=("eval",)),
    read=read,
    options=("scorers", "pass_score"),
)
