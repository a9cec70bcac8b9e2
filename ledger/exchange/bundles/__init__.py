"""A bundle is one JSON Lines file: a whole ledger, or the streams that one question needs."""

from pathlib import Path

from ...machine.files import open_text

BUNDLE = "kya-ledger.bundle/v1"


def is_bundle(path: Path) -> bool:
    """Whether a file starts as a bundle of any version does, however it was saved."""
    with open_text(path) as file:
        return BUNDLE.removesuffix("v1") in file.readline(1 << 20)
