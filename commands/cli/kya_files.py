"""KYA's file modes, which read no ledger and print JSON: assess, currency, verify, conformance."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from ...ledger.exchange.bundles import is_bundle
from ...ledger.format.canonical import parse_container
from ...ledger.format.errors import RefusedError
from ...ledger.records.filing import untyped
from ..operations.kya_files import assess_from_files, currency_from_files, verify_file
from ..support.report_files import write_assessment
from . import progress
from .invocation import Invocation, json_option
from .modes import require_flags
from .output import answer_no_unless, command_line, print_json
from .values import FILE

_MAX_REQUEST_BYTES = 16 << 20


def require_file_mode(
    invocation: Invocation,
    flags: Mapping[str, Any],
    needed: Sequence[str],
    optional: Sequence[str] = (),
) -> None:
    """File mode reads no ledger, so a flag that promises one must not be silently ignored."""
    given = {**flags, "ledger": invocation.ledger_flag}
    require_flags(given, "KYA's file mode, which reads no ledger,", needed, optional)


def assess_files(
    invocation: Invocation,
    out: Path | None,
    manifest: Path,
    profile: Path,
    policy: Path,
    evidence: Path,
    evaluator: str,
) -> None:
    report = assess_from_files(manifest, profile, policy, evidence, evaluator, invocation.now)
    if out:
        write_assessment(out, untyped(report))
    summary = out and {
        "out": str(out.resolve()),
        "decision": report["decision"],
        "score": report["score"],
    }
    print_json(summary or report)
    answer_no_unless(report["decision"] == "qualified")


def currency_files(
    invocation: Invocation, incidents: Path | None, assessment: Path, manifest: Path, policy: Path
) -> None:
    result = currency_from_files(assessment, manifest, policy, incidents, invocation.now)
    print_json(result)
    answer_no_unless(result["current"])


@click.command()
@click.argument("file", type=FILE)
@json_option
def verify(file: Path) -> None:
    """Check a receipt's signature, or a report's checksum.

    Neither says that it should be trusted. To check a ledger, use `kya audit`.

    \b
    kya verify evidence.json
    """
    if file.is_dir() or is_bundle(file):
        audit = command_line("audit", "--ledger", file, "--head", "HEAD")
        raise RefusedError(f"this checks a receipt or a report. For a ledger, run: {audit}")
    print_json(verify_file(file))


@click.command()
def conformance() -> None:
    """Answer one KYA conformance request, stdin to stdout.

    \b
    kya conformance < request.json
    """
    from ...projections.answers.conformance import answer
    from ..operations.credentials.conformance import INPUTS, verify_kyas_credential

    progress.end()
    request = sys.stdin.buffer.read(_MAX_REQUEST_BYTES + 1)
    if len(request) > _MAX_REQUEST_BYTES:
        raise RefusedError(f"the request is larger than {_MAX_REQUEST_BYTES:,} bytes")
    others = {"verify-credential": (INPUTS, verify_kyas_credential)}
    print_json(answer(parse_container(request.decode("utf-8-sig", "surrogateescape")), others))
