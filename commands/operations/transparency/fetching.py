"""Turn published files back into a bundle."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import cast

from ....ledger.exchange.bundles.write import is_bundle, write_whole
from ....ledger.exchange.published import open_published
from ....ledger.format.progress import Progress, no_progress
from ....ledger.log.sources import FullSource
from ....ledger.machine.addresses import Address, Location
from ....ledger.machine.files import os_errors, writing
from ....ledger.proofs.notes import NoteKey
from ....projections.evidence.results import Result, place
from ...support.arguments import File


def fetch_published(
    site: Location, out: File, keys: Sequence[NoteKey] = (), progress: Progress = no_progress
) -> Result:
    """Nothing is written unless every event and seal passes the audit."""
    with os_errors(f"write {out}"):
        replace = is_bundle(Path(out))
    with ExitStack() as resources:
        bundle = open_published(Address.of(site), resources, progress, keys)
        events = cast(FullSource, bundle.source).events(0, bundle.view.seal.seq + 1)
        with writing(Path(out), replace=replace) as file:
            count = write_whole(file, bundle.view, events, [])
    checked = {"events": count, "keyChecked": bool(keys)}
    return Result({**place(bundle.view.unpinned()), "out": str(out), **checked})
