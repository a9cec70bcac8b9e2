"""The process that a plugin starts when no `kya run` is around it. Its input is their socket."""

import os
import socket
import sys
from functools import cache

import click

from ..connectors.harnesses.child_process import signals_noted
from ..connectors.harnesses.switchboard import Switchboard
from ..operations.runs.keeper import HarnessKeeper, Kept
from ..operations.runs.planned_runs import RunWriter
from .invocation import Invocation


@click.command()
def keep() -> None:
    invocation = Invocation()

    @cache
    def writer() -> RunWriter:
        return RunWriter(
            ledger=invocation.ledger(),
            key=invocation.key(),
            agent=os.environ["KYA_AGENT"],
            version=os.environ.get("KYA_AGENT_VERSION") or None,
            task=os.environ.get("KYA_TASK") or None,
        )

    board = Switchboard(lambda: HarnessKeeper(writer, Kept(), host_prints=True))
    board.connect(socket.socket(fileno=os.dup(sys.stdin.fileno())))
    with signals_noted():  # it ends when its host does, and not before
        while board.has_callers:
            board.serve(None)


if __name__ == "__main__":
    keep()
