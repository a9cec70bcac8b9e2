"""The keys that a draft trusts for a build that was only recorded, and never evaluated."""

from ....ledger.log.events import Event
from ....ledger.proofs.streams import subject_stream
from ....ledger.records.runtime import CLAIM, TRACES, SourceClass
from ...evidence.policy_file.values import as_ssh_key
from ...runtime.gate import lower_class
from ...verdict.case import Case
from .forms import DraftedObserver

# That an observer is independent of the agent's maker is for the reader to say.
_HIGHEST_DRAFTED: SourceClass = "boundary_observed"


def observers_of(case: Case) -> list[DraftedObserver]:
    """Return the granted keys that claimed or recorded the build, each with its last class."""
    names, streams = case.view.authority.granted, map(subject_stream, case.build)
    events: list[Event] = [e for name in streams for e in case.view.events(name, CLAIM, *TRACES)]
    found: dict[str, DraftedObserver] = {}
    for event in sorted(events, key=lambda event: event.seq):
        if event.key_id not in names or case.view.authority.is_compromised(event):
            continue
        entry = found.setdefault(
            event.key_id,
            {
                "id": event.key_id,
                "name": names[event.key_id],
                "key": as_ssh_key(event.signer),
                "observer": None,
                "claims": False,
            },
        )
        if event.type == CLAIM:
            entry["claims"] = True
        else:
            entry["observer"] = lower_class(event.payload["observer"]["class"], _HIGHEST_DRAFTED)
    return sorted(found.values(), key=lambda entry: (entry["name"], entry["id"]))
