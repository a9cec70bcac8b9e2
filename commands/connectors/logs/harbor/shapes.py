"""The parts of Harbor's files that are read."""

from decimal import Decimal
from pathlib import PureWindowsPath
from typing import Any

from msgspec import Struct


class HarborStats(Struct):
    n_completed_trials: int = 0
    # What older versions call `n_completed_trials`.
    n_trials: int = 0
    n_retries: int = 0


class HarborJob(Struct):
    id: str
    n_total_trials: int
    stats: HarborStats
    schema_version: int = 1
    started_at: str | None = None
    finished_at: str | None = None


class HarborLockedTask(Struct):
    name: str
    digest: str
    source: str | None = None


class HarborLockedTrial(Struct):
    task: HarborLockedTask
    agent: dict[str, Any]
    timeout_multiplier: Decimal = Decimal(1)
    agent_timeout_multiplier: Decimal | None = None
    extra_instructions: list[dict[str, Any]] | None = None


class HarborRelease(Struct):
    version: str | None = None


class HarborLock(Struct):
    trials: list[HarborLockedTrial] = []
    harbor: HarborRelease | None = None
    created_at: str | None = None


class HarborError(Struct):
    exception_type: str


class HarborVerdict(Struct):
    rewards: dict[str, Decimal | None] | None = None


class HarborUsage(Struct):
    cost_usd: Decimal | None = None


class HarborStep(Struct):
    agent_result: HarborUsage | None = None
    exception_info: HarborError | None = None


class HarborTaskId(Struct):
    path: str | None = None
    org: str | None = None
    name: str | None = None


class HarborTrialConfig(Struct):
    agent: dict[str, Any] = {}
    source_trial: Any = None


class HarborTrial(Struct):
    id: str
    task_name: str
    trial_name: str
    task_id: HarborTaskId
    config: HarborTrialConfig
    source: str | None = None
    verifier_result: HarborVerdict | None = None
    reward_valid: bool = True
    exception_info: HarborError | None = None
    agent_result: HarborUsage | None = None
    step_results: list[HarborStep] | None = None
    started_at: str | None = None
    finished_at: str | None = None

    @property
    def locked_name(self) -> str:
        """The lock knows a task by its folder or package, and not by the name in its task.toml."""
        task = self.task_id
        if task.path:
            name = PureWindowsPath(task.path).name
            return self.trial_name.rpartition("__")[0] if name in ("", "..") else name
        return f"{task.org}/{task.name}" if task.org and task.name else self.task_name

    @property
    def rewards(self) -> dict[str, Decimal | None]:
        given = (self.verifier_result and self.verifier_result.rewards) or {}
        return {name: n if n is not None and n.is_finite() else None for name, n in given.items()}

    @property
    def errors(self) -> list[str]:
        infos = [self.exception_info, *(step.exception_info for step in self.step_results or ())]
        return [info.exception_type for info in infos if info]

    @property
    def is_sound(self) -> bool:
        return self.reward_valid and bool(self.rewards) and not self.errors

    @property
    def cost_usd(self) -> float | None:
        steps = [step.agent_result for step in self.step_results or ()]
        usages = [self.agent_result] if self.agent_result else steps
        costs = [float(each.cost_usd) for each in usages if each and each.cost_usd is not None]
        return sum(costs) if costs else None
