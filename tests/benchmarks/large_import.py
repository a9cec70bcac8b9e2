"""Import an Inspect log of 100,000 samples, and print the time and peak memory.

python tests/benchmarks/large_import.py [SAMPLES]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SAMPLE = Path(__file__).parents[1] / "samples/inspect-mixed.json"
KYA = Path(sys.executable).with_name("kya")


def write_log(path, count):
    """Repeat one real sample, transcript and all, under new ids."""
    log = json.loads(SAMPLE.read_text())
    sample = next(each for each in log.pop("samples") if not each.get("error"))
    log["eval"]["dataset"]["sample_ids"] = list(range(count))
    log["eval"]["config"]["epochs"] = 1
    with path.open("w") as file:
        file.write(json.dumps(log)[:-1] + ', "samples": [\n')
        for number in range(count):
            line = json.dumps({**sample, "id": number, "epoch": 1, "uuid": f"u{number}"})
            file.write(line + (",\n" if number < count - 1 else "]}\n"))


def main(count):
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "large.json")
        write_log(log, count)
        subprocess.run([KYA, "init"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        began = time.perf_counter()
        process = subprocess.Popen([KYA, "import", log, "--agent", "large"], cwd=folder)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, size = time.perf_counter() - began, log.stat().st_size
        print(f"{size / 2**20:.0f} MiB in {seconds:.1f} s, peak {usage.ru_maxrss / 1024:.0f} MiB")
        return os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 100_000))
