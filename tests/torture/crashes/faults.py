"""Fail each call that one append makes to the disk, and see what the ledger then holds.

It runs as a program of its own, since the shim has to be preloaded.
"""

import contextlib
import io
import json
import random
import shutil
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from kya.commands.cli import run
from kya.commands.connectors.catalogs.assets import asset
from kya.ledger import Ledger, StorageError, digest, sign
from kya.ledger.records import originals_named_by
from kya.ledger.records.catalog import SNAPSHOT_PART
from tests.ledger.support import NOW, key, receipt, remove_ledger, reopen
from tests.samples import AFTER_THE_LOGS, SAMPLES
from tests.torture.crashes.disk import ERRORS, KILL, Disk, Fault, Platter
from tests.torture.crashes.processes import Child
from tests.torture.scale import FULL, SEED

ACKNOWLEDGED, REFUSED, UNKNOWN, KILLED = "acknowledged", "refused", "unknown", "killed"
UNFINISHED = "recorded but unfinished"


class Answer(NamedTuple):
    outcome: str
    head: str | None = None
    places: tuple = ()
    message: str = ""


def failure(message):
    """Whatever does not say that it may have landed is held to have written nothing."""
    if "was recorded" in message:
        return Answer(UNFINISHED, message=message)
    if "outcome is unknown" not in message:
        return Answer(REFUSED, message=message)
    assert "nothing was written" not in message.lower(), message
    return Answer(UNKNOWN, message=message)


class Append:
    """Through the API, on a ledger that nobody has open."""

    sequels = ("dies", "closes", "retries")
    sampled = None

    def __init__(self):
        self.records = [receipt(10, "a"), receipt(11, "d")]

    def before(self, folder, platter):
        """Run in the driver, before the writer starts."""

    def warm_up(self, ledger):
        """Run in the writer, before the disk fails."""

    def attempt(self, ledger):
        try:
            appended = ledger.append(self.records)
        except StorageError as error:
            return failure(str(error))
        places = zip(appended.seqs, map(digest, self.records), strict=True)
        return Answer(ACKNOWLEDGED, appended.head, tuple(places))


class AppendWhileOpen(Append):
    """The log already holds an acknowledged commit of this writer's."""

    def warm_up(self, ledger):
        ledger.append([receipt(20)])


class AppendAfterCrash(Append):
    """The log holds an acknowledged commit of a writer that died."""

    def before(self, folder, platter):
        def work(_pipe):
            Disk(folder, platter)
            self._left_open = reopen(folder)
            self._left_open.append([receipt(20)])

        Child(work).last_words()


class LargeAppend(Append):
    """It outgrows SQLite's cache before the commit, and sets off a checkpoint after it."""

    sequels = ("dies",)
    sampled = 6

    def __init__(self):
        columns = [(f"{n:0120}", "t" * 60) for n in range(1000)]
        assets = [
            asset(
                f"t{n}",
                None,
                owners=[],
                columns=columns,
                deprecated=False,
                replacement=None,
                consumers=None,
            )
            for n in range(96)
        ]
        parts = [{"schema": SNAPSHOT_PART, "assets": [each]} for each in assets]
        self.records = [sign(part, key("assessor")) for part in parts]


class Command(Append):
    """`kya append`, whose exit code and JSON say what the API says."""

    sequels = ("dies",)

    def words(self, folder):
        (file := folder.parent / "records.json").write_text(json.dumps(self.records))
        return "append", file, "--now", NOW

    def attempt(self, ledger):
        words = *self.words(ledger.path), "--ledger", ledger.path, "--json"
        with (
            contextlib.redirect_stdout(io.StringIO()) as out,
            contextlib.redirect_stderr(io.StringIO()),
        ):
            code = run(list(map(str, words)))
        said = json.loads(out.getvalue())
        if code == 0:
            return Answer(ACKNOWLEDGED, said["head"])
        answer = failure(said["error"]["message"])
        assert code == 1, said
        assert answer.outcome == REFUSED or said["error"]["kind"] != "refused", said
        return answer


class Import(Command):
    """`kya import` also stores an original, and writes a manifest, a profile and a policy."""

    def words(self, folder):
        return "import", SAMPLES / "junit-mixed.xml", "--agent", "bot", "--now", AFTER_THE_LOGS


JOBS = {
    job.__name__: job
    for job in (Append, AppendWhileOpen, AppendAfterCrash, LargeAppend, Command, Import)
}


def audited(folder, *, originals=True):
    """Audit a ledger, and return its events in order."""
    with Ledger(folder) as ledger:
        events = list(ledger.history(ledger.audit().view))[::-1]
        for event in events:
            if originals and "attempt-end" in event.type:
                (log,) = originals_named_by(event.payload)
                assert log in ledger.originals, "an import landed without its original"
    return events


