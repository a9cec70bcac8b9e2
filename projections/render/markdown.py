"""Others' text in GitHub's Markdown. It makes no markup, link or mention."""

import re

from .text.layout import printable

# Outside a code span, GitHub would turn these into links, whatever is escaped.
_LINKABLE = re.compile(r"(?<![\w.+:/@-])([\w.+:/@-]*(?:@|://|www\.)[\w.+:/@-]*)", re.IGNORECASE)
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~#$]|^\s*[-+=]|^\s*\d+[.)](?!\S)")


def escaped(text: str) -> str:
    """Return one line that renders as the text itself, in a table's cell too."""
    pieces = _LINKABLE.split(printable(text))
    return "".join(
        f"`{piece}`" if number % 2 else _MARKUP.sub(_backslashed, piece)
        for number, piece in enumerate(pieces)
    )


def _backslashed(found: re.Match[str]) -> str:
    return f"{found[0][:-1]}\\{found[0][-1]}"
