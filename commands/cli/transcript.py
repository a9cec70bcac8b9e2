"""`kya transcript`: read a saved transcript of Claude Code or Codex."""

from pathlib import Path

import click

from ...projections.campaigns.transcripts import PARSERS
from ...projections.render.text.transcripts import transcript_text
from ..operations.transcripts import read_transcript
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
    observation = read_transcript(program, file)
    invocation.show(observation, transcript_text(observation), yes=observation["accepted"])
