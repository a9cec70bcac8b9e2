"""What is on this machine: which agent programs are installed, and how a project sets one up."""

import os
import re
import stat
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from ....ledger.format.canonical import Json, digest, sha256
from ....ledger.format.errors import RefusedError
from ....ledger.format.shapes import checked
from ....ledger.format.times import SECOND, later
from ....ledger.machine.files import write_json
from ....ledger.records.kya import MANIFEST_SHAPE
from ...connectors.agents.limits import Limits
from ...connectors.agents.processes import Processes
from ...connectors.agents.protocol import AdapterError
from ...connectors.agents.vendors import VENDORS, locate, search_path
from ...support.starters import starter_manifest

_UNVERIFIED = "unverified"
_CONFIG_FILES = (".claude/settings.json", ".codex/config.toml", "mcp.json")
_KNOWN_FILES = ("package.json", "AGENTS.md", "CLAUDE.md", *_CONFIG_FILES)

_PROBE_LIMITS = Limits(seconds=2, output_bytes=4096)
_LONGEST_VERSION = 160
_MAX_KNOWN_BYTES = 65_536
_MAX_INCLUDED_BYTES = 64 * 1024 * 1024
_PURPOSE = "A placeholder: reading local files only."
_LIMITATIONS = (
    "Only the listed files were hashed; other code, settings and the model may change unseen",
    "The manifest is a draft: its names, scope and tools are declared, and nothing was measured",
)


def probe() -> list[Json]:
    """Ask each known agent program for its version. Being installed says nothing of quality."""
    return [
        {"id": vendor.program, **_installed(vendor.program), "quality": "unmeasured"}
        for vendor in VENDORS.values()
    ]


def _installed(name: str) -> Json:
    program = locate(name)
    if program is None:
        return {"status": "not-installed", "version": None}
    home = {"HOME": os.environ["HOME"]} if "HOME" in os.environ else {}
    try:
        output = Processes(_PROBE_LIMITS, home | search_path(program)).run(
            [str(program), "--version"]
        )
    except AdapterError:
        output = b""
    lines = (line.strip() for line in output.decode(errors="replace").split("\n"))
    version = next(filter(_is_version, lines), None)
    return {"status": "available" if version else "probe-failed", "version": version}


def _is_version(line: str) -> bool:
    plain = line.isascii() and line.isprintable() and len(line) <= _LONGEST_VERSION
    return plain and re.search(r"\d\.\d", line) is not None


@dataclass(frozen=True)
class Declared:
    """What only the user can say about an agent."""

    agent: str = "agent:local-inventory"
    version: str = _UNVERIFIED
    model: str = _UNVERIFIED
    harness: str = _UNVERIFIED
    harness_version: str = _UNVERIFIED
    principal: str = _UNVERIFIED
    valid_for: timedelta = timedelta(days=1)


def inspect(folder: Path, now: str, declared: Declared, include: tuple[str, ...] = ()) -> Json:
    """Hash a project's agent files and draft a manifest. No file's content is returned.

    A known file that cannot be hashed is listed as an error. One in `include` is refused.
    """
    if not folder.is_dir():
        raise RefusedError(f"{folder} is not a folder")
    root = folder.resolve()
    included = _included(root, include)
    files, errors = [], []
    for name in (*_KNOWN_FILES, *sorted(included.keys() - _KNOWN_FILES)):
        try:
            files.append(included.get(name) or _hashed(root, name, _MAX_KNOWN_BYTES))
        except FileNotFoundError:
            continue
        except RefusedError as error:
            errors.append({"path": name, "reason": str(error)})
    return {
        "schema": "kya.inventory/v1",
        "manifest": checked(MANIFEST_SHAPE, _manifest(files, now, declared), "the manifest"),
        "inventory": {"status": "partial", "files": files, "errors": errors},
        "limitations": list(_LIMITATIONS),
    }


def name_accountable_party(manifest: Json, party: str) -> None:
    kind, _, ref = party.partition(":")
    manifest["principal"]["accountableParty"] = {"kind": kind, "ref": ref}
    checked(MANIFEST_SHAPE, manifest, "--accountable-party KIND:REF")


def write_inventory(result: Json, out: Path | None, manifest_out: Path | None) -> None:
    """A refusal leaves nothing behind, so that the same command can be typed again."""
    with ExitStack() as undo:
        for path, value in (out, result), (manifest_out, result["manifest"]):
            if path:
                write_json(path, value)
                undo.callback(path.unlink)
        undo.pop_all()


def _included(root: Path, names: tuple[str, ...]) -> dict[str, Json]:
    """Key each file by one spelling of its path, so that the digest is the same everywhere."""
    files = {}
    for given in names:
        name = Path(os.path.relpath(root / given, root)).as_posix()
        try:
            files[name] = _hashed(root, name, _MAX_INCLUDED_BYTES)
        except FileNotFoundError:
            raise RefusedError(f"--include {given}: there is no such file in {root}") from None
        except RefusedError as error:
            raise RefusedError(f"--include {given}: {error}") from None
    return files


def _hashed(root: Path, name: str, limit: int) -> Json:
    try:
        path = Path(os.path.realpath(root / name, strict=True))
        if not path.is_relative_to(root):
            raise RefusedError("it leads outside the folder")
        if not stat.S_ISREG(path.stat().st_mode):  # before opening: a named pipe would block
            raise RefusedError("it is not a regular file")
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except (FileNotFoundError, NotADirectoryError):
        raise FileNotFoundError(name) from None
    except OSError as error:
        raise RefusedError(f"it cannot be read: {error.strerror}") from None
    if len(content) > limit:
        raise RefusedError(f"it is larger than {limit:,} bytes")
    return {"path": name, "bytes": len(content), "digest": sha256(content).hex()}


def _manifest(files: list[Json], now: str, declared: Declared) -> Json:
    manifest = starter_manifest(
        declared.agent,
        later(now, -SECOND),
        version=declared.version,
        model=declared.model,
        harness=declared.harness,
        harness_version=declared.harness_version,
    )
    manifest["principal"] = {"id": declared.principal}
    manifest["scope"] |= {"id": "local-readonly", "purpose": _PURPOSE, "permissions": ["read"]}
    manifest["system"] |= {
        "artifactDigest": digest(files),
        "configDigest": digest([file for file in files if file["path"] in _CONFIG_FILES]),
    }
    manifest["expiresAt"] = later(now, round(declared.valid_for.total_seconds() * SECOND))
    return manifest
