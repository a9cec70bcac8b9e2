"""Inputs that are far larger than the memory cap, and cost little to make."""

import os
from pathlib import Path

import pytest

from tests.torture.limits.capped import MEMORY
from tests.torture.scale import FULL

costly = pytest.mark.skipif(not FULL, reason="takes seconds; set KYA_TORTURE=full")


def endless(name, start=b"", size=4 * MEMORY):
    """A sparse file: `start`, and then zero bytes with no line end."""
    Path(name).write_bytes(start)
    os.truncate(name, size)


def nested(levels):
    return "[" * levels + "]" * levels


def tiny_values(characters):
    """The JSON that takes most memory for its length: some 25 bytes for each character."""
    return "[" + "[]," * (characters // 3) + "[]]"
