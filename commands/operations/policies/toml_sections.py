"""A TOML file as a run of tables, each of which tomlkit edits on its own.

Given a whole file, tomlkit gathers the `[[tables]]` of one name, and adds a member below the
comment that introduces the next table. Both would part comments from what they are about.
"""

import re
from collections.abc import MutableMapping
from contextlib import suppress
from dataclasses import dataclass
from tomllib import TOMLDecodeError
from typing import Any

import tomlkit

from ...support.policy_files import parse_toml

TomlTable = MutableMapping[str, Any]


@dataclass
class _Section:
    """`rest` holds the comments and empty lines after the last member."""

    name: str | None
    header: str
    body: tomlkit.TOMLDocument
    rest: str = ""

    @classmethod
    def of(cls, header: str, lines: list[str]) -> "_Section":
        end = len(lines)
        while end and _is_filler(lines[end - 1]):
            end -= 1
        while not _parses("".join(lines[:end])):  # a long string's last line can start with #
            end += 1
        name = next(iter(parse_toml(header)), None)
        return cls(name, header, tomlkit.parse("".join(lines[:end])), "".join(lines[end:]))

    def text(self) -> str:
        return self.header + self.body.as_string() + self.rest


class TomlSections:
    def __init__(self, text: str) -> None:
        self._sections: list[_Section] = []
        header, lines = "", list[str]()
        for line in (f"{each}\n" for each in text.removesuffix("\n").split("\n")):
            if line.lstrip().startswith("[") and _parses(line) and _parses("".join(lines)):
                self._sections.append(_Section.of(header, lines))
                header, lines = line, []
            else:
                lines.append(line)
        self._sections.append(_Section.of(header, lines))
        self.top: TomlTable = self._sections[0].body

    def table(self, name: str) -> TomlTable:
        """Return `[name]`, which is added if there is none."""
        if name in self.top:
            inline: TomlTable = self.top[name]
            return inline
        found = self.tables(name)
        return found[0] if found else self._append(name, f"[{name}]\n")

    def tables(self, name: str) -> list[TomlTable]:
        """Return every `[[name]]`."""
        return [*self.top.get(name, ()), *(s.body for s in self._sections if s.name == name)]

    def add(self, name: str) -> TomlTable:
        """Return a new `[[name]]`."""
        if name not in self.top:
            return self._append(name, f"[[{name}]]\n")
        self.top[name].append(tomlkit.inline_table())
        return self.tables(name)[-1]

    def remove(self, name: str, table: TomlTable) -> None:
        """The comments around a table stay, since they may be about its neighbours."""
        if name in self.top:
            self.top[name].remove(table)
        for section in self._sections:
            if section.body is table:
                comments = re.findall(r"(?m)^[ \t]*#.*\n", section.body.as_string())
                section.name, section.header, section.body = None, "", tomlkit.document()
                section.rest = "".join(comments) + section.rest.lstrip("\n")

    def text(self) -> str:
        return "".join(section.text() for section in self._sections)

    def _append(self, name: str, header: str) -> TomlTable:
        gap = "" if self.text().endswith("\n\n") else "\n"
        self._sections.append(_Section(name, gap + header, tomlkit.document()))
        return self._sections[-1].body


def _is_filler(line: str) -> bool:
    return line.strip()[:1] in ("", "#")


def _parses(text: str) -> bool:
    with suppress(TOMLDecodeError):
        parse_toml(text)
        return True
    return False
