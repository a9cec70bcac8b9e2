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
    from .answers.dossiers import dossier, verify_dossier
    from .answers.rejudging import rejudge
    from .answers.replaying import replay
    from .answers.scores import score
    from .answers.verdicts import assess, check, currency
    from .catalogs.snapshots import snapshot_datahub, snapshot_file
    from .credentials.issuing import NotReliableError, issue_attestation, issue_credential
    from .credentials.publishing import write_status_lists
    from .credentials.verifying import verify_attestation, verify_credential
    from .evaluations.attempts import Run
    from .evaluations.campaigns import CampaignWriter, NothingToStartError, Step
    from .evaluations.planning import Planned, plan_campaign
    from .evaluations.runner import Ran, run_campaign
    from .evaluations.suites import choose_evaluator
    from .imports.importer import Imported, import_log
    from .imports.traces import import_trace
    from .privacy.scan import scan
    from .recording.recorder import Recorder
    from .runtime.claims import declare
    from .runtime.detection import detect
    from .starting.policy_templates import policy_from_template
    from .starting.starters import starter_manifest
    from .statements.disclosures import disclose, standing, withdraw_disclosure
    from .statements.incidents import Filed, appeal_incident, report_incident, resolve_incident
    from .transparency.gathering import gather
    from .transparency.publishing import publish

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
    "NotReliableError",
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
    "disclose",
    "dossier",
    "gather",
    "import_log",
    "import_trace",
    "issue_attestation",
    "issue_credential",
    "plan_campaign",
    "policy_from_template",
    "publish",
    "rejudge",
    "replay",
    "report_incident",
    "resolve_incident",
    "run_campaign",
    "scan",
    "score",
    "snapshot_datahub",
    "snapshot_file",
    "standing",
    "starter_manifest",
    "verify_attestation",
    "verify_credential",
    "verify_dossier",
    "withdraw_disclosure",
    "write_status_lists",
]

# Imported on first use, because the command line passes through here and needs few of them.
_HOMES = {
    "..projections.campaigns.replay": "Replayed",
    "..projections.cards.campaign": "Scored",
    "..projections.results": "Result",
    "..projections.runtime.detection": "Detected",
    "..projections.verdict.assessment": "Assessed",
    "..projections.verdict.currency": "Verdict",
    ".agents.chat": "ChatAdapter Endpoint",
    ".agents.command": "CommandAdapter",
    ".agents.function": "FunctionAdapter",
    ".agents.limits": "Limits",
    ".agents.protocol": "Adapter AdapterError Origin",
    ".agents.reference": "ReferenceAdapter",
    ".evaluations.attempts": "Run",
    ".evaluations.campaigns": "CampaignWriter NothingToStartError Step",
    ".catalogs.snapshots": "snapshot_datahub snapshot_file",
    ".runtime.claims": "declare",
    ".credentials.issuing": "NotReliableError issue_attestation issue_credential",
    ".credentials.publishing": "write_status_lists",
    ".credentials.verifying": "verify_attestation verify_credential",
    ".runtime.detection": "detect",
    ".statements.disclosures": "disclose standing withdraw_disclosure",
    ".answers.dossiers": "dossier verify_dossier",
    ".imports.importer": "Imported import_log",
    ".imports.traces": "import_trace",
    ".statements.incidents": "Filed appeal_incident report_incident resolve_incident",
    ".evaluations.planning": "Planned plan_campaign",
    ".starting.policy_templates": "policy_from_template",
    ".privacy.scan": "scan",
    ".recording.recorder": "Recorder",
    ".answers.rejudging": "rejudge",
    ".answers.replaying": "replay",
    ".evaluations.runner": "Ran run_campaign",
    ".answers.scores": "score",
    ".starting.starters": "starter_manifest",
    ".evaluations.suites": "choose_evaluator",
    ".transparency.gathering": "gather",
    ".transparency.publishing": "publish",
    ".answers.verdicts": "assess check currency",
}


def __getattr__(name: str) -> object:
    for home, names in _HOMES.items():
        if name in names.split():
            return getattr(importlib.import_module(home, __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
