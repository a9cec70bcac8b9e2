"""Imports run one way, and a projection touches nothing outside its arguments."""

import ast
from collections import defaultdict
from functools import cache
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name

import pytest

from tests.ledger.support import ROOT

# Each package, and each folder in it, imports only those that stand before it.
LAYERS = {
    "profiles": "",
    "ledger": "format machine proofs records log stores write audit exchange"
    " backends ledger __init__",
    "projections": "__init__ kya evidence campaigns runtime witnesses verdict answers render",
    "commands": "support connectors operations selftest server ui verifier cli __init__",
}
ORDER = [(package, folder) for package, folders in LAYERS.items() for folder in folders.split()]
PURE_LIBRARIES = {
    *(
        "base64",
        "collections",
        "copy",
        "__future__",
        "dataclasses",
        "fractions",
        "functools",
        "hashlib",
        "hmac",
    ),
    *("itertools", "jinja2", "abc", "json", "math", "operator", "re", "struct", "typing"),
    *("bisect", "contextlib", "difflib", "unicodedata", "decimal", "fnmatch"),
}
# The rest of the ledger reaches a clock, a file, the network or a source of randomness.
PURE_LEDGER = {"format", "proofs", "records", "log"}
WORLDLY_MODULES = {("ledger", "log", "pins")}
WORLDLY_NAMES = {"open", "input", "print", "system_clock", "generate", "__import__"}


@cache
def sources():
    """Map each module, as the parts of its path, to its syntax tree. A stub stands for its own."""
    return {
        path.relative_to(ROOT).with_suffix("").parts: ast.parse(path.read_text())
        for package in LAYERS
        for pattern in ("*.py", "*.pyi")
        for path in sorted((ROOT / package).rglob(pattern))
    }


def imported_names(module, tree):
    """Imports inside functions count, and so do those for the type checker."""
    package = ".".join(["kya", *module[:-1]])
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{origin}.{alias.name}" for alias in node.names)


def home_of(name):
    """Return the module of ours that holds this name."""
    parts = tuple(name.split(".")[1:])
    nearest_first = (parts[:length] for length in range(len(parts), 0, -1))
    candidates = (each for start in nearest_first for each in (start, (*start, "__init__")))
    return next(each for each in candidates if each in sources())


def imports_in(modules):
    for module, tree in modules.items():
        for name in imported_names(module, tree):
            if name.startswith("kya."):
                yield module, home_of(name)


def upward(modules):
    return [
        f"{'/'.join(module)} imports {'/'.join(home)}"
        for module, home in imports_in(modules)
        if home[0] != "profiles" and ORDER.index(home[:2]) > ORDER.index(module[:2])
    ]


def circle(modules):
    """Find files or folders, side by side at any depth, that import one another."""
    needs = defaultdict(set)
    for module, home in imports_in(modules):
        if module != home:
            depth = next(n for n in range(1, len(module) + 1) if module[:n] != home[:n])
            needs["/".join(module[:depth])].add("/".join(home[:depth]))
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        return error.args[1]
    return []


def impurities(module, tree):
    for name in imported_names(module, tree):
        if name.startswith("kya.ledger."):
            home = home_of(name)
            if home[1] not in PURE_LEDGER or home in WORLDLY_MODULES:
                yield name
        elif name.partition(".")[0] not in {"kya", *PURE_LIBRARIES}:
            yield name
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            called = getattr(node.func, "id", None) or getattr(node.func, "attr", None)
            if called in WORLDLY_NAMES:
                yield called


def made_up(**texts):
    return {tuple(name.split("__")): ast.parse(text) for name, text in texts.items()}


def test_every_folder_has_its_place_in_the_order():
    assert {module[:2] for module in sources() if module[0] != "profiles"} == set(ORDER)


def test_imports_run_downward():
    assert upward(sources()) == []


def test_nothing_imports_in_a_circle():
    assert circle(sources()) == []


def test_no_two_classes_share_a_name():
    homes = defaultdict(list)
    for module, tree in sources().items():
        for node in ast.walk(tree):
            if isinstance(node, ast.ClassDef):
                homes[node.name].append("/".join(module))
    assert {name: found for name, found in homes.items() if len(found) > 1} == {}


def test_a_projection_reads_no_clock_file_network_or_randomness():
    found = {
        "/".join(module): impure
        for module, tree in sources().items()
        if module[0] == "projections" and (impure := list(impurities(module, tree)))
    }
    assert found == {}


@pytest.mark.parametrize(
    "text",
    [
        "def late():\n    from ..stores import sqlite",
        "if TYPE_CHECKING:\n    from .. import Ledger",
        "import kya.projections.kya.assessment",
    ],
)
def test_the_order_check_can_fail(text):
    assert upward(made_up(ledger__log__views=text))


def test_the_circle_check_can_fail():
    assert circle(
        made_up(
            ledger__exchange__mirror="from .bundles import read",
            ledger__exchange__bundles__write="from .. import mirror",
        )
    )


@pytest.mark.parametrize(
    "text",
    [
        "import time",
        "from random import random",
        "open('f')",
        "from ..ledger.machine.files import locked",
        "from ..ledger.log.pins import Pin",
        "from ..ledger import Ledger",
    ],
)
def test_the_purity_check_can_fail(text):
    assert list(impurities(("projections", "made_up"), ast.parse(text)))
