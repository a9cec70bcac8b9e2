"""The elements of a JUnit file that may be larger than memory."""

from collections.abc import Iterator
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import Element, ParseError, iterparse

from defusedxml import DTDForbidden, ElementTree

from .....ledger.format.errors import RefusedError
from .....ledger.machine.files import open_text

SUITE_TAGS = ("testsuites", "testsuite")
_MAX_DEPTH = 64


class _OtherXmlError(RefusedError):
    """The file is another kind of XML."""


class _WithoutDoctype:
    """A file whose start passes through defusedxml before the quicker parser is given it.

    Entities need a DOCTYPE, which can only stand before the root. From there on, `guard` may go.
    """

    def __init__(self, file: IO[Any]) -> None:
        self._file = file
        self.guard: ElementTree.XMLParser | None = ElementTree.XMLParser(forbid_dtd=True)

    def read(self, size: int = -1, /) -> Any:
        data = self._file.read(size)
        with suppress(ParseError):  # the other parser comes to the same place, and says it in turn
            if self.guard and data:
                self.guard.feed(data)
            elif self.guard:
                self.guard.close()
        return data


def is_report(path: Path) -> bool:
    """An XML file too damaged to tell is taken for a report, since it may have held failures."""
    if path.suffix.lower() != ".xml":
        return False
    try:
        next(parts(path))
    except RefusedError as error:
        return not isinstance(error, _OtherXmlError)
    return True


def parts(path: Path) -> Iterator[tuple[str, Element]]:
    """Yield each suite's "start" and "end", each "case", each other "child" of a suite, and each
    "comment". All are then dropped, so that memory holds one test's output.
    """
    parents: list[Element] = []
    for event, element in _parsed(path):
        if event == "comment":
            yield event, element
        elif event == "start":
            if "}" in element.tag:
                element.tag = element.tag.rpartition("}")[2]
            if not parents and element.tag not in SUITE_TAGS:
                raise _OtherXmlError(f"it is XML, but not JUnit: its root is <{element.tag:.80}>")
            if len(parents) == _MAX_DEPTH:
                raise RefusedError(f"it is nested more than {_MAX_DEPTH} levels deep")
            parents.append(element)
            if element.tag in SUITE_TAGS:
                yield event, element
        else:
            parents.pop()
            if element.tag in SUITE_TAGS:
                yield event, element
            elif element.tag == "testcase":
                yield "case", element
            elif parents[-1].tag in SUITE_TAGS:
                yield "child", element
            else:
                continue
            if parents:
                parents[-1].remove(element)


def _parsed(path: Path) -> Iterator[tuple[str, Element]]:
    """PowerShell saves as UTF-16, and leaves a declaration that still says UTF-8."""
    with path.open("rb") as binary:
        is_wide = b"\0" in binary.peek(4)[:4]
        with open_text(path) if is_wide else nullcontext(binary) as file:
            try:
                guarded = _WithoutDoctype(file)
                events = iterparse(guarded, ("start", "end", "comment"))
                for event in events:
                    yield event
                    if event[0] == "start":
                        break
                guarded.guard = None
                yield from events
            except DTDForbidden as error:
                kind = RefusedError if error.name in SUITE_TAGS else _OtherXmlError
                raise kind("it has a DOCTYPE, which JUnit XML never needs; remove it") from None
            except ParseError as error:
                raise RefusedError(f"it is not valid XML, or was cut short ({error})") from None
            except (LookupError, ValueError) as error:  # how expat rejects a declared encoding
                raise RefusedError(f"its encoding cannot be read ({error!s:.80})") from None
