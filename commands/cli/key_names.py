"""A key as a user names it: by its id, its public file, or any name that `kya key list` shows."""

from pathlib import Path

from ...ledger.format.errors import RefusedError
from ...ledger.format.keys import PublicKey
from ...ledger.format.shapes import HASH
from ..support.lookup import find_signer
from .invocation import Invocation


def listed_key_id(invocation: Invocation, given: str) -> str:
    if HASH.matches(given.lower()):
        return given.lower()
    local = invocation.keys.public_keys().get(given)
    if not invocation.names_a_ledger or (not local and Path(given).is_file()):
        return invocation.key_id(given)
    granted = invocation.ledger().view().authority.granted
    named = {key_id for key_id, name in granted.items() if name == given}
    named |= {local.id} if local else set()
    if len(named) > 1:
        listed = ", ".join(sorted(named))
        raise RefusedError(f"{len(named)} keys have the name {given}; give one's id: {listed}")
    return named.pop() if named else invocation.key_id(given)


def listed_public_key(invocation: Invocation, given: str) -> PublicKey:
    key_id = listed_key_id(invocation, given)
    if local := [key for key in invocation.keys.public_keys().values() if key.id == key_id]:
        return local[0]
    if Path(given).is_file() or not invocation.names_a_ledger:
        return invocation.public_key(given)
    if signer := find_signer(invocation.ledger(), key_id):
        return signer
    raise RefusedError(
        f"the key {given} has signed nothing in this ledger, which so cannot supply it; "
        "ask its owner for the .pub file, and give that"
    )
