"""Recorded calls on their way to the ledger, kept on disk so that no outage or crash loses them."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import NamedTuple, cast

from ....ledger.format.canonical import Json, digest
from ....ledger.format.errors import KyaError, RefusedError, StorageError
from ....ledger.ledger import Ledger
from ....ledger.machine.files import make_private_folder, os_errors, user_folder, write_json
from ....ledger.records.kya import Manifest
from ....projections.evidence.builds import build_name

_FOLDER = "undelivered"
_RECORDS_PER_APPEND = 200


class WaitingRun(NamedTuple):
    """A run that the ledger still lacks, in whole or in part, and why."""

    run: str
    build_tag: str
    folder: Path
    problem: str

    def is_of(self, build: str) -> bool:
        return self.build_tag == _tag(build)

    def __str__(self) -> str:
        return (
            f"run {self.run} was recorded on this machine and has not reached the ledger: "
            f"{self.problem}. It waits in {self.folder}"
        )


class Outbox:
    """One ledger's batches of signed records, each in a file `LEDGER.BUILD.RUN.NUMBER.json`.

    A file goes only once the ledger holds it, and the ledger drops repeats. So any number of
    processes may deliver at once, or die at any point, and each record lands once and in order.
    """

    def __init__(self, ledger: Ledger, ledger_id: str) -> None:
        self._ledger, self._ledger_id = ledger, ledger_id

    def keep(self, manifest: Json, run: str, number: int, records: Sequence[Json]) -> None:
        build = build_name(cast(Manifest, manifest))
        name = f"{self._ledger_id}.{_tag(build)}.{run}.{number:010}.json"
        *preferred, last = _folders(self._ledger)
        for folder in preferred:
            with suppress(StorageError):
                return _write(folder / name, records)
        return _write(last / name, records)

    def waiting(self) -> dict[str, list[Path]]:
        """Return each run's files, in order."""
        files = _files(self._ledger, f"{self._ledger_id}.*.*")
        return {run: list(group) for run, group in groupby(files, _run_of)}

    def deliver(self, run: str) -> str | None:
        """Append what waits of one run. Return the head, if there was anything."""
        return self._append(_files(self._ledger, f"{self._ledger_id}.*.{run}"))

    def deliver_all(self) -> list[WaitingRun]:
        """Return what could not be delivered. One run that is refused holds up no other."""
        waiting, outage = [], None
        for run, files in self.waiting().items():
            try:
                if outage:
                    raise outage
                self._append(files)
            except KyaError as error:
                outage = error if isinstance(error, StorageError) else None
                build = files[0].name.split(".")[1]
                waiting.append(WaitingRun(run, build, files[0].parent, str(error)))
        return waiting

    def _append(self, files: Iterable[Path]) -> str | None:
        head = None
        for batch, records in _batches(files):
            head = self._ledger.append(records).head
            for file in batch:
                with suppress(OSError):  # one that stays is only sent again
                    file.unlink()
        return head


def deliver_waiting(ledger: Ledger) -> list[WaitingRun]:
    """Deliver what this machine's recorders could not, and return what still waits."""
    if not _files(ledger, "*.*.*"):
        return []
    return Outbox(ledger, ledger.view().authority.ledger_id).deliver_all()


def require_delivered(waiting: Iterable[WaitingRun], build: str) -> None:
    """Call it before saying yes: what waits may be the call that would have made it a no."""
    for run in (each for each in waiting if each.is_of(build)):
        raise StorageError(f"there is no answer about {build} yet, since {run}")


def _folders(ledger: Ledger) -> list[Path]:
    """The user's own folder comes second, for when the ledger's is what takes nothing."""
    # A copy of a folder has the same ledger id, and must not take the original's records.
    is_folder = "://" not in ledger.name
    place = digest(os.fsencode(ledger.path.resolve()).hex())[:16] if is_folder else "remote"
    users = user_folder("XDG_STATE_HOME", "~/.local/state") / _FOLDER / place
    return [ledger.path / _FOLDER, *([users] if users.is_absolute() else [])]


def _files(ledger: Ledger, pattern: str) -> list[Path]:
    found: list[Path] = []
    for folder in _folders(ledger):
        with suppress(PermissionError):  # another user's
            found += folder.glob(f"{pattern}.*.json")
    return sorted(found, key=lambda file: file.name)


def _write(file: Path, records: Sequence[Json]) -> None:
    with os_errors(f"write {file}"):
        if not (file.parent / ".gitignore").exists():
            make_private_folder(file.parent)
    write_json(file, records, replace=True, private=True)


def _batches(files: Iterable[Path]) -> Iterator[tuple[list[Path], list[Json]]]:
    batch: list[Path] = []
    records: list[Json] = []
    for file in files:
        batch.append(file)
        records += _read(file)
        if len(records) >= _RECORDS_PER_APPEND:
            yield batch, records
            batch, records = [], []
    if records:
        yield batch, records


def _read(file: Path) -> list[Json]:
    try:
        records = json.loads(file.read_bytes())
    except FileNotFoundError:  # another process has just delivered it
        return []
    except (OSError, ValueError):
        records = None
    if not isinstance(records, list):
        raise RefusedError(f"{file.name} cannot be read")
    return records


def _run_of(file: Path) -> str:
    return file.name.split(".")[2]


def _tag(build: str) -> str:
    return digest(build)[:16]
