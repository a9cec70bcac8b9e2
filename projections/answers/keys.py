"""The keys that a ledger knows, and what each may do."""

from collections.abc import Mapping
from typing import TypedDict

from ...ledger.log.authority import Authority


class ListedKey(TypedDict):
    key: str
    name: str | None
    standing: str


def known_keys(authority: Authority, local_names: Mapping[str, str]) -> list[ListedKey]:
    """`local_names` names the keys of the ledger's folder, by id."""
    names = {**authority.granted, **local_names}
    ids = filter(None, [authority.ledger_key, authority.recovery_key, *names, *authority.retired])
    return [
        {"key": key_id, "name": names.get(key_id), "standing": _standing(authority, key_id)}
        for key_id in dict.fromkeys(ids)
    ]


def _standing(authority: Authority, key_id: str) -> str:
    if retirement := authority.retired.get(key_id):
        since = retirement.compromised_since
        compromised = "" if since is None else f", compromised since event {since}"
        return f"retired at event {retirement.seq}{compromised}"
    roles = {authority.ledger_key: "seals the ledger", authority.recovery_key: "recovery key"}
    return roles.get(key_id) or ("granted writer" if key_id in authority.writers else "local")
