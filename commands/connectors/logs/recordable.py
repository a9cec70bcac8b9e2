"""Turn what a reader found into what may be recorded. All of a log's text passes through here."""

from dataclasses import replace
from functools import lru_cache
from operator import attrgetter

from msgspec import structs

from ....projections.campaigns.items import ItemResult
from ....projections.campaigns.logged_runs import LoggedRun, ScorerItems
from ...support.masking import mask, mask_ids
from ...support.starters import as_id
from .eval_logs import EvalLog, Item, ScoredItems, one_line

_OWN_WORD = "The log lists only what ran, so its size is its own word."


def recordable(found: EvalLog, log_format: str, task: str | None = None) -> LoggedRun:
    """Mask first and shorten after, since a secret that is cut in two is not recognised."""
    log = masked(replace(found, task=task or found.task))
    results = [
        ScorerItems(
            each.scorer and one_line(each.scorer, 256),
            check_id_of(log.task, each.scorer),
            one_line(each.rule, 400),
            _in_order(list(map(_as_result, each.items))),
        )
        for each in log.scored
    ]
    items = (item for each in log.scored for item in each.items)
    return LoggedRun(
        format=log_format,
        run=one_line(log.run),
        series=one_line(log.series),
        former_run=log.former_run and one_line(log.former_run),
        task=one_line(log.task),
        logged_task=one_line(mask(found.task)),
        task_digest=log.task_digest,
        questions=log.questions,
        results=results,
        size_is_own_word=log.size_is_own_word,
        started_at=log.started_at,
        ended_at=log.ended_at,
        first_item_at=log.first_item_at,
        zone_unknown=log.zone_unknown,
        broke_off=log.broke_off and one_line(log.broke_off, 400),
        model=one_line(log.model, 64),
        harness_version=one_line(log.harness_version, 64),
        config=log.config,
        labels={one_line(item.id): item.check_id for item in items if item.check_id},
        notes=[*log.notes, *([_OWN_WORD] if log.size_is_own_word else [])],
    )


def masked(log: EvalLog) -> EvalLog:
    """Take secrets and home folders out of every text, and add a note if there were any."""
    items = [item for each in log.scored for item in each.items]
    ids = mask_ids([item.id for item in items])
    executions = mask_ids([item.execution for item in items if item.execution])
    scorers = mask_ids(each.scorer for each in log.scored if each.scorer)
    changed = {*ids, *executions, *scorers}

    def text(given: str) -> str:
        if (safe := mask(given)) != given:
            changed.add(given)
        return safe

    def safe_item(item: Item) -> Item:
        if item.id not in ids and item.execution not in executions:
            return item
        execution = item.execution and executions.get(item.execution, item.execution)
        return structs.replace(item, id=ids.get(item.id, item.id), execution=execution)

    def safe_scored(each: ScoredItems) -> ScoredItems:
        scorer = each.scorer and scorers.get(each.scorer, each.scorer)
        safe_items = list(map(safe_item, each.items)) if ids or executions else each.items
        return ScoredItems(scorer, text(each.rule), safe_items)

    safe = replace(
        log,
        run=text(log.run),
        series=text(log.series),
        task=text(log.task),
        scored=list(map(safe_scored, log.scored)),
        broke_off=log.broke_off and text(log.broke_off),
        model=text(log.model),
        harness_version=text(log.harness_version),
    )
    said = (
        f"{len(changed)} name(s) in the log hold a secret or a home folder, which is masked as "
        "*** or ~. The log itself is kept unmasked, as a private original."
    )
    return replace(safe, notes=[*map(mask, log.notes), *([said] if changed else [])])


def check_id_of(task: str, scorer: str | None) -> str:
    return "tests" if scorer is None else as_id(f"{task}:{scorer}")


def _in_order(results: list[ItemResult]) -> list[ItemResult]:
    """By id and epoch. Two stable sorts are quicker than one by pairs, and take less memory."""
    results.sort(key=attrgetter("epoch"))
    results.sort(key=attrgetter("id"))
    return results


def _as_result(item: Item) -> ItemResult:
    duration, cost = item.duration_ms, item.cost_usd
    return ItemResult(
        one_line(item.id),
        "skipped" if item.skipped and item.outcome == "missing" else item.outcome,
        item.epoch,
        item.score,
        item.edited,
        one_line(item.execution, 36) if item.execution else None,
        item.earlier_errors,
        duration and _rounded(duration) if duration is not None and 0 <= duration <= 1e9 else None,
        cost if cost is not None and 0 <= cost <= 1e6 else None,
    )


@lru_cache(maxsize=4096, typed=True)  # tools measure coarsely, and rounding is slow
def _rounded(duration: float) -> float:
    return round(duration, 3)
