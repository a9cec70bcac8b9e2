"""Look up the runs that were imported for an agent, without reading all of its builds."""

from ....ledger.ledger import Ledger
from ....projections.campaigns.agent_runs import KnownRun, agent_needs, known_runs
from ....projections.evidence.outline import mark
from ....projections.evidence.subjects import Subject
from ...support.narrowing import Choose, Narrowed


def runs_since(ledger: Ledger, agent: str, log_format: str, time: str) -> list[KnownRun]:
    """Return those that ended at this time or later."""
    runs = _runs(ledger, agent, log_format, lambda outline, *_: outline.changed_since(time))
    return [each for each in runs if each.ended_at >= time]


def is_imported(ledger: Ledger, agent: str, log_format: str, run: str) -> bool:
    wanted = [mark(log_format, run)]
    runs = _runs(ledger, agent, log_format, lambda outline, *_: outline.importing_any_of(wanted))
    return any(each.run == run for each in runs)


def _runs(ledger: Ledger, agent: str, log_format: str, choose: Choose) -> list[KnownRun]:
    view = ledger.view(Narrowed(ledger, Subject(agent=agent), agent_needs(agent), choose))
    return list(known_runs(view, agent, log_format))
