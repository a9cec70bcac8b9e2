"""The limit: bare libsodium verification, hashing and orjson parsing of a ledger, on all cores."""

import time
from base64 import b64decode, urlsafe_b64decode
from concurrent.futures import ProcessPoolExecutor
from hashlib import sha256
from multiprocessing import get_context
from pathlib import Path

import loky
import orjson
from nacl.bindings import crypto_sign_open

from kya.ledger.format.envelopes import PAYLOAD_BYTES
from kya.ledger.stores.sqlite import SqliteStore

_AT_ONCE = 1000


def limit_seconds(folder):
    """Return the least time in which this machine could check the events of a ledger folder.

    Its originals are hashed too. Starting, reading and decoding keys are not timed. It counts
    processor time while all cores work, so a busy machine cannot lower the bar.
    """
    cores = loky.cpu_count()
    with ProcessPoolExecutor(cores, get_context("spawn")) as pool:
        shares = [pool.submit(_seconds_of_share, folder, cores, core) for core in range(cores)]
        return sum(share.result() for share in shares) / cores


def _seconds_of_share(folder, cores, core):
    seconds = 0
    with SqliteStore(Path(folder)).reading() as tables:
        for start in range(core * _AT_ONCE, tables.size(), cores * _AT_ONCE):
            rows = tables.events(start, start + _AT_ONCE)
            events = [(header, record, *_signed(record)) for _, header, record in rows]
            began = time.process_time()
            for header, record, signed, key in events:
                sha256(header).digest()
                sha256(record).digest()
                orjson.loads(header)
                orjson.loads(record)
                crypto_sign_open(signed, key)
            seconds += time.process_time() - began
    for path in sorted(Path(folder).glob("originals/*"))[core::cores]:
        original, began = path.read_bytes(), time.process_time()
        sha256(original).digest()
        seconds += time.process_time() - began
    return seconds


def _signed(record):
    """Return the signature and its message, as libsodium takes them, and the key."""
    envelope = orjson.loads(record)
    proof, kind = envelope["proof"], envelope["payload"]["schema"].encode()
    signature = urlsafe_b64decode(proof["signature"] + "==")
    key = b64decode(proof["publicKey"].split("\n")[1])[-32:]
    return b"%b%b\n%b" % (signature, kind, record[PAYLOAD_BYTES]), key
