"""Read a saved transcript of Claude Code or Codex."""

from pathlib import Path

from ...ledger.format.errors import RefusedError
from ...ledger.machine.files import read_text
from ...projections.campaigns.transcripts import MAX_TRANSCRIPT_BYTES, PARSERS, TranscriptError
from ...projections.campaigns.transcripts.observation import NativeObservation


def read_transcript(program: str, file: Path) -> NativeObservation:
    try:
        return PARSERS[program](read_text(file, MAX_TRANSCRIPT_BYTES).encode())
    except TranscriptError as error:
        raise RefusedError(f"{file}, read as a {program} transcript: {error}") from None
