"""Strict readers of what Claude Code and Codex print. Their results are declarations."""

from collections.abc import Callable

from .claude_code import parse_claude_code
from .codex import parse_codex
from .observation import MAX_TRANSCRIPT_BYTES, NativeObservation, TranscriptError

PARSERS: dict[str, Callable[[bytes], NativeObservation]] = {
    "claude-code": parse_claude_code,
    "codex": parse_codex,
}

__all__ = ["MAX_TRANSCRIPT_BYTES", "PARSERS", "TranscriptError", "parse_claude_code", "parse_codex"]
