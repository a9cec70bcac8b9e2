"""Every parser gives a result or a clear refusal: never a crash, an internal error or a hang."""

import os
import subprocess
import sys
from collections import Counter
from importlib.util import find_spec

import pytest

from tests.ledger.support import ROOT
from tests.torture.fuzz.targets import TARGETS
from tests.torture.scale import FULL, SEED, sized

_QUICK = ("json", "note")
# The short form shares one process, since starting one costs more than its runs.
GROUPS = sized([list(TARGETS)], [[name] for name in TARGETS])


@pytest.mark.skipif(not find_spec("atheris"), reason="atheris is not installed")
@pytest.mark.parametrize("names", GROUPS, ids=lambda names: names[0] if FULL else "all")
def test_no_input_crashes_or_hangs_a_parser(names, tmp_path, capsys):
    runs = sized(200, 30_000 if names[0] in _QUICK else 1500)
    words = map(str, (tmp_path, SEED, runs, *names))
    ran = subprocess.run(
        [sys.executable, "-m", "tests.torture.fuzz.fuzzer", *words],
        cwd=ROOT,
        env={**os.environ, "PYTHONHASHSEED": str(SEED)},
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    found = [f"{path}\n{path.read_text()}" for path in sorted(tmp_path.glob("findings/*.txt"))]
    if found or ran.returncode:
        pytest.fail(
            "\n".join([*found, ran.stderr[-3000:] if ran.returncode else ""]), pytrace=False
        )
    outcomes = Counter((tmp_path / "outcomes").read_text().splitlines())
    if FULL:
        with capsys.disabled():
            print(
                "", *(f"{count} {outcome}" for outcome, count in sorted(outcomes.items())), sep="  "
            )
    assert outcomes.total() >= runs * 0.9
    assert [name for name in names if not outcomes[f"{name} taken"]] == []
    assert any(outcomes[f"{name} refused"] for name in names)
