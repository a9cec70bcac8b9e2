"""The few layouts that every command's text shares."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

_Name = TypeVar("_Name", bound=str)

UNPINNED = (
    "Completeness not checked: without --pin or --head, a cut or forked history would go unnoticed."
)


def short(digest: str) -> str:
    """Enough to tell digests apart by eye. Where one is to be copied, print all of it."""
    return digest[:12]


def printable(text: str) -> str:
    """Spell out what could move the cursor, fake a line, or hide or reorder the text around it."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def table(rows: Iterable[Sequence[object]]) -> list[str]:
    """Align columns. A row whose last cell is None is left out."""
    cells = [[str(cell) for cell in row] for row in rows if row[-1] is not None]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def counted(counts: Mapping[_Name, int]) -> str:
    return ", ".join(f"{number} {name}" for name, number in counts.items())


def first_few(names: Sequence[str], shown: int = 6) -> str:
    return some_of(names, len(names), shown)


def some_of(names: Sequence[str], total: int, shown: int = 6) -> str:
    """List the first of `total` things, of which `names` may be only a part."""
    more = f" and {total - shown} more" if total > shown else ""
    return ", ".join(names[:shown]) + more


def head_row(result: Mapping[str, object]) -> tuple[str, str]:
    return "head", f"{result['head']} (event {result['headSeq']}, {result['headAt']})"


def completeness(result: Mapping[str, object]) -> list[str]:
    return [] if result["completeness"] == "checked" else [UNPINNED]
