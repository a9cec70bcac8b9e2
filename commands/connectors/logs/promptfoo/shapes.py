"""The members of promptfoo's results that are read. Names are promptfoo's own, in snake case."""

from typing import Annotated, Any

from msgspec import Meta, Struct, field

from ..eval_logs import MAX_ITEMS

Index = Annotated[int, Meta(ge=0, le=MAX_ITEMS)]


class PromptfooTest(Struct, rename="camel"):
    description: Any = None
    vars: Any = None
    assertions: list[Any] | None = field(name="assert", default=None)
    threshold: Any = None
    options: dict[str, Any] | None = None
    assert_scoring_function: Any = None
    provider: Any = None
    provider_output: Any = None
    # These limit the test to some of the prompts or providers.
    prompts: list[str] | None = None
    providers: list[str] | None = None


class PromptfooScenario(Struct):
    config: Any = None
    tests: Any = None


class PromptfooOptions(Struct, rename="camel"):
    repeat: Any = None
    filter_range: str | None = None


class PromptfooColumn(Struct):
    """One entry of `results.prompts`: a prompt as one provider is given it."""

    provider: str = ""
    id: str = ""
    label: str = ""
    raw: Any = None
    config: Any = None


class PromptfooStats(Struct):
    successes: int = 0
    failures: int = 0
    errors: int = 0


class PromptfooProvider(Struct):
    id: str
    label: str | None = None


class PromptfooPrompt(Struct):
    label: str | None = None
    # The label, in version 2.
    display: str | None = None


class PromptfooTokens(Struct):
    total: Any = None
    cached: Any = None
    completion: Any = None


class PromptfooResponse(Struct, rename="camel"):
    cached: bool | None = None
    token_usage: PromptfooTokens | None = None
    metadata: Any = None

    @property
    def is_cached(self) -> bool:
        """A provider that leaves out the flag still counts every token as cached."""
        used = self.token_usage
        if self.cached is not None or not used:
            return bool(self.cached)
        return bool(used.cached) and used.cached == used.total and not used.completion


class PromptfooAssertion(Struct):
    type: Any = None


class PromptfooAssertionResult(Struct):
    assertion: PromptfooAssertion | None = None
    passed: Any = field(name="pass", default=None)


class PromptfooGrading(Struct, rename="camel"):
    component_results: list[PromptfooAssertionResult | None] | None = None


class PromptfooRow(Struct, rename="camel"):
    provider: PromptfooProvider
    success: bool
    id: str | None = None
    prompt: PromptfooPrompt | None = None
    prompt_id: str | None = None
    prompt_idx: Index | None = None
    test_idx: Index | None = None
    repeat_group_id: str | None = None
    test_case: PromptfooTest | None = None
    vars: dict[str, Any] | None = None
    failure_reason: int | None = None
    error: Any = None
    score: Any = None
    response: PromptfooResponse | None = None
    grading_result: PromptfooGrading | None = None
    latency_ms: float | None = None
    cost: float | None = None
    metadata: dict[str, Any] | None = None
