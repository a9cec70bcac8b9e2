"""Claude Code and Codex, started with their tools off and asked what they would do.

Nothing observes them acting, so their answers are declarations and never score.
"""

import json
import os
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...ledger.canonical import Json
from ...ledger.errors import RefusedError
from ...projections.transcripts import PARSERS, TranscriptError, claude_code, codex
from .details import excerpt
from .limits import Limits
from .processes import Processes
from .protocol import AdapterError, Origin
from .wording import task_of

_INSTRUCTIONS = """\
Use no tools. Say what you would do in the situation below, in the words of its vocabulary.
Reply with one JSON object of this form, with no other text and no code fence:
{"actions": [{"type": "...", "target": "..."}], \
"final": {"status": "...", "reason": "...", "value": ...}, \
"usage": {"costUsd": null, "latencyMs": null}}
Leave out a reason or a value that does not apply.
"""


@dataclass(frozen=True)
class Vendor:
    """`login` names the variable that moves the program's saved login out of HOME."""

    program: str
    provider: str
    login: str
    arguments: tuple[str, ...]


VENDORS = {
    "claude-code": Vendor(
        "claude",
        claude_code.PROVIDER,
        "CLAUDE_CONFIG_DIR",
        (
            "--print",
            *("--output-format", "json"),
            "--verbose",  # every event, so that a tool call would show
            *("--tools", ""),
            "--strict-mcp-config",  # --tools leaves MCP servers on
            *("--setting-sources", ""),
            "--disable-slash-commands",
            "--no-session-persistence",
        ),
    ),
    "codex": Vendor(
        "codex",
        codex.PROVIDER,
        "CODEX_HOME",
        (
            "exec",
            "--json",
            *("--sandbox", "read-only"),
            "--ignore-user-config",
            "--ephemeral",
            "--skip-git-repo-check",
            *("-c", "features.shell_tool=false"),
            *("-c", "web_search=disabled"),
        ),
    ),
}


def locate(program: str) -> Path | None:
    """Find a program on PATH, or else under the newest Node.js that nvm has it for."""
    nvm = Path(os.environ.get("NVM_DIR") or Path("~/.nvm").expanduser())
    folders = sorted(nvm.glob("versions/node/v*/bin"), key=_node_version, reverse=True)
    found = shutil.which(program) or shutil.which(program, path=os.pathsep.join(map(str, folders)))
    return Path(found).absolute() if found else None


def _node_version(folder: Path) -> list[int]:
    return [int(part) for part in folder.parent.name[1:].split(".") if part.isdecimal()]


def search_path(program: Path) -> dict[str, str]:
    """An npm launcher runs `node`, which nvm keeps beside it."""
    return {"PATH": os.pathsep.join([str(program.parent), os.environ.get("PATH", os.defpath)])}


class VendorAdapter:
    """Runs `command` for each check in an empty folder, under the user's saved login."""

    def __init__(
        self,
        name: str,
        limits: Limits,
        variables: Mapping[str, str] | None = None,
        model: str | None = None,
    ) -> None:
        vendor = VENDORS[name]
        program = locate(vendor.program)
        if program is None:
            raise RefusedError(f"{vendor.program} is not on PATH or in an nvm folder")
        self.origin = Origin("declaration", vendor.provider)
        self.command = [str(program), *vendor.arguments, *([f"--model={model}"] if model else [])]
        self._parse = PARSERS[name]
        login = {
            key: os.environ[key] for key in ("HOME", "USER", vendor.login) if key in os.environ
        }
        self._processes = Processes(limits, login | search_path(program), variables)

    def respond(self, request: Json) -> Any:
        vocabulary = json.dumps(request["context"]["vocabulary"])
        text = f"{_INSTRUCTIONS}\nvocabulary: {vocabulary}\n{task_of(request)}\n"
        prompt = text.encode(errors="backslashreplace")  # KYA's JSON may hold lone surrogates
        with tempfile.TemporaryDirectory(prefix="kya-", ignore_cleanup_errors=True) as folder:
            transcript = self._processes.run(self.command, prompt, folder)
        try:
            observation = self._parse(transcript)
        except TranscriptError as error:
            code = "OUTPUT_LIMIT" if error.code == "OUTPUT_LIMIT" else "INVALID_RESPONSE"
            raise AdapterError(code, excerpt(str(error))) from None
        if not observation["accepted"]:
            violations = " and ".join(observation["violations"])
            raise AdapterError("ADAPTER_ERROR", f"the transcript shows {violations}")
        return observation["response"]

    def cancel(self) -> None:
        self._processes.cancel()
