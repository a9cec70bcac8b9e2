"""The tests' environment holds more than a user's, so these hide what a plain install lacks."""

import json
import subprocess
import sys
from importlib.metadata import distribution, packages_distributions

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.samples import AFTER_THE_LOGS, SAMPLES

WITHOUT = """
import sys
from importlib.util import find_spec
hidden, *words = sys.argv[1:]
sys.modules.update({name: None for name in hidden.split() if name not in sys.modules})
assert not find_spec("pytest")
from kya.commands.cli import run
sys.exit(run(words))
"""


def installed_with(name, extras=()):
    yield canonicalize_name(name)
    for needed in map(Requirement, distribution(name).requires or ()):
        if not needed.marker or any(needed.marker.evaluate({"extra": e}) for e in ("", *extras)):
            yield from installed_with(needed.name, needed.extras)


def test_zstandard_logs_import_with_only_the_declared_dependencies(kya):
    plain = set(installed_with("kya-ledger"))
    hidden = [
        module
        for module, owners in packages_distributions().items()
        if plain.isdisjoint(map(canonicalize_name, owners))
        and module not in sys.stdlib_module_names
    ]
    kya("init", "--now", AFTER_THE_LOGS)
    for name, planned in (("inspect-mixed.eval", 9), ("inspect-killed.eval", 8)):
        words = "import", SAMPLES / name, "--agent", name, "--now", AFTER_THE_LOGS, "--json"
        command = sys.executable, "-c", WITHOUT, " ".join(hidden), *words
        ran = subprocess.run(command, capture_output=True, text=True, check=False)
        assert ran.returncode == 0, ran.stdout + ran.stderr
        assert json.loads(ran.stdout)["counts"]["planned"] == planned
