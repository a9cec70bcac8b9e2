"""Read a Harbor job: an item for each trial that it planned."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from .....ledger.format.errors import RefusedError
from .....ledger.format.times import millis
from .....projections.evidence.builds import UNSPECIFIED
from ..eval_logs import EvalLog, FileSigns, Item, LogReader, ReadOptions, fingerprint
from ..junit.times import Stamp, read_stamp
from ..score_sheets import ERROR, MISSING, WRONG, Mark, MarkedCase, by_scorer, mark_of, numbered
from ..settings import behaviour_of, weighted_digest
from .files import JOB_SIGN, TRIAL_SIGN, HarborFiles, read_files, runs_around
from .shapes import HarborLockedTrial, HarborTrial

_REWARD = "reward"
_UNNAMED = "(a trial that never ran)"


def read(paths: Sequence[Path], options: ReadOptions) -> EvalLog:
    whole = read_files(paths)
    agent = _chosen_agent(whole, options.provider)
    planned = [each for each in whole.lock.trials if _identity(each.agent) == _identity(agent)]
    trials = [each for each in whole.trials if _identity(each.config.agent) == _identity(agent)]
    cases = list(numbered(_cases(whole, planned, trials)))
    times = _times(whole, trials)
    sources = {each.task.source for each in planned} or {each.source for each in trials}
    return EvalLog(
        # Resuming a job keeps its id, and replaces some of its trials.
        run=fingerprint([whole.job.id, sorted(trial.id for trial in trials)])[:32],
        series=fingerprint([whole.job.id, _identity(agent)])[:32],
        task="+".join(sorted(filter(None, sources))) or "harbor",
        task_digest=fingerprint(sorted(set(map(_terms, planned)))),
        questions=weighted_digest(map(_question, planned)) if planned else None,
        scored=by_scorer(cases, [] if any(case.marks for case in cases) else [_REWARD]),
        started_at=min(times).time if times else None,
        ended_at=max(times).time if times else None,
        zone_unknown=any(stamp.zone_unknown for stamp in times),
        broke_off=_broke_off(trials, unrun=len(cases) - len(trials)),
        model=str(agent.get("model_name") or UNSPECIFIED),
        harness_version=(whole.lock.harbor and whole.lock.harbor.version) or UNSPECIFIED,
        config={"agent": _identity(agent)},
        notes=list(_notes(whole, trials)),
    )


def agents_of(files: HarborFiles) -> dict[str, Mapping[str, Any]]:
    """Name each agent as `--provider` does. Two that differ only in settings are numbered."""
    given = [*(each.agent for each in files.lock.trials), *(t.config.agent for t in files.trials)]
    agents = {_identity(agent): agent for agent in given}.values()
    names = [
        "/".join(
            map(str, filter(None, [a.get("name") or a.get("import_path"), a.get("model_name")]))
        )
        for a in agents
    ]
    return {
        f"{name}#{names[: place + 1].count(name)}" if names.count(name) > 1 else name: agent
        for place, (name, agent) in enumerate(zip(names, agents, strict=True))
    }


def _chosen_agent(files: HarborFiles, wanted: str | None) -> Mapping[str, Any]:
    agents = agents_of(files)
    if wanted is None and len(agents) < 2:
        return next(iter(agents.values()), {})
    if wanted not in agents:
        problem = "several agents" if wanted is None else f"no agent {wanted}"
        raise RefusedError(f"the job has {problem}; choose with --provider: {', '.join(agents)}")
    return agents[wanted]


def _identity(agent: Mapping[str, Any]) -> str:
    settings = [agent.get(name) or None for name in ("name", "import_path", "model_name", "kwargs")]
    return fingerprint(behaviour_of(settings))


def _cases(
    whole: HarborFiles, planned: Sequence[HarborLockedTrial], trials: Sequence[HarborTrial]
) -> Iterator[MarkedCase]:
    sources = defaultdict[str, set[str | None]](set)
    for name, source in [
        *((each.task.name, each.task.source) for each in planned),
        *((trial.locked_name, trial.source) for trial in trials),
    ]:
        sources[name].add(source)

    def item_id(name: str, source: str | None) -> str:
        return f"{source}/{name}" if source and len(sources[name]) > 1 else name

    unrun = Counter(item_id(each.task.name, each.task.source) for each in planned)
    is_share = all((trial.rewards.get(_REWARD) or 0) <= 1 for trial in trials)
    # Errors come last, so that the other trials keep their places when a resumed job drops them.
    for trial in sorted(
        trials, key=lambda each: (not each.is_sound, each.started_at or "", each.id)
    ):
        unrun[name := item_id(trial.locked_name, trial.source)] -= 1
        if whole.lock.trials and unrun[name] < 0:
            raise RefusedError(f"its lock.json does not plan the trial {trial.trial_name!r:.60}")
        item = Item(name, "error", execution=trial.id, cost_usd=trial.cost_usd)
        yield MarkedCase(replace(item, duration_ms=_duration(trial)), _marks(trial, is_share))
    unnamed = whole.job.n_total_trials - max(len(whole.lock.trials), len(whole.trials))
    for name in [*unrun.elements(), *[_UNNAMED] * unnamed]:
        yield MarkedCase(Item(name, "missing"))


def _marks(trial: HarborTrial, is_share: bool) -> dict[str, Mark]:
    """A trial with an error, or the work of an earlier job, can only count against the build."""
    marks = {
        name: mark_of(reward, one_is_right=is_share and name == _REWARD)
        for name, reward in trial.rewards.items()
    }
    if not trial.is_sound:
        return {n: m if m == WRONG and trial.reward_valid else ERROR for n, m in marks.items()}
    if trial.config.source_trial:
        return {name: mark if mark == WRONG else MISSING for name, mark in marks.items()}
    return marks


def _terms(trial: HarborLockedTrial) -> str:
    hints = [each.get("digest") for each in trial.extra_instructions or ()]
    return fingerprint([trial.timeout_multiplier, trial.agent_timeout_multiplier, hints])


def _question(trial: HarborLockedTrial) -> str:
    return fingerprint([trial.task.digest, _terms(trial)])


def _stamps(*texts: str | None) -> list[Stamp]:
    return [stamp for text in texts if text and (stamp := read_stamp(text))]


def _times(whole: HarborFiles, trials: Sequence[HarborTrial]) -> list[Stamp]:
    """The job's own times have no zone."""
    found = _stamps(*(time for trial in trials for time in (trial.started_at, trial.finished_at)))
    return found or _stamps(whole.lock.created_at) or _stamps(whole.job.started_at)


