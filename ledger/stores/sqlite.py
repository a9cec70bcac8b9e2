"""A ledger in one SQLite file in WAL mode, guarded by two file locks of our own.

The write lock spans each transaction, its checkpoint included. SQLite before 3.51.3 can lose
commits when one connection checkpoints while another writes; under this lock none does.

The folder lock is exclusive while a writer opens or closes the file, which is when SQLite
creates and deletes its side files. A reader shares it, sees which side files exist, and picks
a way of opening that neither creates nor changes any file.

Each open writer also shares a lock on the log. A log that nobody holds was left by a crash.
"""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from ..format.errors import (
    OutcomeUnknownError,
    RefusedError,
    StorageError,
    UpgradeNeededError,
    VerificationError,
)
from ..log.storage import Tables
from ..machine.files import is_locked, locked, os_errors, sync_again, sync_folder
from ..machine.gitignore import keep_out_of_git
from ..machine.posix import require_posix
from ..records.structure import FORMAT
from .sqlite_tables import GUARDS, TABLES, SqliteTables

DATABASE = "ledger.db"
_WRITE_LOCK = "write.lock"
# A checkout would roll these back.
_NOT_FOR_GIT = (f"/{DATABASE}*", f"/{_WRITE_LOCK}", "/marks")
_APPLICATION_ID = int.from_bytes(b"KYAL")
_BUSY_SECONDS = 60
_LOG_HEADER_BYTES = 32
# What SQLite says of a file whose pages, schema or keys are not as we wrote them.
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


def require_folders() -> None:
    """Readers and writers of a folder keep out of each other's way by POSIX's shared locks."""
    require_posix(
        "a ledger in a folder",
        "give --ledger a bundle from `kya export` or a server's URL, or use Linux, as under WSL",
    )


