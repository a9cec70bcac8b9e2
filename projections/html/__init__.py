"""Results as offline pages. Jinja2 escapes every value."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from ...ledger.canonical import Json

_TEMPLATES = Environment(
    loader=PackageLoader(__name__, "."), autoescape=True, undefined=StrictUndefined
)


def assessment_page(report: Json) -> str:
    return _TEMPLATES.get_template("assessment.html").render(report)
