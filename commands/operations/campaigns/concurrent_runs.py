"""Put a run's checks to an agent, several at a time. Whatever it does becomes an observation."""

import time
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field

from ....ledger.format.errors import RefusedError
from ....ledger.records.filing import untyped
from ....projections.campaigns.scenarios.forms import ScenarioObservation
from ....projections.campaigns.scenarios.responses import checked_response
from ....projections.campaigns.scenarios.runs import ScenarioRun
from ...connectors.agents.protocol import Adapter, AdapterError

# How often a wait looks up to see whether it was asked to stop.
_POLL_SECONDS = 0.1


@dataclass
class RunInProgress:
    """A run in progress. `details` has the adapter's first words on each error, never stored."""

    run: ScenarioRun
    answers: dict[str, ScenarioObservation] = field(default_factory=dict)
    details: dict[str, str] = field(default_factory=dict)

    @property
    def observations(self) -> list[ScenarioObservation]:
        """One for each check, in profile order, once the run is over."""
        return [self.answers[check_id] for check_id in self.run.evaluator.checks]


def run_concurrently(
    adapter: Adapter,
    begin: Callable[[], ScenarioRun | None],
    *,
    jobs: int,
    stopped: Callable[[], bool],
    progress: Callable[[int], object],
) -> Generator[RunInProgress, None, None]:
    """Yield each run once all its checks have an observation.

    `begin` is called, on this thread, only when a call could start at once, so as few runs as
    possible are open. Once `stopped`, the checks that are left are observed as ABORTED.
    """
    waiting: deque[tuple[RunInProgress, str]] = deque()
    flying: dict[Future[tuple[ScenarioObservation, str]], RunInProgress] = {}
    with ThreadPoolExecutor(jobs) as pool:
        try:
            while True:
                while len(flying) < jobs:
                    if not waiting:
                        if stopped() or (run := begin()) is None:
                            break
                        running = RunInProgress(run)
                        waiting.extend((running, check_id) for check_id in run.evaluator.checks)
                    running, check_id = waiting.popleft()
                    flying[pool.submit(_observe, adapter, running.run, check_id, stopped)] = running
                if not flying:
                    return
                if stopped():
                    adapter.cancel()
                for call in wait(flying, _POLL_SECONDS, FIRST_COMPLETED).done:
                    running = flying.pop(call)
                    progress(1)
                    if _note(running, *call.result()):
                        yield running
        finally:
            if flying:
                adapter.cancel()


def _note(running: RunInProgress, observation: ScenarioObservation, detail: str) -> bool:
    """Keep an observation, and tell whether it was the last."""
    running.answers[observation["scenarioId"]] = observation
    if observation["error"] and detail:
        running.details.setdefault(observation["error"], detail)
    return len(running.answers) == len(running.run.evaluator.checks)


def _observe(
    adapter: Adapter, run: ScenarioRun, check_id: str, stopped: Callable[[], bool]
) -> tuple[ScenarioObservation, str]:
    if stopped():
        return run.unanswered(check_id, "ABORTED", 0), ""
    request = run.request(check_id)
    began = time.perf_counter()
    try:
        response = adapter.respond(untyped(request))
        latency = _since(began)
    except AdapterError as error:
        return run.broken_off(check_id, error.code, error.partial, _since(began)), error.detail
    except (Exception, SystemExit) as error:
        # Only the type: the message of an unforeseen error could hold a credential.
        return run.unanswered(check_id, "ADAPTER_ERROR", _since(began)), type(error).__name__
    try:
        response = checked_response(response)
    except RefusedError as error:
        return run.unanswered(check_id, "INVALID_RESPONSE", latency), str(error)
    return run.answered(check_id, response, latency), ""


def _since(began: float) -> float:
    return (time.perf_counter() - began) * 1000
