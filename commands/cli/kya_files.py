"""KYA's file modes, which read no ledger and print JSON: assess, currency, verify, conformance."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from ...ledger.bundles import BUNDLE
from ...ledger.canonical import Json, parse_container
from ...ledger.errors import RefusedError
from ...ledger.files import open_text, read_json
from ...ledger.records.kya import MANIFEST_SHAPE, PROFILE_SHAPE
from ...ledger.times import system_clock
from ...projections.kya.assessment import ASSESSMENT, assess, check_report
from ...projections.kya.currency import currency
from ...projections.kya.screening import Terms
from ...projections.kya.verification import Invalid
from ...projections.kya.verification import verify as verify_record
from ..answers.reports import write_assessment
from ..arguments import as_document, as_policy
from ..questions import read_assessment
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


def kya_policy(path: Path) -> Json:
    policy = as_policy(path)
    if policy.document is not policy.kya:
        raise RefusedError(
            f"{path} makes demands of a ledger, which files cannot meet; "
            "use --subject, or give a plain kya.policy/v1"
        )
    return policy.kya


def assess_files(
    invocation: Invocation,
    out: Path | None,
    manifest: Path,
    profile: Path,
    policy: Path,
    evidence: Path,
    evaluator: str,
) -> None:
    terms = Terms(
        as_document(manifest, MANIFEST_SHAPE, "manifest"),
        as_document(profile, PROFILE_SHAPE, "profile"),
        kya_policy(policy),
        evaluator,
        invocation.now or system_clock(),
    )
    report = assess(terms, read_json(evidence))
    if out:
        write_assessment(out, report)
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
    result = currency(
        read_assessment(assessment),
        as_document(manifest, MANIFEST_SHAPE, "manifest"),
        kya_policy(policy),
        read_json(incidents) if incidents else [],
        invocation.now or system_clock(),
    )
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
    if file.is_dir() or _is_bundle(file):
        audit = command_line("audit", "--ledger", file, "--head", "HEAD")
        raise RefusedError(f"this checks a receipt or a report. For a ledger, run: {audit}")
    document = read_json(file)
    if isinstance(document, dict) and document.get("schema") == ASSESSMENT:
        check_report(document)
        warning = "Anyone can reseal a false report; recompute it from records before relying on it"
        found = {"integrity": True, "reportDigest": document["reportDigest"]}
        print_json({**found, "authenticated": False, "warning": warning})
    elif isinstance(document, list):
        if not document:
            raise RefusedError(f"{file} holds no receipts, so there is nothing to verify")
        signatures = [_signed(entry, f"{file}, record {n}") for n, entry in enumerate(document, 1)]
        warning = "A signature shows who held a key; only a policy says whether to trust it"
        print_json({"signatures": signatures, "trustEvaluated": False, "warning": warning})
    else:
        print_json({**_signed(document, str(file)), "trustEvaluated": False})


@click.command()
def conformance() -> None:
    """Answer one KYA conformance request, stdin to stdout.

    \b
    kya conformance < request.json
    """
    from ...projections.kya.conformance import answer

    progress.end()
    request = sys.stdin.buffer.read(_MAX_REQUEST_BYTES + 1)
    if len(request) > _MAX_REQUEST_BYTES:
        raise RefusedError(f"the request is larger than {_MAX_REQUEST_BYTES:,} bytes")
    print_json(answer(parse_container(request.decode("utf-8-sig", "surrogateescape"))))


def _is_bundle(path: Path) -> bool:
    with open_text(path) as file:
        return BUNDLE in file.readline(1 << 20)


def _signed(envelope: Any, where: str) -> Json:
    signed = verify_record(envelope, "evidence")
    if isinstance(signed, Invalid):
        raise RefusedError(f"{where}: {signed.text}")
    return {"payload": signed.payload, "keyId": signed.key_id, "envelopeDigest": signed.digest}
