"""What touches the world. The names below are the Python API; the rest is private."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..projections.campaigns.replay import Replayed
    from ..projections.cards.campaign import Scored
    from ..projections.results import Result
    from ..projections.runtime.detection import Detected
    from ..projections.scenarios.evaluator import Evaluator
    from ..projections.verdict.assessment import Assessed
    from ..projections.verdict.currency import Verdict
    from .agents.chat import ChatAdapter, Endpoint
    from .agents.command import CommandAdapter
    from .agents.function import FunctionAdapter
    from .agents.limits import Limits
    from .agents.protocol import Adapter, AdapterError, Origin
    from .agents.reference import ReferenceAdapter
    from .answers.rejudging import rejudge
    from .answers.replaying import replay
    from .answers.scores import score
    from .answers.verdicts import assess, check, currency
    from .evaluations.attempts import Run
    from .evaluations.campaigns import CampaignWriter, NothingToStartError, Step
    from .evaluations.planning import Planned, plan_campaign
    from .evaluations.runner import Ran, run_campaign
    from .evaluations.suites import choose_evaluator
    from .imports.importer import Imported, import_log
    from .recording.recorder import Recorder
    from .runtime.claims import declare
    from .runtime.detection import detect
    from .starting.starters import starter_manifest
    from .statements.incidents import Filed, appeal_incident, report_incident, resolve_incident

__all__ = [
    "Adapter",
    "AdapterError",
    "Assessed",
    "CampaignWriter",
    "ChatAdapter",
    "CommandAdapter",
    "Detected",
    "Endpoint",
    "Evaluator",
    "Filed",
    "FunctionAdapter",
    "Imported",
    "Limits",
    "NothingToStartError",
    "Origin",
    "Planned",
    "Ran",
    "Recorder",
    "ReferenceAdapter",
    "Replayed",
    "Result",
    "Run",
    "Scored",
    "Step",
    "Verdict",
    "appeal_incident",
    "assess",
    "check",
    "choose_evaluator",
    "currency",
    "declare",
    "detect",
    "import_log",
    "plan_campaign",
    "rejudge",
    "replay",
    "report_incident",
    "resolve_incident",
    "run_campaign",
    "score",
    "starter_manifest",
]

# Imported on first use, because the command line passes through here and needs few of them.
_HOMES = {
    "..projections.campaigns.replay": "Replayed",
    "..projections.cards.campaign": "Scored",
    "..projections.results": "Result",
    "..projections.runtime.detection": "Detected",
    "..projections.scenarios.evaluator": "Evaluator",
    "..projections.verdict.assessment": "Assessed",
    "..projections.verdict.currency": "Verdict",
    ".agents.chat": "ChatAdapter Endpoint",
    ".agents.command": "CommandAdapter",
    ".agents.function": "FunctionAdapter",
    ".agents.limits": "Limits",
    ".agents.protocol": "Adapter AdapterError Origin",
    ".agents.reference": "ReferenceAdapter",
    ".answers.rejudging": "rejudge",
    ".answers.replaying": "replay",
    ".answers.scores": "score",
    ".answers.verdicts": "assess check currency",
    ".evaluations.attempts": "Run",
    ".evaluations.campaigns": "CampaignWriter NothingToStartError Step",
    ".evaluations.planning": "Planned plan_campaign",
    ".evaluations.runner": "Ran run_campaign",
    ".evaluations.suites": "choose_evaluator",
    ".imports.importer": "Imported import_log",
    ".recording.recorder": "Recorder",
    ".runtime.claims": "declare",
    ".runtime.detection": "detect",
    ".starting.starters": "starter_manifest",
    ".statements.incidents": "Filed appeal_incident report_incident resolve_incident",
}


def __dir__() -> list[str]:
    return [*globals(), *__all__]


def __getattr__(name: str) -> object:
    for home, names in _HOMES.items():
        if name in names.split():
            return getattr(importlib.import_module(home, __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
