"""Put a run's checks to an agent, several at a time. Whatever it does becomes an observation."""

import time
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field

from ...ledger.canonical import Json
from ...ledger.errors import RefusedError
from ...projections.scenarios.responses import checked_response
from ...projections.scenarios.runs import Run
from ..agents.protocol import Adapter, AdapterError

# How often a wait looks up to see whether it was asked to stop.
_POLL_SECONDS = 0.1


@dataclass
class Sitting:
    """A run in progress. `details` has the adapter's first words on each error, never stored."""

    run: Run
    answers: dict[str, Json] = field(default_factory=dict)
    details: dict[str, str] = field(default_factory=dict)

    @property
    def observations(self) -> list[Json]:
        """One for each check, in profile order, once the sitting is over."""
        return [self.answers[check_id] for check_id in self.run.evaluator.checks]


def sit_all(
    adapter: Adapter,
    begin: Callable[[], Run | None],
    *,
    jobs: int,
    stopped: Callable[[], bool],
    progress: Callable[[int], object],
) -> Generator[Sitting, None, None]:
    """Yield each run once all its checks have an observation.

    `begin` is called, on this thread, only when a call could start at once, so as few runs as
    possible are open. Once `stopped`, the checks that are left are observed as ABORTED.
    """
    waiting: deque[tuple[Sitting, str]] = deque()
    flying: dict[Future[tuple[Json, str]], Sitting] = {}
    with ThreadPoolExecutor(jobs) as pool:
        try:
            while True:
                while len(flying) < jobs:
                    if not waiting:
                        if stopped() or (run := begin()) is None:
                            break
                        sitting = Sitting(run)
                        waiting.extend((sitting, check_id) for check_id in run.evaluator.checks)
                    sitting, check_id = waiting.popleft()
                    flying[pool.submit(_observe, adapter, sitting.run, check_id, stopped)] = sitting
                if not flying:
                    return
                if stopped():
                    adapter.cancel()
                for call in wait(flying, _POLL_SECONDS, FIRST_COMPLETED).done:
                    sitting = flying.pop(call)
                    progress(1)
                    if _note(sitting, *call.result()):
                        yield sitting
        finally:
            if flying:
                adapter.cancel()


def _note(sitting: Sitting, observation: Json, detail: str) -> bool:
    """Keep an observation, and tell whether it was the last."""
    sitting.answers[observation["scenarioId"]] = observation
    if observation["error"] and detail:
        sitting.details.setdefault(observation["error"], detail)
    return len(sitting.answers) == len(sitting.run.evaluator.checks)


def _observe(
    adapter: Adapter, run: Run, check_id: str, stopped: Callable[[], bool]
) -> tuple[Json, str]:
    if stopped():
        return run.unanswered(check_id, "ABORTED", 0), ""
    request = run.request(check_id)
    began = time.perf_counter()
    try:
        response = adapter.respond(request)
        latency = _since(began)
    except AdapterError as error:
        return run.unanswered(check_id, error.code, _since(began)), error.detail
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
