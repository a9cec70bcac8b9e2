"""What touches the world. The names below are the Python API; the rest is private."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..projections.campaigns.replay import Replayed
    from ..projections.verdict.assessment import Assessed
    from ..projections.verdict.currency import Verdict
    from .attempts import Run
    from .campaigns import CampaignWriter, NothingToStartError, Step
    from .imports.importer import Imported, import_log
    from .incidents import Filed, appeal_incident, report_incident, resolve_incident
    from .planning import Planned, plan_campaign
    from .replaying import replay
    from .verdicts import assess, check, currency

__all__ = [
    "Assessed",
    "CampaignWriter",
    "Filed",
    "Imported",
    "NothingToStartError",
    "Planned",
    "Replayed",
    "Run",
    "Step",
    "Verdict",
    "appeal_incident",
    "assess",
    "check",
    "currency",
    "import_log",
    "plan_campaign",
    "replay",
    "report_incident",
    "resolve_incident",
]

# Imported on first use, because the command line passes through here and needs few of them.
_HOMES = ("verdicts", "replaying", "incidents", "planning", "campaigns", "imports.importer")


def __getattr__(name: str) -> object:
    for home in _HOMES if name in __all__ else ():
        module = importlib.import_module(f".{home}", __name__)
        if hasattr(module, name):
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
