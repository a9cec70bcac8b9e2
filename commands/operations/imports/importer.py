"""Import eval logs, each as one attempt."""

from collections.abc import Mapping, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import cast

from ....ledger.format.errors import RefusedError
from ....ledger.format.keys import SigningKey
from ....ledger.format.times import to_time
from ....ledger.ledger import Ledger
from ....ledger.records.kya import MANIFEST_SHAPE, PROFILE_SHAPE
from ....projections.campaigns.import_forms import ImportedLog, ImportReport
from ....projections.evidence.builds import UNSPECIFIED
from ....projections.evidence.results import Result
from ...connectors.logs.finding import find_logs, split_by_run
from ...connectors.logs.readers import FoundLog, require_options_taken
from ...support.arguments import Document, File, Time, as_digest, as_document
from .batches import ReadLog, record_logs
from .choices import ImportChoices, Number, as_terms, options_given
from .earlier_runs import runs_since
from .reports import report_on


class Imported(Result):
    """Logs that `head` covers. `subject`, `campaign` and `policy` are for an import of one."""

    @property
    def report(self) -> ImportReport:
        return cast(ImportReport, self.json)

    @property
    def build(self) -> str:
        """As a verdict's subject: `bot@4f2c1`."""
        return self.report["build"]

    @property
    def logs(self) -> list[ImportedLog]:
        return list(self.report["logs"])

    @property
    def subject(self) -> str:
        return self._only_log()["subject"]

    @property
    def campaign(self) -> str:
        return self._only_log()["campaign"]

    @property
    def counts(self) -> dict[str, int]:
        """The items of all the logs: planned, pass, fail, error and missing."""
        return dict(self.report["counts"])

    @property
    def policy(self) -> Path:
        """The file of a policy that fits this import."""
        return Path(self._only_log()["files"]["policy"])

    @property
    def conflicts(self) -> list[str]:
        """The items that an earlier import of the same run recorded with another outcome."""
        return list(self.report["conflicts"])

    def _only_log(self) -> ImportedLog:
        if len(self.logs) > 1:
            raise RefusedError(f"{len(self.logs)} logs were imported; use .build, or each of .logs")
        return self.logs[0]


def import_log(
    ledger: Ledger,
    file: File | Sequence[File],
    *,
    agent: str | None = None,
    agent_version: str | None = None,
    manifest: Document | None = None,
    task: str | None = None,
    pass_rate: Number | None = None,
    scorers: Sequence[str] = (),
    pass_score: Number | None = None,
    provider: str | None = None,
    columns: Sequence[str] = (),
    profile: Document | None = None,
    item_checks: Mapping[str, str] | None = None,
    ran_at: Time | None = None,
    campaign: str | None = None,
    attempt: str | None = None,
    key: SigningKey | None = None,
) -> Imported:
    """Record the logs in one or more files and folders, in one commit. A repeat changes nothing.

    Name their subject with `agent`, a `manifest`, or the `campaign` whose plan they fill. Each of
    a table's `columns` is `ROLE=NAME`.
    """
    ledger.require_writable()
    if agent_version == "":
        raise RefusedError("the agent's version is empty; is a variable unset?")
    if attempt and not campaign:
        raise RefusedError("--attempt needs --campaign")
    paths = [Path(file)] if isinstance(file, str | PathLike) else list(map(Path, file))
    if not paths:
        raise RefusedError("name at least one log or folder")
    key, found = key or ledger.keys.load(), find_logs(paths, columns, are_one_task=bool(task))
    choices = ImportChoices(
        agent=agent,
        version=agent_version,
        manifest=None if manifest is None else as_document(manifest, MANIFEST_SHAPE, "manifest"),
        profile=None if profile is None else as_document(profile, PROFILE_SHAPE, "profile"),
        item_checks=item_checks or {},
        terms=as_terms(pass_rate, scorers, pass_score),
        task=task,
        campaign=as_digest(campaign, "campaign") if campaign else None,
        attempt=attempt,
    )
    require_options_taken(found.logs, options_given(choices.terms, provider, columns))
    logs = [run for log in found.logs for run in _runs_in(ledger, log, choices)]
    read = _read(logs, provider, task, to_time(ran_at) if ran_at else None)
    report = report_on(ledger, record_logs(ledger, read, choices, key), found.others)
    return Imported({**(report["logs"][0] if len(report["logs"]) == 1 else {}), **report})


def _runs_in(ledger: Ledger, log: FoundLog, choices: ImportChoices) -> list[FoundLog]:
    """A folder of reports may still hold those of runs that were imported before."""
    named = choices.manifest["agent"] if choices.manifest else {}
    agent, version = named.get("id", choices.agent), named.get("version", choices.version)
    if len(log.files) == 1 or not agent:
        return [log]
    known = partial(runs_since, ledger, agent, log.reader.format)
    return split_by_run(log, known, version or UNSPECIFIED)


def _read(
    logs: Sequence[FoundLog], provider: str | None, task: str | None, ran_at: str | None
) -> list[ReadLog]:
    runs = [log.read(provider=provider, task=task, ran_at=ran_at) for log in logs]
    # A report's name for its task is only a guess, which --task is there to overrule.
    tasks = {
        run.format if log.reader.run_files else f"{run.logged_task} ({run.format})"
        for log, run in zip(logs, runs, strict=True)
    }
    if task and len(tasks) > 1:
        raise RefusedError(
            f"--task would give one name to {len(tasks)} tasks ({', '.join(sorted(tasks)[:6])}); "
            "import the one to be named by itself"
        )
    return [
        ReadLog(run, log.name, log.original, log.folder)
        for log, run in zip(logs, runs, strict=True)
    ]
