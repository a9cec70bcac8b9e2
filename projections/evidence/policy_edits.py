"""What a person changed in a JSON policy, and the same changes made to another."""

from collections.abc import Collection, Iterable, Iterator
from copy import deepcopy
from typing import Any, TypedDict

from ...ledger.format.canonical import Json
from ...ledger.records.policy import LEDGER_POLICY
from .policy import Policy

# The lists that are edited entry by entry, and the member that names an entry.
_LISTS = {
    "trustedKeys": "id",
    "mandatoryMinimums": "checkId",
    "observers": "keyId",
    "waivers": "record",
    **dict.fromkeys(("revokedKeyIds", "revokedSubjectDigests", "revokedEvidenceIds")),
    **dict.fromkeys(("approvers", "writebackTargets")),
}
_WHAT_IT_IS_FOR = ("schema", "policy", "profileDigest", "scopeId")
# These mean nothing under another profile.
_OF_ONE_PROFILE = ("evaluatorDigest", "mandatoryMinimums")


class PolicyEdit(TypedDict):
    """A member, or one entry of a list, got `value` in a policy for `profile`. None removes it."""

    profile: str
    in_kya: bool
    member: str
    entry: str | None
    value: Any


def edits_between(before: Policy, after: Policy) -> Iterator[PolicyEdit]:
    old, new = _settings(before), _settings(after)
    for place in old | new:
        if old.get(place) != new.get(place):
            in_kya, member, entry = place
            yield PolicyEdit(
                profile=after.profile,
                in_kya=in_kya,
                member=member,
                entry=entry,
                value=new.get(place),
            )


def standing(edits: Iterable[PolicyEdit]) -> list[PolicyEdit]:
    """Drop each edit that a later one for the same profile replaces."""
    latest: dict[tuple[str, str, str | None], PolicyEdit] = {}
    for edit in edits:
        place = edit["profile"], edit["member"], edit["entry"]
        latest.pop(place, None)
        latest[place] = edit
    return list(latest.values())


def with_edits(policy: Policy, edits: Iterable[PolicyEdit], of_task: Collection[str]) -> Policy:
    """Make the edits, oldest first. A setting wins if it was made for a profile in `of_task`."""

    def is_own_setting(edit: PolicyEdit) -> bool:
        return edit["profile"] in of_task and edit["entry"] is None

    document = _in_ledger_form(policy)
    for edit in sorted(edits, key=is_own_setting):
        if edit["profile"] == policy.profile or edit["member"] not in _OF_ONE_PROFILE:
            _make(edit, document["policy"] if edit["in_kya"] else document)
    return _in_form_of(policy, document)


def retargeted(policy: Policy, starter: Policy, checks: Collection[str], evaluator: str) -> Policy:
    """Return the policy for the starter's profile and scope, trusting the starter's keys too."""
    document = _in_ledger_form(policy)
    kya = document["policy"]
    kya |= {name: starter.kya[name] for name in ("profileDigest", "scopeId")}
    kya["trustedKeys"] += [k for k in starter.kya["trustedKeys"] if k["id"] not in policy.roles]
    if minimums := [m for m in kya.pop("mandatoryMinimums", ()) if m["checkId"] in checks]:
        kya["mandatoryMinimums"] = minimums
    if policy.evaluator:
        document["evaluatorDigest"] = evaluator
    return _in_form_of(policy, document)


def _settings(policy: Policy) -> dict[tuple[bool, str, str | None], Any]:
    document = _in_ledger_form(policy)
    settings: dict[tuple[bool, str, str | None], Any] = {}
    for in_kya, members in ((True, document["policy"]), (False, document)):
        for member, value in members.items():
            if member in _LISTS:
                settings |= {(in_kya, member, _name_of(member, each)): each for each in value}
            elif member not in _WHAT_IT_IS_FOR:
                settings[in_kya, member, None] = value
    return settings


def _make(edit: PolicyEdit, members: Json) -> None:
    member, entry, value = edit["member"], edit["entry"], edit["value"]
    if entry is not None:
        entries = {_name_of(member, each): each for each in members.get(member, ())}
        if entries.get(entry) == value:
            return
        value = [each for each in (entries | {entry: value}).values() if each is not None]
        if not value and member == "mandatoryMinimums":  # KYA takes no empty list there
            value = None
    if value is None:
        members.pop(member, None)
    else:
        members[member] = value


def _name_of(member: str, entry: Any) -> str:
    naming = _LISTS[member]
    return str(entry[naming] if naming else entry)


def _in_ledger_form(policy: Policy) -> Json:
    is_plain = policy.document is policy.kya
    return deepcopy(
        {"schema": LEDGER_POLICY, "policy": policy.kya} if is_plain else policy.document
    )


def _in_form_of(policy: Policy, document: Json) -> Policy:
    stays_plain = policy.document is policy.kya and document.keys() == {"schema", "policy"}
    return Policy(document["policy"] if stays_plain else document, "the drafted policy")
