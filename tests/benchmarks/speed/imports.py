"""An import of 100,000 items, against a bare pass of the same parser over that file.

Both are whole processes, timed by the processor: storing the log durably is the disk's work.
"""

import shutil
import sys

from tests.benchmarks.speed import large_logs
from tests.benchmarks.speed.measures import Figure
from tests.benchmarks.speed.timing import KYA, process, processor_cost

ITEMS = 100_000

# After the first, each line of these files begins with one entry.
_JSON = """
import decimal, itertools, json, sys
decode = json.JSONDecoder(parse_float=decimal.Decimal).raw_decode
for line in itertools.islice(open(sys.argv[1]), 1, None): decode(line)
"""
_ZIP = """
import msgspec, sys
if sys.version_info >= (3, 14): import zipfile
else: from backports.zstd import zipfile
with zipfile.ZipFile(sys.argv[1]) as archive:
    for name in archive.namelist(): msgspec.json.decode(archive.read(name))
"""
_XML = """
import sys
from xml.etree.ElementTree import iterparse
for _, element in iterparse(sys.argv[1]): element.clear()
"""
# What it is, its file, how to write that, and the bare pass.
LOGS = (
    ("Inspect .eval", "log.eval", large_logs.write_inspect_eval, _ZIP),
    ("Inspect .json", "log.json", large_logs.write_inspect_json, _JSON),
    ("promptfoo", "out.json", large_logs.write_promptfoo, _JSON),
    ("JUnit", "dated.xml", large_logs.write_junit, _XML),
    ("JUnit without dates", "undated.xml", large_logs.write_undated_junit, _XML),
)


def large_imports(scratch, items=ITEMS):
    peaks = {}
    for title, name, write, bare_pass in LOGS:
        (folder := scratch / "large-import").mkdir()
        write(log := folder / name, items)
        process(KYA, "init", "--ledger", folder / "ledger")
        bare = processor_cost(sys.executable, "-c", bare_pass, log)
        ours = processor_cost(KYA, "import", log, "--agent", "bot", "--ledger", folder / "ledger")
        peaks[title], size = ours.mebibytes, log.stat().st_size / 2**20
        shutil.rmtree(folder)
        yield Figure(
            f"Import of {items:,} items, to a bare pass of the parser: {title}",
            ours.seconds / bare.seconds,
            "times",
            "at most",
            3,
            f"{ours.seconds:.1f} against {bare.seconds:.1f} processor seconds, for {size:.0f} MiB",
        )
    yield Figure(
        f"Peak memory of an import of {items:,} items",
        max(peaks.values()),
        "MiB",
        "at most",
        100,
        "; ".join(f"{title} {peak:.0f}" for title, peak in peaks.items()),
    )
