"""A package's public names, each imported on first use: start-up is most of a command's time."""

import ast
from functools import cached_property
from importlib import import_module
from pathlib import Path


class PublicNames:
    """They are listed once, in the `__init__.pyi` that type checkers read."""

    def __init__(self, package: str, init_file: str) -> None:
        self._package, self._init_file = package, init_file

    @cached_property
    def _homes(self) -> dict[str, str]:
        listing = ast.parse(Path(self._init_file).with_suffix(".pyi").read_bytes())
        return {
            alias.name: "." * line.level + str(line.module)
            for line in listing.body
            if isinstance(line, ast.ImportFrom)
            for alias in line.names
        }

    def listed(self) -> list[str]:
        return sorted(self._homes)

    def find(self, name: str) -> object:
        if name == "__all__":
            return self.listed()
        if name not in self._homes:
            raise AttributeError(f"module {self._package!r} has no attribute {name!r}")
        return getattr(import_module(self._homes[name], self._package), name)
