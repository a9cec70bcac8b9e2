"""The few layouts that every command's text shares."""

from collections.abc import Iterable, Mapping, Sequence

from ...ledger.canonical import Json

UNPINNED = (
    "Completeness not checked: without --pin or --head, a cut or forked history would go unnoticed."
)


def short(digest: str) -> str:
    """Enough to tell digests apart by eye. Where one is to be copied, print all of it."""
    return digest[:12]


def indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def table(rows: Iterable[Sequence[object]]) -> list[str]:
    """Align columns. A row whose last cell is None is left out."""
    cells = [[str(cell) for cell in row] for row in rows if row[-1] is not None]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def counted(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{number} {name}" for name, number in counts.items())


def first_few(names: Sequence[str], shown: int = 6) -> str:
    more = f" and {len(names) - shown} more" if len(names) > shown else ""
    return ", ".join(names[:shown]) + more


def head_row(result: Json) -> tuple[str, str]:
    return "head", f"{result['head']} (event {result['headSeq']}, {result['headAt']})"


def completeness(result: Json) -> list[str]:
    return [] if result["completeness"] == "checked" else [UNPINNED]
