"""What an Inspect log says of the questions that were asked, and of the agent that answered."""

from collections.abc import Iterable
from string import ascii_uppercase
from typing import Any

from .....ledger.format.canonical import Json
from ..eval_logs import fingerprint
from ..settings import behaviour_of, comparable, weighted_digest, without_folder, without_secrets
from .shapes import InspectHeader, InspectPlan, InspectSample, InspectSpec

_ATTACHMENT = "attachment://"
_MEDIA_LEFT_OUT = "<base64-data-removed>"
# The role from which Inspect's model-graded scorers take their model.
_GRADER = "grader"


class SampleQuestions:
    """A digest for each sample id, which never leaves memory. None if a part was not logged."""

    def __init__(self) -> None:
        self._by_id: dict[str, str | None] = {}

    def take(self, name: str, sample: InspectSample) -> None:
        if name not in self._by_id:
            self._by_id[name] = _question(sample)

    def clear(self) -> None:
        self._by_id.clear()

    def digest(self, header: InspectHeader, planned: Iterable[str]) -> str | None:
        held = [self._by_id.get(name) or "" for name in planned]
        if not all(held):
            return None
        scorers = (behaviour_of([each.name, each.options or {}]) for each in header.scorers)
        grader = behaviour_of((header.eval.model_roles or {}).get(_GRADER))
        return weighted_digest(held, *map(fingerprint, (*scorers, grader)))


def task_digest(spec: InspectSpec) -> str:
    scorers = {each.name: without_secrets(each.options) for each in spec.scorers or ()}
    return fingerprint([spec.task_version, without_secrets(spec.task_args), scorers])


def agent_config(header: InspectHeader) -> Json:
    """Follow Inspect's `task_identifier`, without what belongs to the task or to its grader."""
    spec, plan = header.eval, header.plan or InspectPlan()
    settings = {
        "solvers": [[step.solver, step.params] for step in (*plan.steps, plan.finish) if step],
        "generate": {**(spec.model_generate_config or {}), **(plan.config or {})},
        "model_args": spec.model_args or {},
        "roles": [
            [*role] for role in sorted((spec.model_roles or {}).items()) if role[0] != _GRADER
        ],
        "limits": spec.config.limits,
        "approval": spec.config.approval,
    }
    return {"agent": fingerprint(behaviour_of(settings))}


def _question(sample: InspectSample) -> str | None:
    attachments, left_out = sample.attachments or {}, []

    def whole(text: str) -> str:
        if text.startswith(_ATTACHMENT):
            text = attachments.get(text.removeprefix(_ATTACHMENT), _MEDIA_LEFT_OUT)
        if text == _MEDIA_LEFT_OUT:
            left_out.append(text)
        return text

    asked = {
        "input": sample.input,
        **_answers(sample),
        "metadata": _first_metadata(sample) or None,
        "files": sorted(sample.files or ()),
        "setup": sample.setup and without_folder(sample.setup),
    }
    question = fingerprint(comparable(asked, whole))
    return None if left_out or sample.input is None else question


def _answers(sample: InspectSample) -> Json:
    """Shuffled choices move the target's letter with them, and are still the same question."""
    targets = sample.target if isinstance(sample.target, list) else [sample.target]
    choices = sample.choices or []
    by_letter = dict(zip(ascii_uppercase, choices, strict=False))
    if choices and all(isinstance(target, str) and target in by_letter for target in targets):
        return {"choices": sorted(choices), "right": sorted(by_letter[each] for each in targets)}
    return {"choices": choices, "target": targets}


def _first_metadata(sample: InspectSample) -> Any:
    """Solvers write to `metadata`. The sample's first event has it as the dataset gave it."""
    for event in sample.events or ():
        if event.event == "sample_init" and isinstance(event.sample, dict):
            return event.sample.get("metadata")
    return sample.metadata
