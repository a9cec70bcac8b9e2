"""A ledger in a PostgreSQL database, which several hosts may write at once.

A writer locks the one row of `kya.store` for its whole transaction, and reads the tail only
after that. Should anyone skip the lock, the primary key on `seq` still allows only one history.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict

from ..format.errors import (
    NotSetUpError,
    OutcomeUnknownError,
    RefusedError,
    StorageError,
    UpgradeNeededError,
    VerificationError,
)
from ..log.storage import Tables
from ..machine.addresses import Address
from ..records.structure import FORMAT
from .postgres_schema import SCHEMA
from .postgres_tables import Connection, PostgresTables

_MAX_READERS = 8
_DEFAULTS = {"connect_timeout": 10, "application_name": "kya-ledger", "keepalives_idle": 30}

# Every query has an index. A plan made while the tables were small would go on scanning them.
_PLANS = "SET LOCAL enable_seqscan = off; SET LOCAL jit = off;"
_READ = f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {_PLANS}"
# READ COMMITTED, so that what follows the lock sees the commit that it waited for. The timeouts
# keep a host that froze in mid-commit from holding up the others for good.
_WRITE = f"""
BEGIN ISOLATION LEVEL READ COMMITTED; {_PLANS}
SET LOCAL lock_timeout = '2min'; SET LOCAL idle_in_transaction_session_timeout = '1min';
SELECT set_config('synchronous_commit', 'on', true)
WHERE current_setting('synchronous_commit') = 'off';
"""


class PostgresStore:
    """With `new`, the first transaction also creates the schema."""

    def __init__(self, address: Address, *, new: bool = False) -> None:
        self._address = address
        self._new = new
        self._idle: list[Connection] = []
        self._readers = threading.BoundedSemaphore(_MAX_READERS)
        try:
            self._settings: dict[str, Any] = {**_DEFAULTS, **conninfo_to_dict(address.full)}
        except (psycopg.Error, UnicodeError):  # libpq's complaint quotes the password
            raise RefusedError(
                "the database's URL is malformed: check its parameters, and write a % as %25"
            ) from None

    def exists(self) -> bool:
        with self._transaction(_READ) as db:
            query = "SELECT FROM pg_tables WHERE schemaname = 'kya' AND tablename = 'store'"
            return db.execute(query).rowcount > 0

    @contextmanager
    def reading(self) -> Iterator[Tables]:
        with self._readers, self._transaction(_READ) as db:
            self._check_format(db, "")
            yield PostgresTables(db)

    @contextmanager
    def writing(self) -> Iterator[Tables]:
        with self._transaction(_WRITE) as db:
            if self._new:
                try:
                    db.execute(SCHEMA)
                except (errors.DuplicateSchema, errors.UniqueViolation):
                    raise RefusedError(f"{self._address} already has a schema kya") from None
            self._check_format(db, "FOR UPDATE")
            yield PostgresTables(db)
        self._new = False

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        with self._translated():
            db = self._begin(begin)
            try:
                yield db
                try:
                    db.commit()
                except psycopg.OperationalError as error:
                    if begin == _READ:
                        raise
                    raise OutcomeUnknownError(
                        f"the database {self._address} failed: {_cause(error)}"
                    ) from None
            except BaseException:
                try:
                    db.rollback()
                except psycopg.Error:
                    db.close()
                raise
            finally:
                if not db.closed:
                    self._idle.append(db)

    def _begin(self, begin: str) -> Connection:
        """Reuse a connection, unless it died while idle, as it does when the database restarts."""
        while True:
            try:
                db, reused = self._idle.pop(), True
            except IndexError:
                db, reused = psycopg.connect(autocommit=True, **self._settings), False
            try:
                db.execute(begin, prepare=False)
            except psycopg.Error:
                db.close()
                if not reused:
                    raise
            else:
                return db

    def _check_format(self, db: Connection, lock: str) -> None:
        try:
            row = db.execute(f"SELECT format FROM kya.store {lock}").fetchone()
        except errors.UndefinedTable:
            raise NotSetUpError(
                f"there is no ledger in {self._address}; run `kya init` or `kya mirror`"
            ) from None
        if not row:
            raise VerificationError("the database is damaged: the table kya.store was emptied")
        if row[0] > FORMAT:
            raise UpgradeNeededError(f"store format {row[0]}")

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except errors.ReadOnlySqlTransaction:
            raise NotSetUpError(f"{self._address} is read-only; write to the primary") from None
        except errors.InsufficientPrivilege as error:
            raise NotSetUpError(f"{self._address} does not allow this: {_cause(error)}") from None
        except (errors.UndefinedTable, errors.UndefinedColumn, psycopg.IntegrityError) as error:
            raise VerificationError(f"the database is damaged: {_cause(error)}") from None
        except psycopg.Error as error:
            raise StorageError(f"the database {self._address} failed: {_cause(error)}") from None


def _cause(error: psycopg.Error) -> str:
    return error.diag.message_primary or str(error).partition("\n")[0]
