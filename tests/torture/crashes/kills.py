"""SIGKILL writers at random points while eight of them append, and check the ledger each time.

It runs as a program of its own, since a test runner's process is no safe place to fork.
"""

import json
import random
import shutil
import sys
import time
from collections import Counter
from itertools import count
from pathlib import Path
from typing import NamedTuple

from kya.ledger import Ledger, RefusedError, digest
from kya.ledger.records.structure import RETIREMENT, SEAL
from tests.ledger.support import NOW, key_record, receipt, reopen
from tests.torture.crashes.processes import Child
from tests.torture.scale import SEED

WRITERS = 8
# Each kill is followed by a full audit, so ledgers are kept short.
_ROUNDS_PER_LEDGER = 5


class Offer(NamedTuple):
    """A spoiled one ends in a retired key's record, which is refused in mid-transaction."""

    name: str
    size: int
    spoiled: bool

    def records(self):
        good = [receipt(f"{self.name}-{n}", f"{self.name[-1]}{n}") for n in range(self.size)]
        return good + [receipt(self.name, signer="retired")] * self.spoiled


def write(pipe):
    """On each order, append once, or until killed. Say when the write lock is held."""

    def clock():
        pipe.send(("committing",))
        return NOW

    ledger = None
    while True:
        folder, name, doomed = pipe.recv()
        if ledger and ledger.path != folder:
            ledger.close()
            ledger = None
        ledger = ledger or Ledger(folder, clock=clock)
        chance = random.Random(name)
        for number in count() if doomed else [0]:
            offer = Offer(f"{name}.{number}", chance.randint(1, 3), chance.random() < 0.15)
            records = offer.records()
            pipe.send(("offered", offer, list(map(digest, records))))
            try:
                appended = ledger.append(records)
                pipe.send(("acknowledged", offer, appended.head, list(appended.seqs)))
            except RefusedError:
                pipe.send(("refused", offer))
            if chance.random() < 0.3:  # closing may checkpoint, and opening may recover
                ledger.close()
        pipe.send(("done",))


class Arena:
    def __init__(self, clean, folder, writers, chance, counts):
        self._folder, self._pin = folder / "ledger", folder / "pin"
        self._chance, self._counts = chance, counts
        self._places, self._heads, self._unanswered = {}, set(), {}
        with reopen(shutil.copytree(clean, self._folder)) as ledger:
            ledger.append([key_record(ledger, RETIREMENT, "retired", compromisedSince=None)])
            self._start = ledger.pin(self._pin).seal.seq + 1
        self.writers = writers

    def round(self, name):
        """Mostly one writer dies. When all do, the next has to recover the log."""
        chance = self._chance
        doomed = chance.sample(self.writers, WRITERS if chance.random() < 0.1 else 1)
        for number, writer in enumerate(chance.sample(self.writers, WRITERS)):
            writer.pipe.send((self._folder, f"{name}.{number}", writer in doomed))
        # Left to chance alone, seven kills in eight would hit a writer that waits for the lock.
        self._listen(doomed[0], "committing" if chance.random() < 0.75 else "offered")
        time.sleep(chance.random() ** 2 * 0.004)
        for writer in doomed:
            writer.kill()
        for writer in self.writers:
            if writer in doomed:
                for message in writer.last_words():
                    self._note(*message)
            else:
                self._listen(writer, "done")
        self._counts.update(rounds=1, kills=len(doomed))
        self._retry(self.check())
        self.writers[:] = [Child(write) if w in doomed else w for w in self.writers]

    def check(self):
        """The ledger holds what was acknowledged, in place, and besides only whole open offers."""
        with Ledger(self._folder) as ledger:
            events = list(ledger.history(ledger.audit(pin=self._pin).view))
        assert self._heads <= {event.digest for event in events}, "an acknowledged head is gone"
        records = [event for event in events if event.seq >= self._start and event.type != SEAL]
        stored = {event.record_digest: event.seq for event in records}
        assert len(stored) == len(records), "a record landed twice"
        assert self._places.items() <= stored.items(), "an acknowledged record is gone, or moved"
        unexplained = stored.keys() - self._places.keys()
        for offer, digests in self._unanswered.items():
            if not offer.spoiled and unexplained.issuperset(digests):
                unexplained.difference_update(digests)
        assert not unexplained, "a refused record is there, or part of a commit"
        return stored

    def _retry(self, stored):
        with reopen(self._folder) as ledger:
            for offer, digests in list(self._unanswered.items()):
                if offer.spoiled:
                    del self._unanswered[offer]
                    continue
                landed = digests[0] in stored
                appended = ledger.append(offer.records())
                if landed:
                    assert (appended.added, list(appended.seqs)) == (
                        0,
                        [stored[d] for d in digests],
                    )
                self._note("acknowledged", offer, appended.head, appended.seqs)
                self._counts["killed, landed" if landed else "killed, absent"] += 1

    def _listen(self, writer, until):
        while message := writer.hear():
            self._note(*message)
            if message[0] == until:
                return
        raise AssertionError("a writer that nobody killed has died")

    def _note(self, what, offer=None, *details):
        if what == "offered":
            (self._unanswered[offer],) = details
        elif what in ("acknowledged", "refused"):
            assert offer.spoiled == (what == "refused"), f"{offer} was {what}"
            digests = self._unanswered.pop(offer)
            self._counts[what] += 1
            if details:
                self._heads.add(details[0])
                self._places.update(zip(digests, details[1], strict=True))


def main(clean, scratch, rounds):
    chance, counts = random.Random(SEED), Counter()
    writers = [Child(write) for _ in range(WRITERS)]  # daemons, which end with this process
    for first in range(0, int(rounds), _ROUNDS_PER_LEDGER):
        # Writers still have the last ledger open, but not the one before it.
        shutil.rmtree(Path(scratch, str(first - 2 * _ROUNDS_PER_LEDGER)), ignore_errors=True)
        arena = Arena(clean, Path(scratch, str(first)), writers, chance, counts)
        for number in range(first, min(int(rounds), first + _ROUNDS_PER_LEDGER)):
            arena.round(f"{SEED}.{number}")
        arena.check()
    print(json.dumps(counts))


if __name__ == "__main__":
    main(*sys.argv[1:])
