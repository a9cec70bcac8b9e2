"""Fuzz parsers with atheris, which takes over its process.

python -m tests.torture.fuzz.fuzzer FOLDER SEED RUNS TARGET...

FOLDER gets `outcomes`, with a line for each input, and in `findings` each distinct crash or hang.
"""

import os
import sys
import traceback
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages
from random import Random

import atheris

from tests.torture.fuzz.changes import changed
from tests.torture.scale import sized

# Coverage of these steers the search. Preparing them takes longer than the short form has.
_READERS = (
    *(
        "kya.commands.connectors.logs",
        "kya.commands.connectors.catalogs",
        "kya.commands.connectors.recorders.mcp",
    ),
    *(
        "kya.commands.operations.appending",
        "kya.ledger.format.canonical",
        "kya.ledger.exchange.bundles",
        "kya.ledger.log.pins",
    ),
    *("kya.ledger.proofs", "kya.ledger.log.forks", "kya.ledger.records"),
    *("kya.projections.kya.campaign_chain", "kya.projections.kya.campaign_files"),
)
_STEERING = sized(("kya.ledger.proofs.notes", "kya.commands.connectors.logs.streaming"), _READERS)
_LIMITS = "-timeout=30", "-rss_limit_mb=1024", "-max_len=200000", "-len_control=0"


class Fuzzer:
    """An input's first byte chooses its target, and is never changed."""

    def __init__(self, folder, names):
        targets = import_module("tests.torture.fuzz.targets")
        self._targets = [(name, targets.TARGETS[name]) for name in names]
        self._bench = targets.Bench(folder)
        self.corpus, self.findings = folder / "corpus", folder / "findings"
        self.corpus.mkdir()
        self.findings.mkdir()
        self._outcomes = (folder / "outcomes").open("w", buffering=1)
        self._seeds = [
            bytes([number]) + seed
            for number, (_, target) in enumerate(self._targets)
            for seed in target.seeds()
        ]
        for number, seed in enumerate(self._seeds):
            (self.corpus / str(number)).write_bytes(seed)

    def mutate(self, data, max_size, seed):
        random = Random(seed)
        # Most of what the corpus keeps is refused early, so go back to good files often.
        data = random.choice(self._seeds) if random.random() < 0.5 or not data else data
        body = changed(data[1:], random) if random.random() < 0.7 else None
        return (data[:1] + (body or atheris.Mutate(data[1:], max_size - 1)))[:max_size]

    def try_one(self, data):
        if not data:
            return
        name, target = self._targets[data[0] % len(self._targets)]
        try:
            outcome = "taken" if target.read(self._bench, data[1:]) else "refused"
        except Exception as error:
            outcome = "crashed"
            self._keep(name, data[1:], error)
        print(name, outcome, file=self._outcomes)

    def _keep(self, name, data, error):
        place = traceback.extract_tb(error.__traceback__)[-1]
        kept = self.findings / f"{name}-{type(error).__name__}-{place.name}-{place.lineno}"
        if not kept.exists():
            kept.write_bytes(data)
            Path(f"{kept}.txt").write_text(ascii_trace(error))


def ascii_trace(error):
    lines = traceback.format_exception(error, limit=-6)
    return "".join(line[:400] for line in lines).encode("ascii", "backslashreplace").decode()


def _instrument():
    for reader in _READERS:  # commands load them late, and only what is loaded can be prepared
        for module in walk_packages(getattr(import_module(reader), "__path__", []), f"{reader}."):
            import_module(module.name)
    for name, module in list(sys.modules.items()):
        if name.startswith(_STEERING):
            for value in list(vars(module).values()):
                members = vars(value).values() if isinstance(value, type) else [value]
                for member in (getattr(each, "__func__", each) for each in members):
                    if hasattr(member, "__code__") and member.__module__ == name:
                        atheris.instrument_func(member)


def main(folder, seed, runs, *names):
    for variable in [name for name in os.environ if name.startswith(("KYA_", "GITHUB_"))]:
        del os.environ[variable]
    os.environ["KYA_DEBUG"] = "1"  # an internal error then arrives with its traceback
    fuzzer = Fuzzer(Path(folder), names)
    _instrument()
    options = f"-seed={seed}", f"-runs={runs}", f"-artifact_prefix={fuzzer.findings}/"
    arguments = [sys.argv[0], *options, *_LIMITS, str(fuzzer.corpus)]
    atheris.Setup(arguments, fuzzer.try_one, custom_mutator=fuzzer.mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
