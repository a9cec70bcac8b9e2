"""The members of an Inspect log that are read. Names are Inspect's own."""

from typing import Annotated, Any

from msgspec import Meta, Struct, field

from ..eval_logs import MAX_ITEMS

SampleId = int | str
Epoch = Annotated[int, Meta(ge=1, le=MAX_ITEMS)]
Members = dict[str, Any]


class InspectDataset(Struct):
    sample_ids: list[SampleId] | None = None


class InspectRunConfig(Struct):
    epochs: Annotated[int, Meta(ge=0)] | None = None
    epochs_reducer: list[str] | None = None
    log_samples: bool | None = None
    score_on_error: bool | None = None
    approval: Any = None
    message_limit: Any = None
    token_limit: Any = None
    turn_limit: Any = None
    time_limit: Any = None
    working_limit: Any = None
    cost_limit: Any = None

    @property
    def limits(self) -> Members:
        names = (name for name in self.__struct_fields__ if name.endswith("_limit"))
        return {name: limit for name in names if (limit := getattr(self, name)) is not None}


class InspectScorer(Struct):
    name: str
    options: Members | None = None
    metrics: Any = None


class InspectSpec(Struct):
    task: str
    task_id: str
    created: str
    model: str
    dataset: InspectDataset
    eval_id: str | None = None
    run_id: str = ""
    task_version: Any = None
    task_args: Any = None
    config: InspectRunConfig = field(default_factory=InspectRunConfig)
    scorers: list[InspectScorer] | None = None
    packages: dict[str, str] | None = None
    model_generate_config: Members | None = None
    model_args: Members | None = None
    model_roles: Members | None = None

    @property
    def epochs(self) -> int:
        return self.config.epochs or 1


class InspectStep(Struct):
    solver: str
    params: Any = None


class InspectPlan(Struct):
    steps: list[InspectStep] = []
    finish: InspectStep | None = None
    config: Members | None = None


class InspectEarlyStop(Struct):
    id: SampleId
    epoch: int


class InspectEarlyStopping(Struct):
    early_stops: list[InspectEarlyStop] = []


class InspectSummary(Struct):
    """One entry of `results.scores`."""

    name: str
    scorer: str | None = None
    params: Members | None = None
    metrics: Any = None


class InspectResults(Struct):
    total_samples: int | None = None
    completed_samples: int | None = None
    # Set only if the run was told to stop, and left samples in its queue.
    logged_samples: int | None = None
    early_stopping: InspectEarlyStopping | None = None
    scores: list[InspectSummary] = []
    # Version 1 has one scorer.
    scorer: InspectSummary | None = None


class InspectVersion(Struct):
    version: int | None = None


class InspectHeader(Struct):
    eval: InspectSpec
    status: str | None = None
    plan: InspectPlan | None = None
    results: InspectResults | None = None

    @property
    def succeeded(self) -> bool:
        return self.status == "success"

    @property
    def totals(self) -> InspectResults:
        """Those of a run that broke off cover only a part, and are not used."""
        return self.results if self.results and self.succeeded else InspectResults()

    @property
    def scorers(self) -> list[InspectScorer]:
        """Logs from before 2025 name their scorers only in their results."""
        summaries = filter(None, (*self.totals.scores, self.totals.scorer))
        return self.eval.scorers or [
            InspectScorer(each.scorer or each.name, each.params, each.metrics) for each in summaries
        ]


class InspectScore(Struct):
    value: Any
    history: list[Any] | None = None


class InspectEvent(Struct):
    event: str
    type: Any = None
    cache: Any = None
    sample: Any = None


class InspectMessage(Struct):
    role: str
    source: str | None = None


class InspectOutput(Struct):
    choices: list[Any] | None = None
    completion: str | None = None


class InspectSample(Struct):
    id: SampleId
    epoch: Epoch
    input: Any = None
    target: Any = None
    choices: list[str] | None = None
    files: list[str] | None = None
    setup: str | None = None
    metadata: Members | None = None
    attachments: dict[str, str] | None = None
    scores: dict[str, InspectScore] | None = None
    # Version 1 has one score.
    score: InspectScore | None = None
    messages: list[InspectMessage] | None = None
    output: InspectOutput | None = None
    events: list[InspectEvent] | None = None
    uuid: str | None = None
    error: Any = None
    invalidation: Any = None
    limit: Any = None
    error_retries: list[Any] | None = None
    total_time: float | None = None
    started_at: str | None = None
    completed_at: str | None = None


class InspectReducedScore(InspectScore, kw_only=True):
    sample_id: SampleId


class InspectReduction(Struct):
    scorer: str
    samples: list[InspectReducedScore]
    reducer: str | None = None
