"""Results as pages that need no script and no network. Jinja2 escapes every value."""

from dataclasses import dataclass

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..text.layout import printable
from .blocks import Link, Page


@dataclass(frozen=True)
class Site:
    """The dashboard around a page. `at` is the earlier head, if any, that its links stay on.

    They also carry the `token`, if the reader brought it.
    """

    tabs: list[Link]
    current: str
    origin: str = ""
    head: str = ""
    at: int | None = None
    refresh: bool = False
    token: str | None = None


def _as_text(value: object) -> object:
    """Markup, which only our own templates make, is a subclass of str and passes as it is."""
    return printable(value) if type(value) is str else value


_TEMPLATES = Environment(
    loader=PackageLoader(__name__, "."),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_as_text,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["kind"] = lambda value: type(value).__name__


def as_html(page: Page, site: Site | None = None) -> str:
    return _TEMPLATES.get_template("page.html").render(page=page, site=site)
