"""Edit a policy's file, in TOML or JSON. An edit that would spoil it changes nothing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ....ledger.format.canonical import digest
from ....ledger.format.errors import RefusedError
from ....ledger.format.keys import PublicKey
from ....ledger.ledger import Ledger
from ....ledger.machine.files import locked, open_text, writing
from ....ledger.proofs.notes import NoteKey
from ....ledger.records.kya import RECEIPT
from ....projections.answers.policy_changes import AcceptedJson, accepted_changes
from ...support.arguments import Document, Time, as_policy, as_subject, is_json_policy
from ...support.lookup import find_event
from ..verdicts import currency
from .changes import PolicyEditor, PolicyLimits, TaskChoice
from .json_editor import JsonEditor
from .toml_editor import TomlEditor


def trust_key(path: Path, key: PublicKey, role: str, name: str | None = None) -> None:
    with _editing(path) as editor:
        editor.trust(key, role, name)


def trust_observer(
    path: Path,
    key: PublicKey,
    source_class: str,
    routing: str | None,
    name: str | None = None,
    role: str | None = None,
) -> None:
    with _editing(path) as editor:
        if role:
            editor.trust(key, role, name)
        editor.observe(key, source_class, routing, name)


def revoke_key(path: Path, key_id: str) -> None:
    with _editing(path) as editor:
        editor.revoke("keys", key_id)


def revoke_subject(open_ledger: Callable[[], Ledger], path: Path, subject: Document) -> None:
    """A TOML policy revokes NAME@VERSION by its version, which takes no ledger."""
    about, policy = as_subject(subject), as_policy(path)
    if about.agent and policy.agent not in (None, about.agent):
        raise RefusedError(f"the policy is for the agent {policy.agent}, and not {about.agent}")
    with _editing(path) as editor:
        if about.version and not policy.is_json:
            editor.revoke("versions", about.version)
        else:
            named = about.digest or digest(about.resolve(open_ledger().view(about.needs)))
            editor.revoke("subjects", named)


def revoke_receipt(ledger: Ledger, path: Path, event: str) -> None:
    found = find_event(ledger, ledger.view(), event)
    if found.type != RECEIPT:
        raise RefusedError(
            f"event {found.seq} is a {found.type}; `kya log --type evidence` lists the receipts"
        )
    with _editing(path) as editor:
        editor.revoke("receipts", found.payload["id"])


def waive_record(ledger: Ledger, path: Path, event: str, reason: str) -> None:
    record = find_event(ledger, ledger.view(), event).record_digest
    with _editing(path) as editor:
        editor.waive(record, reason)


def demand_witnesses(
    path: Path,
    key: NoteKey | None,
    *,
    url: str | None = None,
    remove: bool = False,
    quorum: int | None = None,
    auditing: int | None = None,
) -> None:
    demand = as_policy(path).witnesses
    listed = [entry["key"] for entry in demand["keys"]] if demand else []
    if not (key or listed):
        raise RefusedError("the policy lists no witness yet; give one's key")
    if key and remove and str(key) not in listed:
        raise RefusedError(f"the policy does not list this key of {key.name}")
    with _editing(path) as editor:
        if key and remove:
            editor.unlist_witness(key)
        elif key:
            editor.list_witness(key, url)
        if quorum is not None:
            editor.count_witnesses("quorum", quorum)
        if auditing is not None:
            editor.count_witnesses("auditing", auditing)


def set_limits(path: Path, limits: PolicyLimits, choice: TaskChoice) -> None:
    with _editing(path) as editor:
        editor.set_limits(limits, choice)


def accept_newest(
    ledger: Ledger, path: Path, subject: Document, task: str | None, now: Time | None
) -> list[AcceptedJson]:
    """Hold the policy to the questions or checks of the build's newest runs, and change no more."""
    with _editing(path) as editor:
        policy = as_policy(path)
        verdict = currency(ledger, subject, policy.document, now=now).json
        changes = accepted_changes(policy, verdict["build"], verdict["requirements"], task)
        for required, change in changes:
            if change["checks"]:
                editor.accept_checks(change["checks"])
            elif required and change["questions"] and isinstance(editor, TomlEditor):
                editor.accept_questions(required, change["questions"])
    return [change for _, change in changes]


@contextmanager
def _editing(path: Path) -> Iterator[PolicyEditor]:
    as_policy(path)
    with locked(path.resolve().parent):
        policy = as_policy(path)
        with open_text(path) as file:
            text, encoding, newline = file.read(), file.encoding, file.newlines
        if not policy.is_json and is_json_policy(path, text):
            raise RefusedError(f"{path} records what a TOML policy means; edit that file instead")
        editor = JsonEditor(policy) if policy.is_json else TomlEditor(text)
        yield editor
        edited = editor.text()
        if policy.is_json:
            encoding = "utf-8"
        elif newline == "\r\n":  # or a diff would show every line
            edited = edited.replace("\n", newline)
        with writing(path, replace=True) as saved:
            saved.write(edited.encode(encoding))
