"""An agent's drafted policies. Whichever of them its owner edits, the next draft has the edit."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ...ledger.format.canonical import Json, digest
from ...ledger.format.errors import RefusedError
from ...ledger.format.keys import PublicKey
from ...ledger.format.shapes import checked
from ...ledger.machine.files import locked, read_json, write_json
from ...ledger.records.kya import PROFILE_SHAPE
from ...projections.evidence.policy import Policy
from ...projections.evidence.policy_edits import (
    PolicyEdit,
    edits_between,
    retargeted,
    standing,
    with_edits,
)
from .starters import AgentFiles, starter_policy

_DRAFTED = re.compile(r"policy(?:-([0-9]+))?\.json")


class DraftedPolicies:
    """`policy.json`, `policy-2.json` and so on. None is overwritten: a stale one gets a successor.

    A copy of each, as it was last seen, tells an edit from what was drafted, and so a key that
    was removed from one that was never there.
    """

    def __init__(self, ledger_folder: Path, agent: str) -> None:
        self._files = AgentFiles(ledger_folder, agent)
        self._seen = self._files.folder / "seen"
        self._edits_file = self._seen / "edits.json"

    def paths(self) -> list[Path]:
        """Return the files, in the order in which they were drafted."""
        named = ((_DRAFTED.fullmatch(path.name), path) for path in self._files.folder.glob("*"))
        return [path for _, path in sorted((int(m[1] or 1), path) for m, path in named if m)]

    def draft(
        self, profile: Json, scope_id: str, assessors: Sequence[PublicKey], evaluator: str
    ) -> Policy:
        """Return a policy for this profile and scope. Only a new one trusts the assessors."""
        starter, saved = Policy(starter_policy(profile, scope_id, assessors)), self._saved()
        if not saved:
            return starter
        newest_first, of_task = list(reversed(saved.values())), self._of_task(starter, profile)
        wanted = starter.profile, scope_id
        base = next((p for p in newest_first if (p.profile, p.kya["scopeId"]) == wanted), None)
        if not base:
            nearest = next((p for p in newest_first if p.profile in of_task), newest_first[0])
            base = retargeted(nearest, starter, [c["id"] for c in profile["checks"]], evaluator)
        return with_edits(base, self._edits(saved), of_task)

    def updated(self, policy: Policy) -> Policy:
        return with_edits(policy, self._edits(self._saved()), self._of_task(policy))

    def newest(self, starter: Json) -> Path:
        """Return the file that was last drafted or edited, or its successor if it is stale."""
        newest = max(self.paths(), key=lambda path: path.stat().st_mtime_ns, default=None)
        if not newest:
            return self.save(Policy(starter))
        for path in self.paths():
            try:
                _read(path)
            except RefusedError:
                return path  # a verdict under it says what is wrong, and passes nothing
        return self.save(self.updated(_read(newest)))

    def save(self, policy: Policy) -> Path:
        """Return a file that holds the policy, and note the edits made since the last time."""
        self._seen.mkdir(parents=True, exist_ok=True)
        with locked(self._seen):
            saved = self._saved()
            _keep(self._edits_file, {"edits": self._edits(saved)})
            saved[path := self._files.save("policy", policy.document)] = policy
            for each, seen in saved.items():
                _keep(self._seen / each.name, seen.document)
        return path

    def _of_task(self, policy: Policy, profile: Json | None = None) -> set[str]:
        """Return the digests of the profiles that have the same id as the policy's."""
        ids = {policy.profile: profile["id"] if profile else None}
        for path in self._files.folder.glob("profile*.json"):
            with suppress(RefusedError):  # one that is damaged is drafted again
                known = checked(PROFILE_SHAPE, read_json(path), str(path))
                ids[digest(known)] = known["id"]
        return {name for name in ids if ids[name] == ids[policy.profile]}

    def _saved(self) -> dict[Path, Policy]:
        return {path: _read(path) for path in self.paths()}

    def _edits(self, saved: dict[Path, Policy]) -> list[PolicyEdit]:
        """Return every edit so far, oldest first. Removing all the files starts afresh."""
        is_noted = saved and self._edits_file.exists()
        edits: list[PolicyEdit] = read_json(self._edits_file)["edits"] if is_noted else []
        for path in sorted(saved, key=lambda path: path.stat().st_mtime_ns):
            copy = self._seen / path.name
            before = _read(copy) if copy.exists() else _as_first_drafted(saved[path])
            edits += edits_between(before, saved[path])
        return standing(edits)


def _read(path: Path) -> Policy:
    try:
        return Policy(read_json(path), str(path))
    except RefusedError as error:
        raise RefusedError(f"{error}. A draft must keep its edits, so mend or remove it") from None


def _keep(path: Path, document: Json) -> None:
    if not path.exists() or read_json(path) != document:
        write_json(path, document, replace=True)


def _as_first_drafted(policy: Policy) -> Policy:
    """The first release kept no copy, but drafted only starters, the assessor's key first."""
    keys = [{**key, "role": "self"} for key in policy.kya["trustedKeys"][:1]]
    return Policy({**starter_policy({}, policy.kya["scopeId"], []), "trustedKeys": keys})
