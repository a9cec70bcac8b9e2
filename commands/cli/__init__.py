"""The `kya` command. Each subcommand's module is imported only when it is used."""

import gc
import io
import os
import sys
from collections.abc import Sequence

# Imports and a long history make many objects and few cycles, which the default sweeps too often.
gc.set_threshold(50_000, 20, 100)

import click

from ...ledger.format.errors import (
    KyaError,
    OutcomeUnknownError,
    StorageError,
    UpgradeNeededError,
    VerificationError,
)
from . import progress
from .groups import RootGroup
from .invocation import Invocation, ledger_option
from .output import INTERRUPTED, NOT_VERIFIED, REFUSED, print_json, warn
from .usage_errors import path_advice

_COMMANDS = {
    "Start": {"demo": "start:demo", "init": "start:init"},
    "Record results": {
        "run": "run_command:run_",
        "import": "importing:import_",
        "incident": "incident:incident",
        "correct": "amendments:correct",
        "append": "records:append",
    },
    "Decide": {
        "policy": "policy:policy",
        "pin": "export_and_pin:pin",
        "check": "verdicts:check",
        "currency": "verdicts:currency",
        "diff": "changes:diff",
        "history": "changes:history",
        "ui": "ui:ui",
        "schema": "templates:schema",
    },
    "Show others": {
        "export": "export_and_pin:export_",
        "head": "browsing:head",
        "dossier": "dossier:dossier",
        "vc": "credentials:vc",
        "attestation": "credentials:attestation",
        "scan": "scan:scan",
    },
    "Audit": {
        "replay": "auditing:replay_",
        "audit": "auditing:audit",
        "log": "browsing:log",
        "show": "browsing:show",
        "verifier": "verifier:verifier",
        "dossier-verify": "dossier:dossier_verify",
    },
    "Put scenarios to an agent": {
        "campaign": "campaign:campaign",
        "holdout": "holdout:holdout",
        "score": "score:score",
        "inspect": "inventory:inspect",
        "probe": "inventory:probe",
        "transcript": "transcript:transcript",
    },
    "Watch an agent in use": {
        "claim": "claim:claim",
        "record": "record:record",
        "hook": "hook:hook",
        "catalog": "catalog:catalog",
        "detect": "detection:detect",
        "ask": "detection:ask",
        "review": "detection:review",
        "writeback": "writeback:writeback_",
        "doctor": "doctor:doctor",
        "example": "trials:example",
    },
    "Run a ledger": {
        "key": "key:key",
        "seal": "records:seal",
        "erase": "amendments:erase",
        "accept-loss": "records:accept_loss",
        "serve": "serve:serve",
        "mirror": "mirror:mirror",
        "publish": "publish:publish",
        "checkpoint": "checkpoint:checkpoint",
        "witness": "witness:witness",
    },
    "Ask what if": {
        "universe": "universe:universe",
        "fork": "universe:fork",
        "compare": "universe:compare",
    },
    "Work with KYA Evidence's formats": {
        "assess": "verdicts:assess",
        "policy-init": "templates:policy_init",
        "disclosure": "disclosure:disclosure",
        "verify": "kya_files:verify",
        "conformance": "kya_files:conformance",
    },
    "Test kya itself, and not your agent": {
        "eval": "trials:eval_",
        "bench": "controls:bench",
        "bench-verify": "controls:bench_verify",
        "benchmark": "controls:benchmark",
        "diagnose": "dossier:diagnose",
    },
}

# The daily commands' own first lines, repeated so that `kya --help` need not import them.
_DAILY = {
    "Gate a build": {
        "init": "Start a ledger, with its keys.",
        "import": "Record the logs of your evals and tests.",
        "run": "Run your evals or tests, planned in advance.",
        "policy": "Draft or edit your bar, and whom you trust.",
        "pin": "Remember this history, to notice a cut or a fork later.",
        "check": "Gate a build: exit 0 only if it meets your policy now.",
    },
    "See what went wrong": {
        "diff": "Compare two builds, item by item.",
        "history": "List an agent's builds, runs and incidents over time.",
        "ui": "Browse a ledger in a read-only dashboard.",
        "incident": "Report, resolve or appeal an incident.",
    },
    "Let others check it": {
        "export": "Write the ledger as one file, or its results as tables.",
        "dossier": "Write a report on one agent, as JSON, Markdown and HTML.",
        "replay": "Audit up to a head, and judge every run again.",
    },
}

_EPILOG = (
    "New here? `kya demo` shows the gate at work on a made-up agent.\n"
    "`kya help` lists every command, and `kya help COMMAND` explains one.\n"
    "`eval`, `bench`, `benchmark` and `diagnose` test kya itself, not your agent.\n"
    "Exit codes: 0 yes or done, 1 refused, 2 no, 3 the ledger failed verification."
)


@click.group(
    "kya",
    cls=RootGroup,
    sections=_COMMANDS,
    daily=_DAILY,
    epilog=_EPILOG,
)
@click.version_option(package_name="kya-ledger")
@ledger_option
def kya() -> None:
    """Gate AI agents on a signed, append-only ledger of their evals and tests."""


def run(arguments: Sequence[str]) -> int:
    """Run one command line and return its exit code. No traceback reaches the user."""
    invocation = Invocation()
    asked = list(arguments) or ["--help"]
    try:
        with progress.shown():
            return kya.main(asked, "kya", standalone_mode=False, obj=invocation) or 0
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "kya"
        if isinstance(error, click.exceptions.NoArgsIsHelpError):
            error.show()
            return REFUSED
        return _fail(invocation, "usage", f"{error.format_message()} See `{command} --help`.")
    except click.Abort:
        warn("kya: interrupted")
        return INTERRUPTED
    except VerificationError as error:
        _fail(invocation, "verification", f"verification failed: {error}", error.seq)
        return NOT_VERIFIED
    except StorageError as error:
        kind = "unknown" if isinstance(error, OutcomeUnknownError) else "storage"
        return _fail(invocation, kind, f"{error}{path_advice(error)}")
    except MemoryError:
        return _fail(
            invocation, "refused", "out of memory: the input is too large for this machine"
        )
    except (KyaError, click.ClickException) as error:
        kind = "upgrade" if isinstance(error, UpgradeNeededError) else "refused"
        code = _fail(invocation, kind, f"{error}{path_advice(error)}")
        for way_on in getattr(error, "__notes__", ()):
            warn(way_on)
        return code
    except OSError as error:
        message = f"{error.filename or 'I/O'}: {error.strerror or error}{path_advice(error)}"
        return _fail(invocation, "refused", message)
    except Exception as error:
        if os.environ.get("KYA_DEBUG"):
            raise
        message = f"internal error, please report it: {error!r:.300}; KYA_DEBUG=1 shows where"
        return _fail(invocation, "internal", message)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        # On Windows, a pipe takes only the characters of the system's code page.
        sys.stdout.reconfigure(errors="backslashreplace")
    code = run(sys.argv[1:])
    gc.freeze()  # all is closed, and the sweep at exit would add a tenth to a verdict's time
    sys.exit(code)


def _fail(invocation: Invocation, kind: str, message: str, seq: int | None = None) -> int:
    warn(f"kya: {message}")
    if invocation.as_json:
        print_json({"error": {"kind": kind, "message": message, "seq": seq}})
    return REFUSED
