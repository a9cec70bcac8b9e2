"""Copy a ledger, once or for as long as it grows."""

import os
import time
from collections.abc import Callable, Iterator
from datetime import timedelta
from pathlib import Path

from ...ledger.format.errors import StorageError
from ...ledger.ledger import Ledger
from ...ledger.machine.addresses import DEFAULT_FOLDER, Address
from ...projections.evidence.results import Result, place


def mirror_ledger(source: Ledger, to: Address, pin: Path | None) -> Result:
    copied = source.mirror(to.full, pin=pin, home=os.environ.get("KYA_HOME") or DEFAULT_FOLDER)
    counts = {"events": copied.events, "originals": copied.originals}
    return Result({**place(copied.view), "to": to.shown, **counts})


def follow_ledger(
    source: Ledger,
    to: Address,
    pin: Path | None,
    every: timedelta,
    on_outage: Callable[[StorageError], None],
) -> Iterator[Result]:
    """Yield each copy that brought something. An outage is waited out, and a fork never is."""
    while True:
        time.sleep(every.total_seconds())
        try:
            copied = mirror_ledger(source, to, pin)
        except StorageError as error:
            on_outage(error)
            continue
        if copied.json["events"] or copied.json["originals"]:
            yield copied
