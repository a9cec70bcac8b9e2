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
    "Assessors": {
        "run": "run_command:run_",
        "import": "importing:import_",
        "diff": "changes:diff",
        "campaign": "campaign:campaign",
        "incident": "incident:incident",
        "export": "export_and_pin:export_",
        "append": "records:append",
        "correct": "amendments:correct",
        "score": "score:score",
        "holdout": "holdout:holdout",
        "inspect": "inventory:inspect",
        "probe": "inventory:probe",
        "transcript": "transcript:transcript",
        "disclosure": "disclosure:disclosure",
    },
    "Auditors": {
        "replay": "auditing:replay_",
        "audit": "auditing:audit",
        "head": "browsing:head",
        "log": "browsing:log",
        "history": "changes:history",
        "show": "browsing:show",
        "verify": "kya_files:verify",
        "verifier": "verifier:verifier",
        "dossier-verify": "dossier:dossier_verify",
        "scan": "scan:scan",
    },
    "Relying parties": {
        "pin": "export_and_pin:pin",
        "currency": "verdicts:currency",
        "check": "verdicts:check",
        "dossier": "dossier:dossier",
        "assess": "verdicts:assess",
        "policy": "policy:policy",
        "policy-init": "templates:policy_init",
        "schema": "templates:schema",
        "ui": "ui:ui",
        "vc": "credentials:vc",
        "attestation": "credentials:attestation",
    },
    "Runtime": {
        "claim": "claim:claim",
        "record": "record:record",
        "hook": "hook:hook",
        "catalog": "catalog:catalog",
        "detect": "detection:detect",
        "ask": "detection:ask",
        "review": "detection:review",
        "writeback": "writeback:writeback_",
        "doctor": "doctor:doctor",
    },
    "Operators": {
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
    "What if": {
        "universe": "universe:universe",
        "fork": "universe:fork",
        "compare": "universe:compare",
    },
    "Self-tests": {
        "bench": "controls:bench",
        "bench-verify": "controls:bench_verify",
        "benchmark": "controls:benchmark",
        "diagnose": "dossier:diagnose",
        "eval": "trials:eval_",
        "example": "trials:example",
        "conformance": "kya_files:conformance",
    },
}

# The main commands' own first lines, repeated so that the help need not import them.
_SUMMARIES = {
    "demo": "Tell the whole story on a synthetic agent.",
    "init": "Start a ledger, with its keys and KYA's starter files.",
    "run": "Run your evals or tests, planned in advance.",
    "import": "Record an eval log, or a trace of tool calls.",
    "diff": "Compare two builds, item by item.",
    "campaign": "Plan attempts in advance, and account for each one.",
    "incident": "Report, resolve or appeal an incident.",
    "export": "Write the ledger as one file, or its results as tables.",
    "replay": "Audit up to a head, and recompute its campaigns.",
    "audit": "Check every signature, link, stream and seal.",
    "pin": "Remember this history, to notice a cut or a fork later.",
    "check": "Gate CI on a subject's currency, strictly.",
    "dossier": "Write a report on one agent, as JSON, Markdown and HTML.",
}

_EPILOG = (
    "`kya COMMAND --help` has an example. `kya --version` prints the version.\n"
    "Exit codes: 0 yes or done, 1 refused, 2 no, 3 the ledger failed verification."
)


@click.group(
    "kya",
    cls=RootGroup,
    sections=_COMMANDS,
    summaries=_SUMMARIES,
    epilog=_EPILOG,
)
@click.version_option(package_name="kya-ledger")
@ledger_option
def kya() -> None:
    """A signed, append-only ledger of evidence about AI agents."""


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
