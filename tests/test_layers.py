"""Imports run downward, and a projection touches nothing outside its arguments."""

import ast
from importlib.util import resolve_name

import pytest

from tests.ledger.support import ROOT

MAY_IMPORT = {"ledger": {"ledger"}, "projections": {"ledger", "projections"}, "profiles": set()}
PURE_LIBRARIES = {
    *("base64", "collections", "copy", "dataclasses", "fractions", "functools", "hashlib", "hmac"),
    *("itertools", "jinja2", "abc", "json", "math", "operator", "re", "struct", "typing"),
}
# The parts of the ledger that reach a clock, a file or a source of randomness.
WORLDLY = {"files", "keyfiles", "ledger", "marks", "originals", "pins", "stores", "writer"}
WORLDLY |= {"Ledger", "load_public_key", "load_signing_key", "remote", "store_audit"}
WORLDLY |= {"published", "web"}
WORLDLY_NAMES = {"open", "input", "print", "system_clock", "generate", "__import__"}


def sources(package):
    found = sorted((ROOT / package).rglob("*.py"))
    return [pytest.param(path, id=str(path.relative_to(ROOT))) for path in found]


def imports(text, package):
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def impurities(text, package):
    for name in imports(text, package):
        top, *rest = name.split(".")
        if top == "kya":
            if rest[0] == "ledger" and WORLDLY.intersection(rest[1:3]):
                yield name
        elif top not in PURE_LIBRARIES:
            yield name
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Call):
            called = getattr(node.func, "id", None) or getattr(node.func, "attr", None)
            if called in WORLDLY_NAMES:
                yield called


def package_of(path):
    return ".".join(["kya", *path.relative_to(ROOT).parts[:-1]])


@pytest.mark.parametrize("path", [each for package in MAY_IMPORT for each in sources(package)])
def test_imports_run_downward(path):
    ours = [name for name in imports(path.read_text(), package_of(path)) if name.startswith("kya.")]
    assert {name.split(".")[1] for name in ours} <= MAY_IMPORT[path.relative_to(ROOT).parts[0]]


@pytest.mark.parametrize("path", sources("projections"))
def test_a_projection_reads_no_clock_file_network_or_randomness(path):
    assert list(impurities(path.read_text(), package_of(path))) == []


@pytest.mark.parametrize(
    "text",
    ["import time", "from random import random", "open('f')", "from ..ledger.files import locked"],
)
def test_the_purity_check_can_fail(text):
    assert list(impurities(text, "kya.projections"))
