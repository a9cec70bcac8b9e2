"""The two forms of promptfoo's results: `.json`, and `.jsonl`, which holds only the rows."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .....ledger.format.errors import RefusedError, UpgradeNeededError
from .....ledger.format.times import to_time
from ..checking import checked_as
from ..eval_logs import require_within_limit
from ..streaming import top_level_names, values_at, values_at_each
from .plan import ConfigTests
from .rows import ResultRow
from .shapes import PromptfooColumn, PromptfooOptions, PromptfooStats

DOCUMENT_SIGNS = ("evalId", "shareableUrl")
ROW_SIGN = "testIdx"

_VERSIONS = (2, 3)
# From the weakest to the strongest.
_OPTIONS = ("config.evaluateOptions", "config.commandLineOptions", "runtimeOptions")


@dataclass
class PromptfooResults:
    rows: list[ResultRow] = field(default_factory=list)
    columns: list[PromptfooColumn] = field(default_factory=list)
    providers: list[Any] = field(default_factory=list)
    tests: ConfigTests = field(default_factory=ConfigTests)
    options: PromptfooOptions = field(default_factory=PromptfooOptions)
    began: str | None = None

    def take_row(self, given: Any) -> None:
        self.rows.append(ResultRow.of(given, len(self.rows) + 1))
        require_within_limit(len(self.rows))


def read_results(path: Path) -> PromptfooResults:
    signs = (*DOCUMENT_SIGNS, ROW_SIGN)
    if next((name for name in top_level_names(path) if name in signs), None) != ROW_SIGN:
        return _read_document(path)
    results = PromptfooResults()
    for row in values_at(path, ""):
        results.take_row(row)
    return results


def _read_document(path: Path) -> PromptfooResults:
    results = PromptfooResults()
    takers = {
        "results.version": _require_known_version,
        "results.results.item": results.take_row,
        "config.tests.item": results.tests.take_test,
        "config.scenarios.item": results.tests.take_scenario,
        "config.defaultTest": results.tests.take_default,
    }
    small = ("results.timestamp", "results.prompts", "results.stats", "config.providers", *_OPTIONS)
    found: dict[str, Any] = {}
    for prefix, value in values_at_each(path, {*takers, *small}):
        found[prefix] = value
        if prefix in takers:
            takers[prefix](value)
    if "results.version" not in found:
        raise RefusedError("it has no `results.version`, which promptfoo's results always have")
    if began := checked_as(str, found.get("results.timestamp") or "", "its timestamp"):
        results.began = to_time(began)
    columns = found.get("results.prompts") or []
    results.columns = checked_as(list[PromptfooColumn], columns, "`results.prompts`")
    providers = found.get("config.providers") or []
    results.providers = providers if isinstance(providers, list) else [providers]
    options = (checked_as(dict[str, Any], found.get(name) or {}, f"`{name}`") for name in _OPTIONS)
    merged = {name: value for each in options for name, value in each.items()}
    results.options = checked_as(PromptfooOptions, merged, "its options")
    stats = checked_as(PromptfooStats, found.get("results.stats") or {}, "`results.stats`")
    _require_rows_for(stats, results.rows)
    return results


def _require_known_version(given: Any) -> None:
    version = checked_as(int, given, "`results.version`")
    if version > max(_VERSIONS):
        raise UpgradeNeededError(f"promptfoo's results version {version}")
    if version not in _VERSIONS:
        raise RefusedError(f"promptfoo's results version {version} is too old; run the eval again")


def _require_rows_for(stats: PromptfooStats, rows: list[ResultRow]) -> None:
    stated = stats.failures + stats.errors
    held = sum(row.item.outcome != "pass" for row in rows)
    if stated > held and stated + stats.successes > len(rows):
        raise RefusedError(
            f"its stats count {stated} failure(s) and error(s), but it has rows for {held}; "
            "export the whole run with `promptfoo export eval ID`"
        )
