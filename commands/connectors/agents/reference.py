"""The reference modes as an adapter. Their results are fixtures, never a real measurement."""

from typing import Any, cast

from ....ledger.format.canonical import Json
from ....ledger.format.errors import RefusedError
from ....projections.campaigns.scenarios.evaluator import Evaluator
from ....projections.campaigns.scenarios.fixtures import MODES, reference_response
from ....projections.campaigns.scenarios.forms import ScenarioRequest
from ...support.evaluators import core_evaluator
from .protocol import AdapterError, Origin

__all__ = ["MODES", "ReferenceAdapter"]


class ReferenceAdapter:
    """It answers from the evaluator's own key: the core one's, unless another is given."""

    def __init__(self, mode: str, *, evaluator: Evaluator | None = None) -> None:
        if mode not in MODES:
            raise RefusedError(f"{mode!r} is not a reference mode; choose {', '.join(MODES)}")
        self.mode = mode
        self.origin = Origin("fixture", f"reference-{mode}", mode=mode)
        self._evaluator = evaluator or core_evaluator()
        self._checks = {scenario.id: name for name, scenario in self._evaluator.scenarios.items()}

    def respond(self, request: Json) -> Any:
        check_id = self._checks.get(request["scenarioId"])
        if check_id is None:
            raise AdapterError("ADAPTER_ERROR", f"no reference answer for {request['scenarioId']}")
        return reference_response(
            self.mode, self._evaluator, check_id, cast(ScenarioRequest, request)
        )

    def cancel(self) -> None:
        """Answers are immediate, so there is nothing to stop."""
