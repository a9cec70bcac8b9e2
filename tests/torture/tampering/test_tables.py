"""Each column of each table is changed in turn: the audit fails, and no command is misled."""

import random
import shutil
from collections import Counter
from pathlib import Path

import pytest

from kya.ledger import VerificationError
from tests.ledger.support import new_ledger, receipt, remove_ledger, reopen
from tests.torture.scale import FULL, SEED, sized
from tests.torture.tampering.cells import (
    cells_by_column,
    change,
    in_another_type,
    with_a_bit_flipped,
)
from tests.torture.tampering.evidence import ask, flipped, is_alarm

DATABASE = Path("ledger/ledger.db")
AUDITING = ("audit", "audit since", "replay", "export")


def changes(cells, chance):
    """A flipped bit in each cell; in some, another row's value and another type."""
    for cell in cells:
        yield cell, with_a_bit_flipped(cell.value, chance)
    for cell in chance.sample(cells, min(len(cells), 8)):
        yield cell, chance.choice([each.value for each in cells if each.value != cell.value])
        yield cell, in_another_type(cell.value)


def test_a_changed_cell_fails_the_audit_and_changes_no_answer(kya, evidence):
    chance, counts, questions = random.Random(SEED), Counter(), evidence.questions()
    truth = {name: ask(kya, words, "ledger") for name, words in questions.items()}
    assert {code for code, _, _ in truth.values()} == {0, 2}, truth
    columns, clean = cells_by_column(DATABASE), DATABASE.read_bytes()

    untouched = columns["events.record"][0]
    assert change(DATABASE, untouched, untouched.value)
    assert ask(kya, "audit", "ledger") == truth["audit"], "the editing itself must raise no alarm"

    for column, cells in columns.items():
        planned = list(changes(cells, chance))
        for cell, value in planned if FULL else chance.sample(planned, len(planned)):
            DATABASE.write_bytes(clean)
            if not change(DATABASE, cell, value):
                continue
            counts[column] += 1
            for name in questions if FULL else ["audit", *chance.sample(list(questions)[1:], 5)]:
                answer = ask(kya, questions[name], "ledger")
                unmoved = name not in AUDITING and answer == truth[name]
                assert unmoved or is_alarm(answer), (SEED, name, column, cell.key, value, answer)
                counts["same answer" if unmoved else "alarm"] += 1
            if not FULL:
                break
    assert counts.keys() >= columns.keys()
    print(dict(counts))


# 114 events, so the next seal's root rests on stored nodes of three levels.
SUBJECTS = [f"subject {number}" for number in range(12)]
NEXT = [receipt("next", subject) for subject in SUBJECTS]


def next_head(ledger):
    try:
        return ledger.append(NEXT).head
    except VerificationError:
        return None


@pytest.mark.parametrize("writer", ["new", "already open"])
@pytest.mark.parametrize("column", ["tree_nodes.hash", "index_nodes.node", "stream_events.state"])
def test_no_seal_signs_a_flipped_bit_of_a_stored_node(tmp_path, column, writer):
    """The writer refuses, or else it never read the node and seals what an intact ledger would."""
    chance, counts = random.Random(SEED), Counter()
    clean, folder = tmp_path / "clean", tmp_path / "ledger"
    with new_ledger(clean) as ledger:
        ledger.append([receipt(number, SUBJECTS[number % 12]) for number in range(111)])

    def outcome(cell=None, value=None):
        remove_ledger(folder)
        with reopen(shutil.copytree(clean, folder)) as ledger:
            if writer == "already open":
                ledger.append([receipt(0, SUBJECTS[0])])  # a repeat: it only loads the tail
            assert not cell or change(folder / "ledger.db", cell, value)
            head = next_head(ledger)
        if not head:
            assert len(cells_by_column(folder / "ledger.db")["events.seq"]) == 114
        return head

    true_head, cells = outcome(), cells_by_column(clean / "ledger.db")[column]
    if column == "stream_events.state":  # only a stream's last state is built on
        cells = list({cell.key["stream"]: cell for cell in cells}.values())
    for cell in cells if FULL or column == "tree_nodes.hash" else chance.sample(cells, 4):
        for position in chance.sample(range(len(cell.value)), sized(1, 16)):
            head = outcome(cell, flipped(cell.value, position, chance.randrange(8)))
            assert head in (None, true_head), (SEED, cell.key, position)
            counts["not read" if head else "refused"] += 1
    assert true_head
    # An open writer has the tree's edge in memory.
    assert counts["refused"] or (column, writer) == ("tree_nodes.hash", "already open")
    print(column, writer, dict(counts))
