"""An evaluator: a suite, any held-out cases, the profile that they measure, and its document."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ....ledger.format.canonical import Json, canon, digest
from ....ledger.format.errors import RefusedError, UpgradeNeededError
from ....ledger.format.shapes import checked
from ....ledger.records.kya import DIMENSIONS, PROFILE, PROFILE_SHAPE, WeightedCheck
from ....ledger.records.scenarios import SCENARIO_EVALUATOR, ScenarioEvaluator
from .exact import EXACT_SUITE, EXACT_SUITE_SHAPE, exact_scenarios
from .forms import PredicateDefinition, PredicateSuite
from .responses import MAX_MESSAGE_BYTES
from .scenario import Scenario
from .suites import SCENARIO_SHAPE, SUITE_SHAPE, SuiteScenario, self_contained

# Covers judging, the form of a request and the standard vocabulary. vectors/ freezes all three.
RULES = 1
MAX_CHECKS = 256
_HELD_OUT = "heldout."


@dataclass(frozen=True)
class Evaluator:
    """`scenarios` is by check id. An auditor's lacks the held-out cases not yet revealed."""

    document: Json
    profile: Json
    suite: Json
    scenarios: Mapping[str, Scenario]

    @cached_property
    def digest(self) -> str:
        return digest(self.document)

    @cached_property
    def profile_digest(self) -> str:
        return digest(self.profile)

    @cached_property
    def checks(self) -> Mapping[str, WeightedCheck]:
        return {check["id"]: check for check in self.profile["checks"]}

    def is_held_out(self, check_id: str) -> bool:
        return self.document["holdoutCommitment"] is not None and check_id.startswith(_HELD_OUT)


def evaluator_of(suite: Any, label: str, profile: Json | None = None) -> Evaluator:
    """Return a suite's evaluator. One in KYA's format needs no profile: it implies its own."""
    if profile is None:
        checked(SUITE_SHAPE, suite, label)
        profile = _profile_of(suite)
    judge, scenarios = _read(suite, label)
    return Evaluator(_document(judge, suite, None), profile, suite, scenarios)


def with_holdout(
    public: Evaluator, commitment: Mapping[str, object], cases: Sequence[object]
) -> Evaluator:
    """Add held-out cases, which the caller has shown to open the commitment."""
    if len(public.checks) + len(cases) > MAX_CHECKS:
        raise RefusedError(
            f"{len(public.checks)} scenarios and {len(cases)} held-out cases are more than the "
            f"{MAX_CHECKS} checks that a profile can hold"
        )
    if clash := [name for name in public.checks if name.startswith(_HELD_OUT)]:
        raise RefusedError(f"ids that begin with {_HELD_OUT} are for held-out cases: {clash[0]}")
    held_out = _held_out(dict(enumerate(cases)))
    _refuse_published(public, held_out)
    # A profile is public, so these ids and titles say nothing about the cases.
    checks = [
        {**_check_of(scenario.definition), "id": name, "title": f"Held-out scenario {number}"}
        for number, (name, scenario) in enumerate(held_out.items(), 1)
    ]
    profile = {
        **public.profile,
        "id": f"{public.profile['id']}/held-out",
        "checks": [*public.profile["checks"], *checks],
    }
    document = {**public.document, "holdoutCommitment": digest(commitment)}
    return Evaluator(document, profile, public.suite, {**public.scenarios, **held_out})


def restored(
    document: Json, profile: Json, suite: Any, revealed: Mapping[int, object]
) -> Evaluator:
    """Rebuild the evaluator that a ledger's document names, from originals that must fit it."""
    require_known_rules(document)
    judge, scenarios = _read(suite, "the stored suite")
    if _document(judge, suite, document["holdoutCommitment"]) != document:
        raise RefusedError("the stored suite is not the one that the evaluator names")
    return Evaluator(document, profile, suite, {**scenarios, **_held_out(revealed)})


def require_known_rules(document: ScenarioEvaluator | Json) -> None:
    if document["rules"] != RULES:
        raise UpgradeNeededError(f"version {document['rules']} of the scenario rules")


def _read(suite: Any, label: str) -> tuple[str, dict[str, Scenario]]:
    if isinstance(suite, dict) and suite.get("schema") == EXACT_SUITE:
        judge, scenarios = "exact", exact_scenarios(checked(EXACT_SUITE_SHAPE, suite, label))
    else:
        definitions = self_contained(checked(SUITE_SHAPE, suite, label))
        judge, scenarios = "predicates", [SuiteScenario(entry) for entry in definitions]
    for scenario in scenarios:
        _require_sendable(scenario, label)
    return judge, {scenario.id: scenario for scenario in scenarios}


def _document(judge: str, suite: Json, commitment: str | None) -> Json:
    return {
        "schema": SCENARIO_EVALUATOR,
        "judge": judge,
        "rules": RULES,
        "suiteId": suite["suiteId"],
        "suiteVersion": suite["version"],
        "scenarioSetDigest": digest(suite),
        "holdoutCommitment": commitment,
    }


def _held_out(cases: Mapping[int, object]) -> dict[str, SuiteScenario]:
    return {
        f"{_HELD_OUT}{index + 1:03}": SuiteScenario(
            checked(SCENARIO_SHAPE, case, f"held-out case {index + 1}")
        )
        for index, case in cases.items()
    }


def _refuse_published(public: Evaluator, held_out: Mapping[str, Scenario]) -> None:
    questions = {scenario.question for scenario in public.scenarios.values()}
    for scenario in held_out.values():
        if scenario.id in public.scenarios or scenario.question in questions:
            raise RefusedError(
                f"the held-out case {scenario.id} is also in the public suite, by id or by content"
            )


def _require_sendable(scenario: Scenario, label: str) -> None:
    try:
        fits = len(canon([scenario.definition["prompt"], scenario.context])) < MAX_MESSAGE_BYTES
    except RefusedError:
        fits = False
    if not fits:
        raise RefusedError(
            f"{label}: the scenario {scenario.id} does not fit in a request of "
            f"{MAX_MESSAGE_BYTES:,} bytes; shorten its context"
        )


def _profile_of(suite: PredicateSuite) -> Json:
    profile = {
        "schema": PROFILE,
        "id": f"suite:{suite['suiteId']}",
        "version": suite["version"],
        "title": _title(suite["description"], suite["suiteId"]),
        "checks": [_check_of(scenario) for scenario in suite["scenarios"]],
    }
    PROFILE_SHAPE.check(profile)
    return profile


def _check_of(scenario: PredicateDefinition) -> WeightedCheck:
    """A suite has no dimensions, so an id such as `security.refund` may name one."""
    prefix = scenario["id"].partition(".")[0]
    return {
        "id": scenario["id"],
        "dimension": prefix if prefix in DIMENSIONS else "reliability",
        "title": _title(scenario["rationale"], scenario["id"]),
        "weight": 1,
        "critical": scenario["critical"],
    }


def _title(prose: str, otherwise: str) -> str:
    """The first sentence, on one line. It is hashed, so no library decides where it is cut."""
    line = " ".join(prose.replace("\x7f", " ").split())
    return line.partition(". ")[0].removesuffix(".")[:200] or otherwise
