"""Claude Code and Codex, started with their tools off and asked what they would do.

Nothing observes them acting, so their answers are declarations and never score.
"""

import json
import os
import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ....ledger.format.canonical import Json
from ....ledger.format.errors import RefusedError
from ....projections.campaigns.transcripts import PARSERS, TranscriptError, claude_code, codex
from . import codex_launch
from .details import excerpt
from .limits import Limits
from .processes import ExitStatusError, Processes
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
    "codex": Vendor("codex", codex.PROVIDER, "CODEX_HOME", codex_launch.ARGUMENTS),
}
_CLAUDE_CODE_SETTINGS = {
    # Even with no tools, `@path` in a scenario would send that file to the model.
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    # After an API error, another model than the one under test would answer.
    "CLAUDE_CODE_NO_MODEL_FALLBACK": "1",
}
_OWN_LIMITS = Limits(seconds=60, output_bytes=32 << 20)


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


class VendorAdapter(ABC):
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
        self._settings = login | search_path(program)
        self._secrets = list((variables or {}).values())
        self._processes = Processes(limits, self._settings, variables)

    @abstractmethod
    def check(self) -> None:
        """Refuse a program that would give the model tools. This may start it."""

    def respond(self, request: Json) -> Any:
        vocabulary = json.dumps(request["context"]["vocabulary"])
        text = f"{_INSTRUCTIONS}\nvocabulary: {vocabulary}\n{task_of(request)}\n"
        prompt = text.encode(errors="backslashreplace")  # KYA's JSON may hold lone surrogates
        try:
            transcript = self._launch(prompt)
        except ExitStatusError as error:
            cause = excerpt(_stated_error(error.stdout), self._secrets)
            raise AdapterError(error.code, cause or error.detail) from None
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

    @abstractmethod
    def _launch(self, prompt: bytes) -> bytes:
        """Return the transcript of one run."""


class ClaudeCodeAdapter(VendorAdapter):
    def check(self) -> None:
        """Its flags allow no tools, whichever a release adds."""

    def _launch(self, prompt: bytes) -> bytes:
        with _empty_folder() as folder:
            return self._processes.run(self.command, prompt, folder, _CLAUDE_CODE_SETTINGS)


class CodexAdapter(VendorAdapter):
    def check(self) -> None:
        """Each release of Codex adds tools, so see what this one sends before it costs anything."""
        with codex_launch.rehearsal() as (arguments, requests):
            cause = "it sent no request"
            try:
                processes = Processes(_OWN_LIMITS, self._settings)
                self._run_in_own_home(processes, arguments, b"Say ready.", logged_in=False)
            except AdapterError as error:  # as it must, since the listener gives no answer
                cause = error.detail
        if not requests:
            raise RefusedError(f"cannot tell whether this Codex has its tools off: {cause}")
        if tools := ", ".join(sorted(set(codex_launch.tools_in(requests)))):
            raise RefusedError(
                f"this Codex would offer the model tools that kya cannot turn off: "
                f"{excerpt(tools)}. Try another --model, or Codex 0.177"
            )

    def _launch(self, prompt: bytes) -> bytes:
        return self._run_in_own_home(self._processes, [], prompt, logged_in=True)

    def _run_in_own_home(
        self, processes: Processes, arguments: Sequence[str], prompt: bytes, *, logged_in: bool
    ) -> bytes:
        with _empty_folder() as folder:
            home = codex_launch.make_home(Path(folder), self._models, logged_in=logged_in)
            (work := Path(folder, "work")).mkdir()
            command = [*self.command, *arguments]
            return processes.run(command, prompt, str(work), {"CODEX_HOME": str(home)})

    @cached_property
    def _models(self) -> str:
        with _empty_folder() as folder:
            command = [self.command[0], *codex_launch.LIST_MODELS]
            processes = Processes(_OWN_LIMITS, self._settings)
            listing = processes.run(command, b"", folder, {"CODEX_HOME": folder})
        if (models := codex_launch.without_tools(listing)) is None:
            raise AdapterError("ADAPTER_ERROR", "`codex debug models` printed no list of models")
        return models


def vendor_adapter(
    name: str, limits: Limits, variables: Mapping[str, str] | None = None, model: str | None = None
) -> VendorAdapter:
    return (CodexAdapter if name == "codex" else ClaudeCodeAdapter)(name, limits, variables, model)


def _empty_folder() -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(prefix="kya-", ignore_cleanup_errors=True)


def _stated_error(transcript: bytes) -> str:
    """Both programs give the cause of a failure in their last event, and only noise on stderr."""
    with suppress(ValueError, RecursionError):
        match json.loads(transcript.strip().rpartition(b"\n")[2]):
            case [*_, {"result": str() as cause}] | {"error": {"message": str() as cause}}:
                return cause
    return ""
