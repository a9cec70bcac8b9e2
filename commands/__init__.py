"""What touches the world. The names below are the Python API; the rest is private."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..projections.campaigns.replay import Replayed
    from ..projections.cards.campaign import Scored
    from ..projections.results import Result
    from ..projections.runtime.detection import Detected
    from ..projections.verdict.assessment import Assessed
    from ..projections.verdict.currency import Verdict
    from .agents.chat import ChatAdapter, Endpoint
    from .agents.command import CommandAdapter
    from .agents.function import FunctionAdapter
    from .agents.limits import Limits
    from .agents.protocol import Adapter, AdapterError, Origin
    from .agents.reference import ReferenceAdapter
    from .attempts import Run
    from .campaigns import CampaignWriter, NothingToStartError, Step
    from .catalogs.snapshots import snapshot_datahub, snapshot_file
    from .claims import declare
    from .detection import detect
    from .imports.importer import Imported, import_log
    from .imports.traces import import_trace
    from .incidents import Filed, appeal_incident, report_incident, resolve_incident
    from .planning import Planned, plan_campaign
    from .recording.recorder import Recorder
    from .rejudging import rejudge
    from .replaying import replay
    from .runner import Ran, run_campaign
    from .scores import score
    from .starters import starter_manifest
    from .suites import choose_evaluator
    from .verdicts import assess, check, currency

__all__ = [
    "Adapter",
    "AdapterError",
    "Assessed",
    "CampaignWriter",
    "ChatAdapter",
    "CommandAdapter",
    "Detected",
    "Endpoint",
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
    "import_trace",
    "plan_campaign",
    "rejudge",
    "replay",
    "report_incident",
    "resolve_incident",
    "run_campaign",
    "score",
    "snapshot_datahub",
    "snapshot_file",
    "starter_manifest",
]

# Imported on first use, because the command line passes through here and needs few of them.
_HOMES = (
    "verdicts",
    "replaying",
    "incidents",
    "starters",
    "planning",
    "campaigns",
    "imports.importer",
    "detection",
    "claims",
    "recording.recorder",
    "imports.traces",
    "catalogs.snapshots",
    "scores",
    "suites",
    "runner",
    "rejudging",
    "agents.protocol",
    "agents.command",
    "agents.function",
    "agents.chat",
)


def __getattr__(name: str) -> object:
    for home in _HOMES if name in __all__ else ():
        module = importlib.import_module(f".{home}", __name__)
        if hasattr(module, name):
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
