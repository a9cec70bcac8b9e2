"""The policies on disk. They are read for each page, so that an edit counts at once."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ...ledger.format.errors import RefusedError
from ...ledger.records.kya import MANIFEST_SHAPE
from ...projections.answers.agents.choosing import NamedPolicy
from ..support.arguments import as_document, as_policy
from ..support.starters import AgentFiles


def given_policies(paths: Sequence[Path]) -> list[NamedPolicy]:
    read = [(as_policy(path), path) for path in paths]
    return [
        NamedPolicy(policy, str(path), "given", policy.agent or _drafted_for(path))
        for policy, path in read
    ]


def saved_policies(ledger_folder: Path, agent: str) -> list[NamedPolicy]:
    path = AgentFiles(ledger_folder, agent).newest_policy()
    return [NamedPolicy(as_policy(path), str(path), "saved", agent)] if path else []


def _drafted_for(policy: Path) -> str | None:
    """Return the agent in whose own folder, beside a ledger, the policy lies."""
    folder = policy.absolute().parent
    if folder.parent.name == "agents":
        with suppress(RefusedError):
            manifest = as_document(folder / "manifest.json", MANIFEST_SHAPE, "manifest")
            return str(manifest["agent"]["id"])
    return None
