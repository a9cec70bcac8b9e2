"""Sort promptfoo's rows by provider and prompt. Another provider is another subject."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from .....ledger.format.canonical import Json
from .....ledger.format.errors import RefusedError
from ....support.masking import mask
from ..eval_logs import fingerprint
from ..settings import behaviour_of
from .files import PromptfooResults
from .plan import PlannedTest
from .rows import ResultRow
from .shapes import PromptfooColumn


@dataclass
class PromptColumn:
    """One prompt as one provider was given it. `stated` is None where the file has only rows."""

    provider: str
    provider_id: str
    prompt_id: str
    prompt_label: str
    stated: PromptfooColumn | None = None
    rows: list[ResultRow] = field(default_factory=list)

    def runs(self, test: PlannedTest) -> bool:
        provider = self.provider, self.provider_id
        return self.is_among(test.prompts) and _is_among(provider, test.providers)

    def is_among(self, prompts: Any) -> bool:
        return _is_among((self.prompt_label, self.prompt_id), prompts)


@dataclass
class ProviderRun:
    """`settings` is the provider's entry in the config, if the file has it."""

    name: str
    settings: Json
    columns: list[PromptColumn] = field(default_factory=list)

    @property
    def rows(self) -> list[ResultRow]:
        return [row for column in self.columns for row in column.rows]

    @property
    def config(self) -> Json:
        prompts = [column.stated for column in self.columns if column.stated]
        settings = {
            "provider": [self.settings.get(name) or None for name in ("config", "transform")],
            "prompts": [[prompt.raw, prompt.config or None] for prompt in prompts],
        }
        return {"agent": fingerprint(behaviour_of(settings))} if prompts or self.settings else {}


def chosen_provider(results: PromptfooResults, wanted: str | None) -> ProviderRun:
    if not results.rows:
        raise RefusedError("it has no results")
    runs = _by_choice(_provider_runs(results))
    if wanted is None and len(runs) == 1:
        [wanted] = runs
    # A URL's password is masked in the message below, and the masked name is taken too.
    matches = [run for name, run in runs.items() if wanted in (name, mask(name))]
    if len(matches) == 1:
        if not matches[0].rows:
            raise RefusedError(f"it has no results for {mask(str(wanted))}")
        return matches[0]
    shared = [run.name for name, run in runs.items() if name != run.name]
    is_unknown = wanted and wanted not in shared and not matches
    problem = f"it has no provider {wanted}" if is_unknown else "it mixes providers"
    advice = " (those with one name are numbered in the config's order)" if shared else ""
    raise RefusedError(
        mask(f"{problem}; choose one with --provider: {', '.join(sorted(runs))}{advice}")
    )


def provider_choices(results: PromptfooResults) -> list[str]:
    """Return all that `--provider` takes."""
    return [name for name, run in _by_choice(_provider_runs(results)).items() if run.rows]


def _by_choice(runs: Sequence[ProviderRun]) -> dict[str, ProviderRun]:
    totals, seen = Counter(run.name for run in runs), Counter[str]()
    named = {}
    for run in runs:
        seen[run.name] += 1
        named[f"{run.name}#{seen[run.name]}" if totals[run.name] > 1 else run.name] = run
    if len(named) < len(runs):
        raise RefusedError("its providers cannot be told apart; give each a label of its own")
    return named


def _provider_runs(results: PromptfooResults) -> list[ProviderRun]:
    """Rows do not say which config of a provider they are from, but its columns stand together."""
    entries: dict[str, list[Json]] = {}
    for name, entry in _configured(results.providers):
        entries.setdefault(name, []).append(entry)
    runs: list[ProviderRun] = []
    begun: Counter[str] = Counter()
    latest: dict[str, tuple[ProviderRun, set[str]]] = {}
    for column in _columns(results):
        name, configs = column.provider, entries.get(column.provider, [])
        run, prompts = latest.get(name, (None, set()))
        is_new_prompt = column.prompt_id not in prompts
        fits = run and is_new_prompt and column.is_among(run.settings.get("prompts"))
        if not run or not (fits or len(configs) == 1):
            settings = configs[begun[name]] if begun[name] < len(configs) else {}
            run, prompts = latest[name] = ProviderRun(name, settings), set()
            runs.append(run)
            begun[name] += 1
        run.columns.append(column)
        prompts.add(column.prompt_id)
    # A provider may answer to another id than its config gives it.
    listed = [entry for _name, entry in _configured(results.providers)]
    if len(listed) == len(runs):
        for run, entry in zip(runs, listed, strict=True):
            run.settings = run.settings or entry
    return runs


def _configured(providers: Sequence[Any]) -> Iterator[tuple[str, Json]]:
    """A provider is written as an id, as an object with an id, or as an object under its id."""
    for given in providers:
        entry = given if isinstance(given, dict) else {"id": given}
        if "id" not in entry and len(entry) == 1:
            [(name, inner)] = entry.items()
            entry = {"id": name, **inner} if isinstance(inner, dict) else entry
        yield str(entry.get("label") or entry.get("id")), entry


def _columns(results: PromptfooResults) -> list[PromptColumn]:
    stated = dict(enumerate(results.columns))
    columns: dict[tuple[int, str, str], PromptColumn] = {}
    for row in results.rows:
        index = -1 if row.column is None else row.column
        key = index, row.provider, row.prompt_id if row.column is None else ""
        if key not in columns:
            columns[key] = PromptColumn(
                row.provider, row.provider_id, row.prompt_id, row.prompt_label, stated.get(index)
            )
        columns[key].rows.append(row)
    ids = {column.provider: column.provider_id for column in columns.values()}
    for index in stated.keys() - {key[0] for key in columns}:
        unrun = stated[index]
        provider_id = ids.get(unrun.provider, unrun.provider)
        column = PromptColumn(unrun.provider, provider_id, unrun.id, unrun.label, unrun)
        columns[index, unrun.provider, ""] = column
    return [columns[key] for key in sorted(columns)]


def _is_among(names: Sequence[str], references: Any) -> bool:
    """A reference is a whole name, the part before a colon, or a start followed by a star."""
    if not isinstance(references, list):
        return True
    return any(
        f"{name}:".startswith(reference[:-1] if reference.endswith("*") else f"{reference}:")
        for reference in map(str, references)
        for name in names
    )
