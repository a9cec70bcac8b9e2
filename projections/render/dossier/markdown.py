"""A page as GitHub's Markdown. Others' text makes no markup, link or mention."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ..html import blocks as b
from ..markdown import escaped
from ..text.layout import printable
from .words import aside, per_mille

_BAR_CELLS = 20


def as_markdown(page: b.Page) -> str:
    answer = f": {escaped(page.answer.text)}" if page.answer else ""
    parts = [f"# {escaped(page.title)}{answer}", *map(_block, page.lead)]
    for section in page.sections:
        if blocks := list(filter(None, map(_block, section.blocks))):
            parts += [f"## {escaped(section.title)}", *blocks]
    return "\n\n".join(filter(None, parts)) + "\n"


def _block(block: b.Block) -> str:
    match block:
        case b.Paragraph(content=b.Aside(content=remark)):
            return _inline(remark)
        case b.Paragraph():
            return _inline(block.content)
        case b.Notice():
            return f"> {_inline(block.content)}"
        case b.Items():
            return "\n".join(f"- {_inline(entry)}" for entry in block.entries)
        case b.Heading():
            return f"### {escaped(block.text)}"
        case b.Groups():
            lines = (_inline((label, ": ", *_listed(each))) for label, each in block.entries)
            return "\n".join(f"- {line}" for line in lines)
        case b.Facts():
            return "\n".join(f"- {_inline((name, ': ', value))}" for name, value in block.pairs)
        case b.Table():
            return _table(block.columns, block.rows)
        case b.Figures():
            names, *rows = zip(*block.entries, strict=True)
            return _table(names, rows)
        case b.Chart():
            shown, unit = (per_mille, "Rate") if block.in_percent else (str, "Of 1000")
            bars = [
                (name, _bar(at), (shown(at.value), aside(note))) for name, at, note in block.rows
            ]
            return _table(("", "█ {}, ▒ {}".format(*block.key), unit), bars)
        case b.Listing():
            fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", "".join(block.lines))))
            return "\n".join([fence, *map(printable, block.lines), fence])
    return ""  # a timeline only redraws its tables, and the rest belong to the dashboard


def _listed(members: Sequence[b.Inline]) -> list[b.Inline]:
    return [part for member in members for part in (", ", member)][1:]


def _table(columns: Sequence[str], rows: Iterable[Sequence[b.Inline]]) -> str:
    heading, *body = ("| " + " | ".join(map(_inline, row)) + " |" for row in (columns, *rows))
    return "\n".join([heading, "|---" * len(columns) + "|", *body])


def _bar(span: b.Range) -> b.Code:
    low, value, high = (round(n * _BAR_CELLS / 1000) for n in (span.low, span.value, span.high))
    if span.low == span.value:
        return b.Code(("█" * value).ljust(high, "▒").ljust(_BAR_CELLS, "·"))
    return b.Code((("·" * low).ljust(value - 1, "▒") + "█").ljust(high, "▒").ljust(_BAR_CELLS, "·"))


def _inline(content: b.Inline) -> str:
    """Neighbouring strings are escaped as one, so that no link forms across their border."""
    done, plain = [], ""
    for part in _flat(content):
        if isinstance(part, b.Code) and re.fullmatch(r"[^`|\\]+", printable(part.text)):
            done += [escaped(plain), f"`{part.text}`"]
            plain = ""
        elif isinstance(part, b.Badge):
            done += [escaped(plain), f"**{escaped(part.text)}**"]
            plain = ""
        else:
            plain += part if isinstance(part, str) else part.text
    return "".join([*done, escaped(plain)]).strip()


def _flat(content: b.Inline) -> Iterator[str | b.Code | b.Badge]:
    match content:
        case tuple():
            for part in content:
                yield from _flat(part)
        case b.Link():
            yield from _flat(content.label)
        case b.Aside():
            yield from _flat((" (", content.content, ")"))
        case b.Quote():
            yield f" “{' '.join(content.text.splitlines())}”"
        case b.Range():
            yield str(content.value)
        case _:
            yield content
