"""One line about a run that was just recorded."""

from collections import Counter

from ...campaigns.logged_runs import LoggedRun
from .layout import printable

_WORDS = {"pass": "passed", "fail": "failed", "error": "with an error"}


def run_line(run: LoggedRun, planned_size: str | None = None) -> str:
    parts = []
    for each in run.results:
        counts = Counter(item.outcome for item in each.items)
        found = ", ".join(f"{n} {_WORDS.get(name, name)}" for name, n in counts.most_common())
        parts.append(f"{each.scorer}: {found}" if len(run.results) > 1 else found)
    size = f" ({planned_size})" if planned_size else ""
    broke_off = f" It broke off: {run.broke_off}." if run.broke_off else ""
    return printable(f"kya: recorded {run.task}{size}: {'; '.join(parts)}.{broke_off}")
