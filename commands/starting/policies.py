"""Edit a policy's file, so that nobody has to edit its JSON."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path

from ...ledger.canonical import Json
from ...ledger.files import locked, write_json
from ...ledger.records.policy import LEDGER_POLICY
from ...projections.policy import Policy
from ..arguments import as_policy


@contextmanager
def editing(path: Path) -> Iterator[Json]:
    """Yield the policy in the ledger's form. It is saved as KYA's own while nothing more is set."""
    as_policy(path)
    with locked(path.resolve().parent):
        policy = as_policy(path)
        plain = policy.document is policy.kya
        document = deepcopy(
            {"schema": LEDGER_POLICY, "policy": policy.kya} if plain else policy.document
        )
        yield document
        edited = document["policy"] if plain and len(document) == 2 else document
        write_json(path, Policy(edited, "the edited policy").document, replace=True)


def put(entries: list[Json], entry: Json, identity: str) -> list[Json]:
    """Return the entries with this one added, or in the place of its earlier self."""
    return list({**{old[identity]: old for old in entries}, entry[identity]: entry}.values())
