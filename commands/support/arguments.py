"""Subjects, policies, digests and times, from the forms in which people give them."""

import os
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, cast

from ...ledger.format.canonical import Json, parse
from ...ledger.format.errors import RefusedError
from ...ledger.format.shapes import HASH, ID, Shape, checked
from ...ledger.machine.files import read_json, read_text
from ...ledger.records.campaign import subjects_of
from ...ledger.records.kya import MANIFEST_SHAPE, Manifest
from ...projections.evidence.policy import Policy
from ...projections.evidence.subjects import Subject

if TYPE_CHECKING:
    from ...projections.campaigns.accounts import Account

File = str | os.PathLike[str]
Document = File | Json
Time = str | datetime


def as_digest(text: str, what: str) -> str:
    digest = text.strip().lower()
    if not HASH.matches(digest):
        raise RefusedError(f"{what}: expected all 64 hex digits of a digest, got {text!r:.100}")
    return digest


def as_document(given: Document, shape: Shape, what: str) -> Json:
    """Take a JSON value as it is, or read it from a file."""
    if isinstance(given, dict):
        return cast(Json, checked(shape, given, what))
    return cast(Json, checked(shape, read_json(Path(given)), f"{given} is not a valid {what}"))


def as_policy(given: Document) -> Policy:
    """Take a JSON value, or a file in TOML or JSON."""
    if isinstance(given, dict):
        return Policy(given)
    text = read_text(Path(given))
    if not is_json_policy(Path(given), text):
        from .policy_files import parse_policy

        return parse_policy(text, str(given))
    try:
        document = parse(text)
    except RefusedError as error:
        raise RefusedError(f"{given}: {error}") from None
    match document:
        case {"envelope": {"payload": shown}}:  # as `kya show --json` prints a policy's event
            document = shown
    return Policy(document, str(given))


def is_json_policy(path: Path, text: str) -> bool:
    """No TOML starts with a brace, so a pipe or a file of any name can hold either."""
    return path.suffix.lower() == ".json" or text.lstrip().startswith("{")


def as_subject(given: Document) -> Subject:
    """Take a digest, a manifest or its file, or else an agent's name, perhaps as NAME@VERSION."""
    # A digest comes first: the change under test could add a file of that name.
    if isinstance(given, str) and HASH.matches(given.strip().lower()):
        return Subject(given.strip().lower())
    if isinstance(given, str) and not given.strip().endswith(".json"):
        agent, at, version = given.strip().partition("@")
        # So does a build's name, for the same reason.
        if ID.matches(agent) and ((at and "/" not in agent) or not Path(given).is_file()):
            if at and not version:
                raise RefusedError(f"{agent}@ has no version after the @; is a variable unset?")
            return Subject(agent=agent, version=version or None)
    return Subject.of_manifest(cast(Manifest, as_document(given, MANIFEST_SHAPE, "manifest")))


def choose_subject(account: "Account", given: Document | None) -> str:
    """Return the digest of one of a plan's subjects, which may go unsaid if it has only one."""
    planned = subjects_of(account.plan)
    wanted = None if given is None else as_subject(given)
    if wanted and wanted.digest in planned:
        return str(wanted.digest)
    agents = {subject: account.manifest(subject)["agent"] for subject in planned}
    fitting = [
        each
        for each, agent in agents.items()
        if not wanted
        or (agent["id"] == wanted.agent and wanted.version in (None, agent["version"]))
    ]
    if len(fitting) == 1:
        return fitting[0]
    listed = (f"{each} ({agents[each]['id']} {agents[each]['version']})" for each in planned[:8])
    raise RefusedError(f"choose one of the plan's subjects with --subject: {', '.join(listed)}")
