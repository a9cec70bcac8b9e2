"""Bits are flipped throughout a whole and a sliced bundle: every command fails."""

import random
from collections import Counter
from itertools import accumulate
from pathlib import Path

import pytest

from kya.ledger import Ledger, RefusedError, VerificationError
from tests.ledger.support import new_ledger, reading, receipt
from tests.torture.scale import FULL, SEED, sized
from tests.torture.tampering.evidence import ask, flipped, is_alarm

BUNDLE = Path("bundle.jsonl")
# A flip can also leave a file that is no text, no bundle or of a newer format.
UNREADABLE = ("not utf-8 text", "not a kya-ledger bundle", "upgrade needed")


def is_unreadable(message):
    return any(cause in message for cause in UNREADABLE)


def in_each_line(data, chance, each):
    ends = list(accumulate(map(len, data.splitlines(keepends=True))))
    lines = map(range, [0, *ends], ends)
    return [position for line in lines for position in chance.sample(line, each)]


@pytest.mark.parametrize("cut", ["whole", "slice"])
def test_no_command_answers_from_a_changed_bundle(kya, evidence, cut):
    chance, counts, questions = random.Random(SEED), Counter(), evidence.questions()
    only = ("--subject", "bot", "--pin", "early.pin") if cut == "slice" else ()
    kya("export", *only, "--with-originals", "--out", BUNDLE, "--ledger", "ledger")
    for name in ("audit", "currency", "log", "show", "head"):
        assert "error" not in ask(kya, questions[name], BUNDLE)[1]
    clean = BUNDLE.read_bytes()
    positions = in_each_line(clean, chance, 3)
    for position in positions if FULL else chance.sample(positions, 2):
        BUNDLE.write_bytes(flipped(clean, position, chance.randrange(8)))
        counts["flips"] += 1
        for name, words in questions.items():
            code, said, file = answer = ask(kya, words, BUNDLE)
            refused = (code, file) == (1, None) and is_unreadable(said["error"]["message"])
            assert refused or is_alarm(answer), (SEED, name, position, answer)
            counts["unreadable" if refused else "alarm"] += 1
    print(cut, dict(counts))


@pytest.mark.parametrize("cut", ["whole", "slice"])
def test_a_flip_in_any_byte_fails_the_audit(tmp_path, cut):
    chance, path, pin = random.Random(SEED), tmp_path / BUNDLE, tmp_path / "pin"
    with new_ledger(tmp_path / "ledger") as ledger:
        ledger.pin(pin)
        original = ledger.originals.put(b"a log, with a length that needs padding")
        ledger.append([receipt(1, "a", artifactDigest=original), receipt(2, "b")])
        needs = reading("a", "absent") if cut == "slice" else None
        assert ledger.export(path, needs, pin=pin, originals=True).originals == 1

    def audit():
        try:
            with Ledger(path) as bundle:
                bundle.audit()
        except VerificationError:
            return "alarm"
        except RefusedError as error:
            return "unreadable" if is_unreadable(str(error)) else str(error)
        return "passed"

    assert audit() == "passed"
    clean, counts = path.read_bytes(), Counter()
    for position in range(len(clean)) if FULL else in_each_line(clean, chance, 12):
        for bit in chance.sample(range(8), sized(1, 2)):
            path.write_bytes(flipped(clean, position, bit))
            outcome = audit()
            assert outcome in ("alarm", "unreadable"), (SEED, position, bit)
            counts[outcome] += 1
    print(cut, len(clean), "bytes", dict(counts))
