"""Say what became of each log, and leave the starter files that fit it."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import cast

from ....ledger.format.canonical import digest
from ....ledger.format.errors import StorageError
from ....ledger.ledger import Ledger
from ....ledger.machine.files import os_errors
from ....ledger.records.kya import Manifest
from ....projections.campaigns.import_forms import (
    ImportedLog,
    ImportReport,
    ScorerCounts,
    StarterFiles,
)
from ....projections.campaigns.logged_runs import LoggedRun
from ....projections.evidence.builds import build_name
from .batches import PreparedLog, RecordedBatch, TakenLog
from .import_records import Recorded


def report_on(ledger: Ledger, batch: RecordedBatch, other_files: Sequence[Path]) -> ImportReport:
    logs = [_described(ledger, each, is_alone=len(batch.taken) == 1) for each in batch.taken]
    counts, manifest = Counter[str](), batch.taken[-1].recorded.manifest
    for log in logs:
        counts.update(log["counts"])
    return {
        "head": batch.head,
        "agent": manifest["agent"]["id"],
        "build": build_name(cast(Manifest, manifest)),
        "counts": dict(counts),
        "conflicts": [conflict for log in logs for conflict in log["conflicts"]],
        "logs": logs,
        "passedOver": [
            {"path": str(each.log.name), "reason": each.reason} for each in batch.passed_over
        ],
        "otherFiles": list(map(str, other_files)),
    }


def _described(ledger: Ledger, taken: TakenLog, *, is_alone: bool) -> ImportedLog:
    prepared, recorded = taken.prepared, taken.recorded
    run, drafted_before = prepared.request.run, prepared.contracts.policies.paths()
    files = _starter_files(ledger, taken, is_alone=is_alone)
    notes = [*_notes(run, recorded), *_kept_terms(prepared)]
    is_news = is_alone and not run.broke_off  # what a broken run lacks is no change to accept
    if is_news and drafted_before and Path(files["policy"]) not in drafted_before:
        notes.append(_why_drafted(Path(files["policy"]), recorded))
    return {
        "path": str(prepared.log.name),
        "status": recorded.status,
        "format": run.format,
        "task": run.task,
        "agent": recorded.manifest["agent"]["id"],
        "subject": digest(recorded.manifest),
        "campaign": recorded.campaign,
        "attempt": recorded.attempt,
        "afterTheFact": recorded.after_the_fact,
        "brokeOff": run.broke_off,
        "ranAt": run.ended_at,
        "evaluatorDigest": recorded.evaluator.digest,
        "questions": run.questions,
        "passRate": str(recorded.evaluator.pass_rate),
        "counts": recorded.counts,
        "scorers": _by_scorer(run),
        "checks": recorded.outcomes,
        "conflicts": list(recorded.conflicts),
        "original": taken.original,
        "files": files,
        "notes": notes,
    }


def _starter_files(ledger: Ledger, taken: TakenLog, *, is_alone: bool) -> StarterFiles:
    """Of several logs, a build is asked for by name, and a run that broke off fits no policy."""
    prepared, recorded = taken.prepared, taken.recorded
    if prepared.request.run.broke_off and not is_alone:
        return {}
    try:
        with os_errors("save the agent's files"):
            contract = prepared.contracts.of(recorded.manifest, recorded.evaluator)
            if is_alone:
                return contract.save(ledger, recorded.manifest)
            return contract.save_terms(ledger, recorded.manifest["agent"]["id"])
    except StorageError as error:
        name = prepared.log.name
        raise StorageError(f"{name} was recorded, but {error}; import it again") from None


def _by_scorer(run: LoggedRun) -> list[ScorerCounts]:
    counts: dict[tuple[str | None, bool], Counter[str]] = {}
    for each in run.results:
        counts.setdefault((each.scorer, bool(each.check_id)), Counter()).update(each.counts)
    return [
        {"scorer": scorer, "judged": judged, "counts": dict(found)}
        for (scorer, judged), found in counts.items()
    ]


def _kept_terms(prepared: PreparedLog) -> Iterator[str]:
    given, terms = prepared.given, prepared.choices.terms
    kept = [f"--pass-rate {terms.pass_rate}"] if terms.pass_rate != given.pass_rate else []
    kept += [f"--scorer {name}" for name in terms.scorers if not given.scorers]
    kept += [f"--pass-score {least}" for least in sorted(set(terms.pass_scores.values()))]
    if kept and not prepared.request.campaign:
        yield f"Its receipts keep the task's earlier {' '.join(kept)}."


def _notes(run: LoggedRun, recorded: Recorded) -> Iterator[str]:
    yield from run.notes
    if not run.ended_at and not recorded.dated:
        yield "It does not say when it ran, so it cannot score. Import it again with --ran-at."
    if run.zone_unknown:
        yield "Its time has no zone, so the earliest that it could mean is taken; see --ran-at."
    if run.questions and recorded.evaluator.is_v1 and recorded.status in ("imported", "retried"):
        yield "The first release made this plan, which names no questions. A new plan does."
    new = recorded.new_campaign
    if new and new.apart:
        yield (
            "The run that it retries had other questions or settings, or did not show them, "
            "so this is a campaign of its own."
        )
    for earlier in new.misread if new else ():
        yield (
            f"This run was misread when it was imported into campaign {earlier.account.campaign.id}"
            ". A correction puts that attempt in doubt. If the verdict still holds it against the "
            "build, `kya policy waive` sets it aside."
        )


def _why_drafted(policy: Path, recorded: Recorded) -> str:
    new = recorded.new_campaign
    change = new and new.last and new.evaluator.change_since(new.last)
    if not change:
        return f"{policy.name} is new: it fits this run, and has your edits to the other policies."
    return (
        f"This run differs from the task's last: {change}. {policy.name} is drafted for it, with "
        "your edits. To update a policy of your own, run: "
        "kya policy accept FILE --subject "
        + shlex.quote(build_name(cast(Manifest, recorded.manifest)))
    )
