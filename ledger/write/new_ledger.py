"""Start a ledger in a folder or a database: its two keys, its genesis and its first seal."""

from collections.abc import Callable
from pathlib import Path

from ..format.errors import RefusedError
from ..format.keys import PublicKey
from ..format.shapes import checked
from ..machine.addresses import Address
from ..machine.files import locked, os_errors
from ..machine.keyfiles import DEFAULT_KEY, KeyFolder
from ..records.structure import GENESIS_SHAPE
from ..stores.opening import holds_ledger, new_store
from ..stores.sqlite import DATABASE, require_folders
from .high_water import MarkFolder
from .writer import write_genesis


def create_ledger(
    address: Address,
    home: Path,
    origin: str | None,
    recovery_key: PublicKey | None,
    clock: Callable[[], str],
) -> None:
    """A database's keys go into `home`."""
    if address.kind == "server":
        raise RefusedError(
            "a server's ledger is started on its own host; to write to it, run "
            f"`kya key new {DEFAULT_KEY}` and have its operator grant that key"
        )
    if origin is not None:
        checked(GENESIS_SHAPE.members["origin"], origin, "origin")
    if address.kind == "database":
        _require_vacant(address)  # before any key is made, since the database may be out of reach
    else:
        require_folders()
    path = Path(address.full) if address.kind == "path" else home
    keys = KeyFolder(path / "keys")
    keys.prepare()
    with os_errors(f"create a ledger in {path}"), locked(keys.folder):
        _require_vacant(address)
        if address.kind == "path" and MarkFolder(path / "marks").furthest():
            raise RefusedError(
                f"{path} once held a ledger; restore its {DATABASE}, or use another folder"
            )
        # Keys left by an interrupted start are used, never replaced.
        ledger_key, _ = (
            keys.load(name) if name in keys else keys.create(name)
            for name in ("ledger", DEFAULT_KEY)
        )
        with new_store(address) as store:
            recovery_id = recovery_key.id if recovery_key else None
            write_genesis(store, ledger_key, origin, recovery_id, clock())


def _require_vacant(address: Address) -> None:
    if holds_ledger(address):
        raise RefusedError(f"{address} already holds a ledger")
