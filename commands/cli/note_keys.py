"""Verifier keys on the command line: the text itself, or a file that holds it."""

import os
from pathlib import Path

import click

from ...ledger.format.errors import RefusedError
from ...ledger.machine.files import read_text
from ...ledger.proofs.notes import COSIGNER, LOG, NoteKey
from .flags import option


class _VerifierKey(click.ParamType[NoteKey]):
    name = "key"

    def __init__(self, signature_type: bytes) -> None:
        self._type = signature_type

    def convert(
        self, value: str, param: click.Parameter | None, ctx: click.Context | None
    ) -> NoteKey:
        is_file = os.path.isfile(value)  # noqa: PTH113 - Path raises on a name that is too long
        try:
            return NoteKey.parse((read_text(Path(value)) if is_file else value).strip(), self._type)
        except RefusedError as error:
            self.fail(f"{value}: {error}." if is_file else f"no such file; {error}.", param, ctx)


LOG_KEY = _VerifierKey(LOG)
WITNESS_KEY = _VerifierKey(COSIGNER)

log_keys_option = option(
    "--log-key",
    "log_keys",
    type=LOG_KEY,
    multiple=True,
    help="The output of `kya checkpoint key`, or its file. After a handover, give both.",
)