def _duration(trial: HarborTrial) -> float | None:
    times = _stamps(trial.started_at, trial.finished_at)
    return millis(times[1].time) - millis(times[0].time) if len(times) == 2 else None


def _broke_off(trials: Sequence[HarborTrial], unrun: int) -> str | None:
    if unrun:
        return f"the job was stopped, and {unrun} planned trial(s) have no result"
    if cancelled := sum("CancelledError" in trial.errors for trial in trials):
        return f"the job was stopped, and {cancelled} trial(s) were cancelled"
    if regraded := sum(bool(trial.config.source_trial) for trial in trials):
        return f"{regraded} trial(s) of an earlier job were graded again, and not run"
    return None


def _notes(whole: HarborFiles, trials: Sequence[HarborTrial]) -> Iterator[str]:
    errors = Counter(trial.errors[0] for trial in trials if trial.errors)
    if errors:
        kinds = ", ".join(f"{count} {name:.60}" for name, count in errors.most_common(5))
        yield f"{errors.total()} trial(s) ended in an error, and pass nothing: {kinds}."
    if retries := whole.job.stats.n_retries:
        yield f"Harbor ran {retries} trial(s) again after an error, and deleted the first tries."


READER = LogReader(
    format="harbor",
    title="a Harbor job",
    signs=FileSigns(members=(JOB_SIGN, TRIAL_SIGN)),
    read=read,
    options=("scorers", "pass_score", "provider"),
    runs_around=runs_around,
)
