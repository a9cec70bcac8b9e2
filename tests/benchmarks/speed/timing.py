"""Clocks: bare verification, a bare commit, and whole processes."""

import json
import resource
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from kya.ledger import canon
from kya.ledger.format.envelopes import signing_input
from tests.ledger.support import key, receipt

KYA = str(Path(sys.executable).with_name("kya"))
IMPORTS_ONLY = "import click, orjson, sqlite3, cryptography.hazmat.primitives.asymmetric.ed25519"
# A child inherits its parent's peak memory, so a small process stands in between.
_STOPWATCH = """
import json, resource, subprocess, sys, time
began = time.perf_counter()
code = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
took, used = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
print(json.dumps([took, used.ru_maxrss / (2**20 if sys.platform == "darwin" else 1024)]))
sys.exit(code)
"""


class Cost(NamedTuple):
    """`mebibytes` is the peak of the largest process, workers included."""

    seconds: float
    mebibytes: float


def process(*command):
    """Run a command that must succeed."""
    words = [sys.executable, "-S", "-c", _STOPWATCH, *map(str, command)]
    return Cost(*json.loads(subprocess.run(words, check=True, stdout=subprocess.PIPE).stdout))


def processor_cost(*command):
    """As `process`, in processor seconds, those of its workers included."""
    before = _used_by_children()
    peak = process(*command).mebibytes
    return Cost(_used_by_children() - before, peak)


def _used_by_children():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def rate(count, work):
    began = time.perf_counter()
    work()
    return count / (time.perf_counter() - began)


def bare_verification():
    """Return V. It counts processor time, so a busy machine cannot lower the bar."""
    message, private = signing_input(receipt(0)["payload"]), key("assessor").private
    signature, public = private.sign(message), private.public_key()
    began = time.process_time()
    for _ in range(5000):
        public.verify(signature, message)
    return 5000 / (time.process_time() - began)


def bare_commits(path, count):
    """Return durable commits a second, of one record into a table with no index."""
    record = canon(receipt(0))
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;"
            "CREATE TABLE IF NOT EXISTS records (record BLOB)"
        )
        insert = "INSERT INTO records VALUES (?)"
        return rate(count, lambda: [database.execute(insert, [record]) for _ in range(count)])
