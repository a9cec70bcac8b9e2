"""The pages that `make docs` writes from the code."""

from pathlib import Path

from . import action, commands, limits, policy, python_api, records, triggers

DOCS = Path(__file__).parents[3] / "docs"
PAGES = {
    DOCS / "commands.md": commands.page,
    DOCS / "reference/action.md": action.page,
    DOCS / "reference/limits.md": limits.page,
    DOCS / "reference/policy.md": policy.page,
    DOCS / "reference/python.md": python_api.page,
    DOCS / "reference/records.md": records.page,
    DOCS / "reference/triggers.md": triggers.page,
}
