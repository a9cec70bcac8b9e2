"""Install the peers where that works, and time each beside V."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks.speed import workloads
from tests.benchmarks.speed.peers import PEERS
from tests.benchmarks.speed.timing import bare_verification

HERE = Path(__file__).parent
# Few, which flatters those that slow down as they grow.
RECORDS = 5000


class Entrant(NamedTuple):
    name: str
    checks: str
    append: float
    audit: float


def peers(scratch, environment):
    subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    python, records = environment / "bin/python", scratch / "peers.jsonl"
    install = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*install, "cryptography"], check=True, capture_output=True)
    workloads.write_receipts(records, 0, RECORDS)
    for line in (HERE / "peers.txt").read_text().splitlines()[1:]:
        name, folder = line.partition("==")[0], scratch / f"peer-{line.partition('==')[0]}"
        if subprocess.run([*install, *line.split()], capture_output=True).returncode:
            print(f"{name} does not install here, and is left out", file=sys.stderr)
            continue
        folder.mkdir()
        v, command = bare_verification(), [python, HERE / "peers.py", records, folder, name]
        printed = subprocess.check_output(command, env={**os.environ, "VAARA_HOME": str(folder)})
        append, audit = json.loads(printed.splitlines()[-1])
        yield Entrant(line.split()[0].replace("==", " "), PEERS[name][1], append / v, audit / v)
