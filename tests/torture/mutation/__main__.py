"""Mutate every gate, and fail on a mutant that no test notices and `survivors.toml` does not list.

python -m tests.torture.mutation [AREA or FILE]...
"""

import argparse
import json
import sys
import tomllib
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, as_completed
from itertools import takewhile
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.torture.mutation.areas import AREAS
from tests.torture.mutation.mutants import mutants_of
from tests.torture.mutation.trials import ROOT, Effort, UnsoundTrialError, try_mutants

REASONS = tomllib.loads(Path(__file__).with_name("survivors.toml").read_text())


def files_of(area):
    """A file belongs to the first area that names it."""
    earlier = takewhile(lambda other: other != area, AREAS)
    taken = {file for other in earlier for file in _named_by(AREAS[other].sources)}
    return [file for file in _named_by(AREAS[area].sources) if file not in taken]


def _named_by(patterns):
    paths = (path for pattern in patterns for path in sorted(ROOT.glob(pattern)))
    return [str(path.relative_to(ROOT)) for path in paths]


def keys_in(file):
    return Counter(mutant.key for mutant in mutants_of(file, (ROOT / file).read_bytes()))


def reasons_for(file, key):
    """One reason excuses one survivor, so a new one under the same key is still reported."""
    return REASONS.get(file, {}).get(key, [])


def stale_keys():
    """Yield a line for each key with more reasons than mutants. This runs no test."""
    mutated = {file for area in AREAS for file in files_of(area)}
    for file, reasons in REASONS.items():
        keys = keys_in(file) if file in mutated else Counter()
        for key in sorted(key for key in reasons if len(reasons[key]) > keys[key]):
            yield f"{file}: STALE, no such mutant: {json.dumps(key)}"


def try_area(area, files, most_tests):
    effort = Effort(lambda mutant: len(reasons_for(mutant.file, mutant.key)), most_tests)
    with TemporaryDirectory(prefix="kya-mutation-") as folder:
        tried = try_mutants(Path(folder).resolve(), files, _named_by(AREAS[area].tests), effort)
    counts = Counter(killed=sum(killed for _, killed in tried))
    for file in dict.fromkeys(mutant.file for mutant, _ in tried):
        own = [(mutant, killed) for mutant, killed in tried if mutant.file == file]
        counts += report(file, own)
    return counts


def report(file, tried):
    survivors = [mutant for mutant, killed in tried if not killed]
    found = Counter(mutant.key for mutant in survivors)
    listed = Counter({key: len(reasons) for key, reasons in REASONS.get(file, {}).items()})
    unexplained = found - listed
    lines = [f"{file}: {len(tried) - len(survivors)} of {len(tried)} killed"]
    for key in sorted(unexplained):
        lines.append(f"  SURVIVED: {found[key]} of {json.dumps(key)}, with {listed[key]} listed")
        lines += [f"    line {each.line}: {each.name}" for each in survivors if each.key == key]
    lines += [f"  STALE, killed: {json.dumps(key)}" for key in sorted(listed - found)]
    print("\n".join(lines), flush=True)
    return Counter(explained=len(survivors) - unexplained.total(), unexplained=unexplained.total())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help=f"a source file, or one of {', '.join(AREAS)}")
    parser.add_argument("--jobs", type=int, default=2, help="areas to try at once")
    parser.add_argument(
        "--most-tests", type=int, default=sys.maxsize, help="call a mutant a survivor after so many"
    )
    parser.add_argument("--stale", action="store_true", help="only list reasons without a mutant")
    options = parser.parse_args()
    stale = list(stale_keys())
    print("\n".join([*stale, f"{len(stale)} listed reasons name no mutant"]), flush=True)
    if options.stale:
        return int(bool(stale))
    wanted = set(options.only or AREAS)
    if unknown := wanted - {name for area in AREAS for name in (area, *files_of(area))}:
        parser.error(f"{min(unknown)} is no area, and no file of one")
    chosen = {area: [file for file in files_of(area) if wanted & {area, file}] for area in AREAS}
    with ProcessPoolExecutor(options.jobs, get_context("fork")) as pool:
        trials = [
            pool.submit(try_area, area, files, options.most_tests)
            for area, files in chosen.items()
            if files
        ]
        try:
            counts = sum((trial.result() for trial in as_completed(trials)), Counter())
        except UnsoundTrialError as error:
            print(error, file=sys.stderr, flush=True)  # now, not once the others have ended
            return 1
    print(
        f"{counts.total()} mutants: {counts['killed']} killed, {counts['explained']} survived "
        f"for a listed reason, {counts['unexplained']} survived without one"
    )
    if counts["unexplained"]:
        return "Give each survivor a test, or a reason in tests/torture/mutation/survivors.toml."
    return 0


if __name__ == "__main__":
    sys.exit(main())
