"""`kya incident`."""

from pathlib import Path

import click

from ...ledger.records.kya import SEVERITIES
from ...projections.kya.incidents import BLOCKING
from ...projections.render.text.layout import table
from ..operations.incidents import Filed, appeal_incident, report_incident, resolve_incident
from .flags import option
from .groups import Group
from .incident_advice import advising_reporter, reporting_key
from .invocation import Invocation, ledger_option, writes
from .options import details_from, details_options, subject_option


@click.group(cls=Group)
@ledger_option
def incident() -> None:
    """Report, resolve or appeal an incident."""


@incident.command()
@subject_option
@option(
    "--severity",
    type=click.Choice(SEVERITIES, case_sensitive=False),
    required=True,
    help="How bad it is.",
)
@option("--id", "incident_id", help="Default: a new one.")
@details_options
@writes
def report(
    invocation: Invocation,
    subject: str,
    severity: str,
    incident_id: str | None,
    details: str | None,
    details_file: Path | None,
) -> None:
    """File a report, which blocks if it is high or critical.

    \b
    kya incident report --subject support-bot --severity high --id INC-7 --details "Refunded twice"
    """
    text = details_from(details, details_file)
    with advising_reporter(invocation, subject):
        ledger, key = invocation.ledger(), reporting_key(invocation)
        filed = report_incident(ledger, subject, severity, text, incident_id=incident_id, key=key)
    effect = "blocks for all who trust this key" if severity in BLOCKING else "does not block"
    _show(invocation, filed, f"Reported the {severity} incident {filed.id}. It {effect}.")


@incident.command()
@click.argument("incident_id", metavar="ID")
@subject_option
@details_options
@writes
def resolve(
    invocation: Invocation,
    incident_id: str,
    subject: str,
    details: str | None,
    details_file: Path | None,
) -> None:
    """Close an incident, with an independent key.

    \b
    kya incident resolve INC-7 --subject support-bot --key reviewer --details "Fixed and retested"
    """
    text = details_from(details, details_file)
    filed = resolve_incident(invocation.ledger(), subject, incident_id, text, key=invocation.key())
    said = f"Resolved {incident_id}, for all whose policy trusts this key as independent."
    _show(invocation, filed, said)


@incident.command()
@click.argument("incident_id", metavar="ID")
@subject_option
@details_options
@writes
def appeal(
    invocation: Invocation,
    incident_id: str,
    subject: str,
    details: str | None,
    details_file: Path | None,
) -> None:
    """Object to an incident, without closing it.

    \b
    kya incident appeal INC-7 --subject support-bot --details "That was another build"
    """
    text = details_from(details, details_file)
    filed = appeal_incident(invocation.ledger(), subject, incident_id, text, key=invocation.key())
    _show(invocation, filed, f"Appealed {incident_id}. That neither closes nor reopens it.")


def _show(invocation: Invocation, filed: Filed, said: str) -> None:
    rows = [(name, filed.json[name]) for name in ("subject", "record", "head")]
    invocation.show(filed.json, [said, *table(rows)])
