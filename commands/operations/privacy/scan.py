"""Scan files and folders, and report as `kya.privacy-scan/v1`. A file unread is never clean."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ....ledger.format.canonical import Json
from ....ledger.format.errors import RefusedError
from ....ledger.machine.files import open_text
from ...support.arguments import File
from .documents import findings_in

EXTENSIONS = ("json", "jsonl", "ndjson")
ANY_EXTENSION = "*"
MAX_FILE_BYTES = 32 << 20
_MAX_LISTED = 10_000
_SKIPPED = (".git", "node_modules")
_LIMITATIONS = (
    "Patterns only: names, postal addresses and unfamiliar secrets go unseen",
    "Encoded or compressed data is not opened, such as the originals in a bundle",
    "A finding may be a coincidence, and none is no proof that a file is safe to share",
)


def scan(
    paths: Iterable[File], *, rules: str = "all", extensions: Sequence[str] = EXTENSIONS
) -> Json:
    """Read each named file, and under each folder those with one of the extensions."""
    report = _Report(structure=rules != "pii")
    endings = tuple(
        "" if each == ANY_EXTENSION else f".{each.lower().lstrip('.')}" for each in extensions
    )
    for path in dict.fromkeys(map(Path, paths)):
        files = [path]
        if path.is_dir() and not path.is_symlink():
            files = list(report.files_under(path, endings))
            if not files:
                report.fail(path, f"it holds no file ending in {', '.join(extensions)}; see --ext")
        for file in files:
            report.read(file)
    if not report.scanned and not report.errors:
        raise RefusedError("there is nothing to scan")
    return {"schema": "kya.privacy-scan/v1", "rules": rules, **report.to_json()}


class _Report:
    def __init__(self, *, structure: bool) -> None:
        self._structure = structure
        self._by_rule: Counter[str] = Counter()
        self._findings: list[Json] = []
        self.scanned: dict[str, None] = {}
        self.errors: list[Json] = []

    def fail(self, path: File, message: str) -> None:
        self.errors.append({"file": str(path), "message": message})

    def files_under(self, folder: Path, endings: tuple[str, ...]) -> Iterator[Path]:
        walk = os.walk(folder, onerror=lambda error: self.fail(error.filename, str(error.strerror)))
        for parent, folders, names in walk:
            folders[:] = sorted(name for name in folders if name not in _SKIPPED)
            linked = (name for name in folders if Path(parent, name).is_symlink())
            wanted = (name for name in sorted(names) if name.lower().endswith(endings))
            yield from (Path(parent, name) for name in (*wanted, *linked))

    def read(self, path: Path) -> None:
        if str(path) in self.scanned:
            return
        try:
            text = _text_of(path)
        except RefusedError as error:
            self.fail(path, str(error))
        except OSError as error:
            self.fail(path, str(error.strerror))
        else:
            self._take(path, text)

    def _take(self, path: Path, text: str) -> None:
        self.scanned[str(path)] = None
        for finding in findings_in(text, structure=self._structure):
            self._by_rule[finding["rule"]] += 1
            if len(self._findings) < _MAX_LISTED:
                self._findings.append({"file": str(path), **finding})

    def to_json(self) -> Json:
        return {
            "clean": not self._by_rule and not self.errors,
            "summary": {
                "files": len(self.scanned),
                "findings": self._by_rule.total(),
                "errors": len(self.errors),
                "byRule": dict(sorted(self._by_rule.items())),
            },
            "scanned": list(self.scanned),
            "findings": self._findings,
            "errors": self.errors,
            "limitations": list(_LIMITATIONS),
        }


def _text_of(path: Path) -> str:
    if path.is_symlink():
        raise RefusedError("it is a symbolic link; name its target")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise RefusedError(f"it is larger than {MAX_FILE_BYTES >> 20} MiB; split it")
    if not path.is_file():
        raise RefusedError("it is no regular file")
    with open_text(path) as file:
        text = file.read()
    if "\0" in text:
        raise RefusedError("it is not text; unpack or convert it first")
    return text
