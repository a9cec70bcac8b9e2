"""What the first release answered, signed and imported, in a test's own folder."""

import json
import shutil

import pytest

from tests.ledger.support import ROOT, keep_key

RULES_1 = ROOT / "vectors" / "rules-1"


def frozen(name):
    """Return the lines of `answers`, `verifications` or `imports`."""
    return [json.loads(line) for line in (RULES_1 / f"{name}.jsonl").read_text().splitlines()]


@pytest.fixture
def first_release(kya, tmp_path):
    """Both ledgers, `ledger` and `imports`, get their keys back and take more records."""
    shutil.copytree(RULES_1, tmp_path, dirs_exist_ok=True)
    for folder in ("ledger", "imports"):
        for name in ("ledger", "assessor"):
            keep_key(tmp_path / folder, name)
    return tmp_path
