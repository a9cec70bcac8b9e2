"""Windows has no `fcntl`, no process groups, and no way to open a folder as a file."""

import os

from ..format.errors import RefusedError

IS_POSIX = hasattr(os, "O_DIRECTORY")


def require_posix(what: str, instead: str = "run it on Linux, as under WSL") -> None:
    if not IS_POSIX:
        raise RefusedError(f"{what} does not work on Windows; {instead}")
