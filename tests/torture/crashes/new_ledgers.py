"""Fail each call that starting a ledger makes to the disk: there is then a sound one, or none."""

import json
import random
import shutil
import sys
from collections import Counter
from pathlib import Path

from kya.ledger import Ledger, StorageError
from tests.torture.crashes.disk import ERRORS, KILL, Disk, Fault
from tests.torture.crashes.processes import Child
from tests.torture.scale import FULL, SEED


def create(pipe, folder, fault):
    disk = Disk(folder, None)
    disk.arm(fault)
    try:
        Ledger.create(folder).close()
        pipe.send(("acknowledged", disk.calls))
    except StorageError:
        pipe.send(("failed", disk.calls))


def main(scratch):
    folder, counts = Path(scratch, "ledger").resolve(), Counter()
    Ledger.create(Path(scratch, "first")).close()  # the children then find every module loaded
    ((_, calls),) = Child(create, folder, None).last_words()
    faults = [Fault(kind, at) for at in range(len(calls)) for kind in (*ERRORS, KILL)]
    last_write = max(at for at, (call, _) in enumerate(calls) if call == "write")
    few = [Fault("one I/O error", last_write), *random.Random(SEED).sample(faults, 4)]
    for fault in faults if FULL else few:
        shutil.rmtree(folder)
        ((outcome, _),) = Child(create, folder, fault).last_words() or [("killed", None)]
        exists = (folder / "ledger.db").exists()
        try:
            assert exists or outcome != "acknowledged"
            with Ledger(folder) if exists else Ledger.create(folder) as ledger:
                ledger.append([])
                assert ledger.audit().findings.events == 3
        except Exception as error:
            error.add_note(f"{outcome} under {fault} at {calls[fault.at]}")
            raise
        counts[f"{outcome}, {'there' if exists else 'absent'}"] += 1
    print(json.dumps({"calls": len(calls), **counts}))


if __name__ == "__main__":
    main(*sys.argv[1:])
