"""Print the figures of docs/performance.md. Exit 1 if one misses its target."""

import argparse
import compileall
import os
import sys
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.speed import field, imports, measures, nightly
from tests.benchmarks.speed.two_years import BUILDS
from tests.ledger.support import ROOT

PARTS = ("team", "imports", "bulk", "single", "currency", "growth", "peers")


def plot(entrants, path):
    from matplotlib.figure import Figure

    signing = [each for each in entrants if each.checks.startswith("signatures")][::-1]
    figure = Figure(figsize=(9, 2.4), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    names = [each.name.replace("-protocols", "") for each in signing]
    colours = ["#1f6feb" if name == "kya-ledger" else "#8c959f" for name in names]
    for panel, title, member in zip(
        panels, ("Bulk append", "Full audit"), ("append", "audit"), strict=True
    ):
        bars = panel.barh(names, [getattr(each, member) for each in signing], color=colours)
        panel.bar_label(bars, fmt="%.2f", padding=3)
        panel.set(title=title, xlabel="V: bare verification on one core")
        panel.margins(x=0.15)
        panel.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, action="append", help="default: all")
    parser.add_argument("--builds", type=int, default=BUILDS, help="in the team's ledger")
    parser.add_argument("--rounds", type=int, default=3, help="of the bulk figures")
    parser.add_argument("--events", type=int, default=1_000_000, help="in the large ledger")
    parser.add_argument("--plot", type=Path, help="write a picture of us and the peers; needs bulk")
    flags = parser.parse_args()
    (build := ROOT / "build").mkdir(exist_ok=True)
    for package in ("ledger", "projections", "commands", "profiles"):  # as pip would
        compileall.compile_dir(ROOT / package, quiet=1)
    # Not under /tmp, which may be memory, where a sync costs nothing.
    with TemporaryDirectory(dir=build) as folder:
        scratch, chosen, figures = Path(folder), flags.only or PARTS, []
        os.environ["XDG_CACHE_HOME"] = str(scratch / "cache")
        parts = {
            "team": nightly.two_years(scratch, flags.builds),
            "imports": imports.large_imports(scratch),
            "bulk": measures.bulk(scratch, flags.rounds),
            "single": measures.single_append(scratch),
            "currency": measures.currency(scratch),
            "growth": measures.growth(scratch, flags.events),
        }
        print("| Measure | Result | Target | Detail |\n|---|---|---|---|")
        for figure in chain.from_iterable(parts[name] for name in parts if name in chosen):
            target = f"{figure.bound} {figure.target}{'' if figure.holds else ': **missed**'}"
            result = f"{figure.value:.3g} {figure.unit}"
            print(f"| {figure.measure} | {result} | {target} | {figure.detail} |", flush=True)
            figures.append(figure)
        entrants = list(field.peers(scratch, build / "peers")) if "peers" in chosen else []
    if entrants:
        print("\n| Peer | Append, V | Its own check, V | Which covers |\n|---|---|---|---|")
    for each in entrants:
        print(f"| {each.name} | {each.append:.2f} | {each.audit:.2f} | {each.checks} |")
    if flags.plot and "bulk" in chosen:
        audit, append = (figure.value for figure in figures if figure.unit == "V")
        plot([field.Entrant("kya-ledger", "signatures", append, audit), *entrants], flags.plot)
    print(f"\n{os.cpu_count()} cores; load average {os.getloadavg()[1]:.1f}")
    return 0 if all(figure.holds for figure in figures) else 1


if __name__ == "__main__":
    sys.exit(main())