class SqliteStore:
    def __init__(self, folder: Path, name: str = DATABASE) -> None:
        require_folders()
        self._folder = folder.resolve()
        self._path = self._folder / name
        self._log = Path(f"{self._path}-wal")
        self._writer: sqlite3.Connection | None = None
        self._held_by_writer = ExitStack()
        self._threads = threading.Lock()

    @classmethod
    @contextmanager
    def creating(cls, folder: Path) -> Iterator["SqliteStore"]:
        """Yield a new store that takes its real name only once its first commit is on disk."""
        import sqlite_utils  # only here: it doubles start-up time

        if Path(f"{folder / DATABASE}-wal").exists():  # SQLite would replay it into the new file
            raise RefusedError(f"{folder} holds the log of an earlier ledger; use another folder")
        store = cls(folder, f"{DATABASE}.{os.getpid()}-{threading.get_ident()}.new")
        try:
            with _translated(), closing(sqlite_utils.Database(store._path)) as database:
                database.executescript(
                    f"PRAGMA page_size = 8192; PRAGMA application_id = {_APPLICATION_ID};"
                    f"PRAGMA user_version = {FORMAT}; BEGIN; {TABLES} {GUARDS} COMMIT;"
                )
                database.enable_wal()
            with closing(store):
                yield store
            if store._log.exists():  # closing failed to checkpoint, which SQLite does not report
                raise StorageError(
                    f"cannot create a ledger in {folder}: a write to the disk failed"
                )
            os.link(store._path, folder / DATABASE)
        finally:
            for suffix in ("", "-wal", "-shm", "-journal"):
                Path(f"{store._path}{suffix}").unlink(missing_ok=True)
        sync_folder(folder)

    @contextmanager
    def reading(self) -> Iterator[Tables]:
        with os_errors(f"read {self._folder}"), _translated(), self._reader() as db:
            db.execute("BEGIN")
            _check_format(db)
            yield SqliteTables(db)

    @contextmanager
    def writing(self) -> Iterator[Tables]:
        with self._threads, os_errors(f"write to {self._folder}"), _translated():
            db = self._writer = self._writer or self._open_writer()
            with locked(self._folder / _WRITE_LOCK):
                db.execute("BEGIN IMMEDIATE")
                try:
                    yield SqliteTables(db)
                    _commit(db)
                finally:
                    if db.in_transaction:
                        db.execute("ROLLBACK")

    def close(self) -> None:
        with self._threads:
            if self._writer:
                # Closing may checkpoint, so it takes the write lock too.
                with locked(self._folder / _WRITE_LOCK), locked(self._folder):
                    self._held_by_writer.close()
                self._writer = None

    @contextmanager
    def _reader(self) -> Iterator[sqlite3.Connection]:
        write_lock = self._folder / _WRITE_LOCK
        with locked(self._folder, shared=True):
            log_bytes = self._log_bytes()
            if log_bytes != _LOG_HEADER_BYTES or not write_lock.exists():
                with closing(self._open_reader(log_bytes)) as db:
                    yield db
                return
        # A writer that died right after starting the log leaves a bare header, on which a read-only
        # SQLite spins and then gives up. To read past the log, keep live writers out meanwhile.
        with (
            locked(write_lock, shared=True),
            locked(self._folder, shared=True),
            closing(self._open_reader(self._log_bytes())) as db,
        ):
            yield db

    def _log_bytes(self) -> int | None:
        try:
            return self._log.stat().st_size
        except FileNotFoundError:
            return None

    def _open_reader(self, log_bytes: int | None) -> sqlite3.Connection:
        if log_bytes in (None, _LOG_HEADER_BYTES):
            return self._connect("immutable=1")
        if Path(f"{self._path}-shm").exists():
            return self._connect("mode=ro&readonly_shm=1")
        # A copy that kept the log but not its index: have SQLite build that index in memory.
        db = self._connect("mode=ro&vfs=unix-none")
        db.execute("PRAGMA locking_mode = EXCLUSIVE")
        return db

    def _open_writer(self) -> sqlite3.Connection:
        (self._folder / _WRITE_LOCK).open("a").close()
        with locked(self._folder / _WRITE_LOCK), locked(self._folder), ExitStack() as held:
            with suppress(PermissionError):  # no reason to refuse a record
                keep_out_of_git(self._folder, *_NOT_FOR_GIT)
            if self._log_bytes() and not is_locked(self._log):
                # SQLite will take up its last commit, which may never have been synced.
                sync_again(self._log)
            db = held.enter_context(closing(self._connect("mode=rw")))
            _check_format(db)
            db.executescript(
                "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;"
                "PRAGMA cache_size = -16384; PRAGMA journal_size_limit = 16777216;"
            )
            if not self._log.exists():  # a backup made by VACUUM INTO; readers count on the log
                db.executescript("PRAGMA journal_mode = WAL; PRAGMA user_version;")
            held.enter_context(locked(self._log, shared=True))
            self._held_by_writer = held.pop_all()
        return db

    def _connect(self, options: str) -> sqlite3.Connection:
        return sqlite3.connect(
            f"{self._path.as_uri()}?{options}",
            uri=True,
            timeout=_BUSY_SECONDS,
            isolation_level=None,
            check_same_thread=False,
        )


class ScratchStore:
    """A private database that spills to a temporary file, so that an audit's memory stays flat."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        self._db.executescript(
            f"PRAGMA journal_mode = OFF; PRAGMA cache_size = -16384; {TABLES} BEGIN;"
        )

    @contextmanager
    def reading(self) -> Iterator[Tables]:
        with _translated():
            yield SqliteTables(self._db)

    writing = reading

    def close(self) -> None:
        self._db.close()


def _commit(db: sqlite3.Connection) -> None:
    """SQLite reports a rollback, yet a commit that reached the log comes back after a crash."""
    try:
        db.execute("COMMIT")
    except sqlite3.Error as error:
        raise OutcomeUnknownError(f"the ledger's database failed to commit: {error}") from None


def _check_format(db: sqlite3.Connection) -> None:
    if db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
        raise RefusedError(f"{DATABASE} is empty, or is not a kya-ledger database")
    if (version := db.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
        raise UpgradeNeededError(f"store format {version}")


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:  # SQLite's complaint quoted a damaged schema
        raise VerificationError(f"{DATABASE} is damaged: its schema is unreadable") from None
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in _DAMAGE or isinstance(error, sqlite3.IntegrityError):
            raise VerificationError(f"{DATABASE} is damaged: {error}") from None
        raise StorageError(f"the ledger's database failed: {error}") from None
