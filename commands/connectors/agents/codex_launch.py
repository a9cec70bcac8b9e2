"""What it takes to start Codex with no tools and none of the user's instructions.

Codex has no switch for either. A model's tools come from its entry in Codex's list of models, and
`AGENTS.md` is always read from CODEX_HOME. So each check gets its own home, with its own list.
"""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from ....ledger.format.canonical import Json

_FEATURES = (
    *("shell_tool", "view_image", "image_generation", "sleep_tool", "tool_suggest"),
    *("multi_agent", "goals", "apps", "plugins", "hooks"),
)
_SETTINGS = (
    "model_catalog_json=../codex-home/models.json",
    "web_search=disabled",
    "tools.experimental_request_user_input.enabled=false",
    "tools.update_plan.enabled=false",
    "skills.include_instructions=false",
    "project_doc_max_bytes=0",
    "analytics.enabled=false",
    *(f"features.{name}=false" for name in _FEATURES),
)
ARGUMENTS = (
    "exec",
    "--json",
    *("--sandbox", "read-only"),
    "--ignore-user-config",
    "--ephemeral",
    "--skip-git-repo-check",
    *(word for setting in _SETTINGS for word in ("-c", setting)),
)
LIST_MODELS = ("debug", "models", "--bundled")

_NO_TOOLS: Json = {
    "shell_type": "disabled",
    "apply_patch_tool_type": None,
    "tool_mode": None,
    "multi_agent_version": None,
    "supports_search_tool": False,
    "experimental_supported_tools": [],
}


def without_tools(listing: bytes) -> str | None:
    """Rewrite what LIST_MODELS printed, or return None if that is no list of models."""
    with suppress(ValueError, RecursionError):
        match json.loads(listing):
            case {"models": list() as models} if all(isinstance(each, dict) for each in models):
                return json.dumps({"models": [each | _NO_TOOLS for each in models]})
    return None


def make_home(folder: Path, models: str, *, logged_in: bool) -> Path:
    """The login is linked and not copied, so that a token which Codex renews is not lost."""
    home = folder / "codex-home"
    home.mkdir()
    (home / "models.json").write_text(models)
    own = Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser().absolute()
    if logged_in and (own / "auth.json").exists():
        for name in ("auth.json", "auth.lock"):
            (home / name).symlink_to(own / name)
    return home


@contextmanager
def rehearsal() -> Iterator[tuple[list[str], list[Any]]]:
    """Yield arguments that send Codex to a listener on loopback, and the requests that it gets."""
    requests: list[Any] = []

    class RequestCatcher(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            with suppress(ValueError):
                size = int(self.headers.get("Content-Length", ""))
                requests.append(json.loads(self.rfile.read(size)))
            self.send_error(400)

        def log_message(self, *_: Any) -> None:
            """The terminal is the operator's."""

    with ThreadingHTTPServer(("127.0.0.1", 0), RequestCatcher) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        provider = f'{{name="kya",base_url="http://127.0.0.1:{server.server_port}/v1"}}'
        try:
            yield ["-c", "model_provider=kya", "-c", f"model_providers.kya={provider}"], requests
        finally:
            server.shutdown()


def tools_in(value: Any) -> Iterator[str]:
    """Tools are listed at the top of a request for some models, and in its input for others."""
    if isinstance(value, dict):
        for tool in value.get("tools") or ():
            if "tools" not in tool:  # else it is a namespace
                yield str(tool.get("name") or tool.get("type"))
        value = list(value.values())
    if isinstance(value, list):
        for part in value:
            yield from tools_in(part)
