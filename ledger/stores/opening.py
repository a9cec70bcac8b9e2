"""The store at an address. PostgreSQL's driver is imported only for a database."""

from contextlib import AbstractContextManager, closing
from pathlib import Path

from ..log.storage import Store
from ..machine.addresses import Address
from .sqlite import DATABASE, SqliteStore


def open_store(address: Address) -> Store:
    if address.kind == "database":
        from .postgres import PostgresStore

        return PostgresStore(address)
    return SqliteStore(Path(address.full))


def holds_ledger(address: Address) -> bool:
    if address.kind == "database":
        from .postgres import PostgresStore

        with closing(PostgresStore(address)) as store:
            return store.exists()
    return Path(address.full, DATABASE).exists()


def new_store(address: Address) -> AbstractContextManager[Store]:
    """Yield a store for one first commit. Without that commit, it never comes to exist."""
    if address.kind == "database":
        from .postgres import PostgresStore

        return closing(PostgresStore(address, new=True))
    return SqliteStore.creating(Path(address.full))
