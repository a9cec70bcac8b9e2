"""What to suggest after an import or a draft, so that the suggested command is not refused."""

from ..campaigns.import_forms import ImportReport

_USUAL_RATE = "0.85"


def can_be_gated(build: str) -> bool:
    """A gate refuses a build that has no version."""
    return "@" in build


def rate_to_draft(report: ImportReport) -> str | None:
    """Return the lowest bar that the import set for an eval. Tests must all pass, and take none."""
    rates = {log["passRate"] for log in report["logs"] if log["format"] != "junit"}
    return min(rates - {"1"}, default=_USUAL_RATE) if rates else None
