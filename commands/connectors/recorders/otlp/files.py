"""Tool calls in a file of OTLP traces: those that ran, and those that a model only asked for."""

from collections.abc import Sequence
from pathlib import Path

from .....ledger.format.errors import RefusedError
from ..trace import Trace
from .calls import SeenCall
from .pairing import unanswered, without_inner_spans
from .sightings import CUT_OUTPUT, Sightings, arguments_of
from .spans import spans_in


def read(path: Path, trace: Trace, service: str | None) -> list[str]:
    """Put the calls in `trace`, and return notes for the user."""
    seen = Sightings()
    for span in spans_in(path):
        seen.add(span)
    ran, asked = without_inner_spans(seen.ran, seen.parents, service), seen.requests()
    notes = _notes([*ran, *asked], service)
    ran, asked = ([c for c in calls if service in (None, c.service)] for calls in (ran, asked))
    for call in [*ran, *unanswered(asked, ran)]:
        number = trace.call(call.tool, arguments_of(call), call.at)
        if call.outcome:
            trace.end(number, call.outcome)
    if any(service in (None, name) for name in seen.services_with_cut_output):
        trace.fault(CUT_OUTPUT)
    return notes


def _notes(calls: Sequence[SeenCall], chosen: str | None) -> list[str]:
    services: dict[str, set[str]] = {}
    for call in calls:
        services.setdefault(call.service, set()).add(call.version)
    if services and (chosen not in services if chosen else len(services) > 1):
        raise RefusedError(f"choose a service with --service: {', '.join(sorted(services)[:20])}")
    notes = []
    for name in [chosen] if chosen and services else services:
        versions = ", ".join(sorted(services[name]))
        if len(services[name]) > 1:
            raise RefusedError(f"it mixes versions of {name} ({versions}); export each on its own")
        notes.append(f"It is from the service {name}, version {versions}.")
    return notes
