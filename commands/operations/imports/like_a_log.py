"""Measure as a log did, so that later logs of its kind can fill the plan."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ...connectors.logs.finding import find_log
from ...connectors.logs.readers import require_options_taken
from ..campaigns.measures import Measure
from .choices import ImportChoices, options_given
from .log_documents import manifest_for, profile_for


def like_a_log(
    path: Path,
    choices: ImportChoices,
    now: str,
    *,
    provider: str | None,
    model: str | None,
    columns: Sequence[str],
) -> Measure:
    log = find_log(path, columns)
    require_options_taken([log], options_given(choices.terms, provider, columns))
    run = log.read(provider=provider, task=choices.task)
    evaluator, agent = choices.evaluator_to_plan(run), choices.agent
    run = replace(run, model=model or run.model)
    manifest = manifest_for(run, agent, choices.version, now) if agent else None
    return Measure(choices.profile or profile_for(evaluator), dict(evaluator.document), manifest)