class Trials:
    def __init__(self, job, clean, scratch):
        self.job, self.counts = job, Counter()
        self._clean, self._trial = clean, scratch / "trial"
        self._folder, self._platter = self._trial / "ledger", Platter(self._trial / "platter")
        self._start()
        Child(lambda _pipe: job.warm_up(reopen(self._folder))).last_words()
        self._before = audited(self._folder)
        with reopen(self._folder) as ledger:  # the children then find every module loaded
            job.attempt(ledger)
        self._after = audited(self._folder)
        assert len(self._after) > len(self._before)
        self._start()
        *_, self.calls = Child(self._write, None, "closes").last_words()
        self._start()
        self.closing_from = len(Child(self._write, None, "dies").last_words()[-1])

    def run(self, fault, sequel):
        self._start()
        said = Child(self._write, fault, sequel).last_words()
        answers = [each for each in said if isinstance(each, Answer)] or [Answer(KILLED)]
        assert fault.kind == KILL or len(said[-1]) > fault.at, "the fault never struck"
        if sequel == "retries":
            assert answers[-1].outcome == ACKNOWLEDGED, answers
        landed = self._check(answers[-1:])
        retry, _ = Child(self._retry).last_words()
        assert retry.outcome == ACKNOWLEDGED, retry
        self._check([*(each for each in answers if each.outcome == ACKNOWLEDGED), retry])
        fate = "retried" if sequel == "retries" else "landed" if landed else "absent"
        self.counts[f"{answers[0].outcome}, {fate}"] += 1

    def _start(self):
        remove_ledger(self._folder)
        shutil.rmtree(self._trial, ignore_errors=True)
        shutil.copytree(self._clean, self._folder)
        self._platter.start_from(self._folder)
        self.job.before(self._folder, self._platter)

    def _write(self, pipe, fault, sequel):
        self._disk, self._ledger = Disk(self._folder, self._platter), reopen(self._folder)
        self.job.warm_up(self._ledger)
        self._disk.arm(fault)
        pipe.send(self.job.attempt(self._ledger))
        if sequel == "retries":
            self._disk.fault = None
            pipe.send(self.job.attempt(self._ledger))
        if sequel == "closes":
            self._ledger.close()
        pipe.send(self._disk.calls)

    def _retry(self, pipe):
        self._disk, self._ledger = Disk(self._folder, self._platter), reopen(self._folder)
        pipe.send(self.job.attempt(self._ledger))
        pipe.send(self._disk.calls)

    def _check(self, answers):
        """Hold the ledger to these answers, as it is and after a power cut. Tell if it grew."""
        landed = self._holds(audited(self._folder), answers, "as it is")
        self._holds(audited(self._platter.folder, originals=False), answers, "after a power cut")
        return landed

    def _holds(self, events, answers, when):
        earlier = [event.digest for event in self._before]
        assert [event.digest for event in events[: len(earlier)]] == earlier, f"lost, {when}"
        landed = len(events) > len(earlier)
        if landed:
            types = [event.type for event in events]
            assert types == [event.type for event in self._after], f"not whole and once, {when}"
        for answer in answers:
            assert not (landed and answer.outcome == REFUSED), f"there {when}, despite {answer}"
            assert landed or answer.outcome != UNFINISHED, f"gone {when}, despite {answer}"
            if answer.outcome == ACKNOWLEDGED:
                assert events[-1].digest == answer.head, f"acknowledged, and gone {when}"
                assert all(events[seq].record_digest == each for seq, each in answer.places)
        return landed


def every_fault(trials, chance):
    """Yield each fault and what the writer does next. No sync is left to chance."""
    job, calls = trials.job, trials.calls
    syncs = [at for at, (call, _) in enumerate(calls) if call == "sync"]
    others = [at for at in range(len(calls)) if at not in syncs]
    for at in sorted(syncs + (chance.sample(others, job.sampled) if job.sampled else others)):
        sequels = job.sequels if at < trials.closing_from else ["closes"]
        yield from ((Fault(kind, at), sequel) for kind in ERRORS for sequel in sequels)
        yield Fault(KILL, at), "closes"


def some_faults(trials, chance):
    """The first syncs of the log are those of its header and of the commit."""
    syncs = [at for at, call in enumerate(trials.calls) if call == ("sync", "ledger.db-wal")]
    early = [at for at in syncs if at < trials.closing_from][:2]
    hardest = [(Fault("a dead disk", at), "dies") for at in early]
    return hardest + chance.sample(list(every_fault(trials, chance)), 3)


def main(clean, scratch, *names):
    counts = {}
    for name in names:
        trials = Trials(JOBS[name](), Path(clean), Path(scratch).resolve())
        plan = every_fault if FULL else some_faults
        for fault, sequel in plan(trials, random.Random(f"{SEED} {name}")):
            try:
                trials.run(fault, sequel)
            except Exception as error:
                error.add_note(f"{name}: {fault} at {trials.calls[fault.at]}; the writer {sequel}")
                raise
        counts[name] = {"calls": len(trials.calls), **trials.counts}
    print(json.dumps(counts))


if __name__ == "__main__":
    main(*sys.argv[1:])
