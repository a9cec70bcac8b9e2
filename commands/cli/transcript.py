"""`kya transcript`: read a saved transcript of Claude Code or Codex."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click

from ...ledger.canonical import Json, canon
from ...ledger.errors import RefusedError
from ...ledger.files import read_text
from ...projections.transcripts import MAX_TRANSCRIPT_BYTES, PARSERS, TranscriptError
from .invocation import Invocation, json_option, pass_invocation
from .values import FILE


@click.command()
@click.argument("program", type=click.Choice(list(PARSERS)))
@click.argument("file", type=FILE)
@json_option
@pass_invocation
def transcript(invocation: Invocation, program: str, file: Path) -> None:
    """Read a saved Claude Code or Codex transcript.

    FILE holds the output of `claude --print --output-format json` or of `codex exec --json`.
    The result is a declaration, which never scores. Exits 2 if the run failed or used a tool.

    \b
    kya transcript codex run.jsonl
    """
    try:
        observation = PARSERS[program](read_text(file, MAX_TRANSCRIPT_BYTES).encode())
    except TranscriptError as error:
        raise RefusedError(f"{file}, read as a {program} transcript: {error}") from None
    invocation.show(observation, _lines(observation), yes=observation["accepted"])


def _lines(observation: Json) -> Iterator[str]:
    if observation["accepted"]:
        yield "Accepted as a declaration, which never scores."
        for part in ("actions", "final"):
            yield f"  {part}: {canon(observation['response'][part]).decode()}"
        return
    yield "Not accepted."
    if observation["runtimeStatus"] == "failed":
        yield "  The run failed."
    if kinds := Counter(attempt["kind"] for attempt in observation["toolAttempts"]):
        yield "  Tool events: " + ", ".join(f"{count} {kind}" for kind, count in kinds.items())
