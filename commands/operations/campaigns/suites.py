"""The scenarios behind a plan: choose them for a new one, and find them again for a run."""

from pathlib import Path

from ....ledger.format.canonical import Json, digest
from ....ledger.format.errors import RefusedError
from ....ledger.ledger import Ledger
from ....ledger.machine.files import make_private_folder, write_json
from ....ledger.records.scenarios import SCENARIO_EVALUATOR, ScenarioEvaluator
from ....projections.campaigns.accounts import Account
from ....projections.campaigns.scenarios.evaluator import (
    Evaluator,
    require_known_rules,
    with_holdout,
)
from ....projections.evidence.documents import find_document
from ...support.arguments import File
from ...support.evaluators import BUNDLED, load_suite
from .holdouts import open_holdout


def choose_evaluator(
    ledger: Ledger, *, suite: File = "core", holdout: File | None = None
) -> Evaluator:
    """Return the evaluator of `core`, `incidents` or a suite's file, with any held-out cases."""
    public = load_suite(str(suite))
    if holdout is None:
        return public
    opened = open_holdout(ledger, str(holdout))
    if reveals := opened.holdout.reveals:
        raise RefusedError(
            f"the holdout was revealed at event {reveals[0].seq}, so it is held out no longer; "
            "commit new cases"
        )
    return with_holdout(public, opened.holdout.commitment, opened.opening["cases"])


def keep_suite(ledger: Ledger, suite: Json) -> None:
    """Keep a copy, so that a plan can still be run after the suite's file is edited."""
    path = _kept(ledger, digest(suite))
    make_private_folder(path.parent)
    write_json(path, suite, replace=True, private=True)


def evaluator_document(account: Account) -> ScenarioEvaluator:
    document = find_document(account.view, account.plan["evaluatorDigest"], SCENARIO_EVALUATOR)
    if not document:
        raise RefusedError(
            "this campaign was planned for another harness, and has no scenarios; "
            "fill it with `kya import --campaign`, or with `kya campaign start` and `finish`"
        )
    require_known_rules(document)
    return document


def planned_evaluator(
    ledger: Ledger, account: Account, suite: File | None, holdout: File | None
) -> Evaluator:
    """Return exactly the evaluator that a plan names, or refuse."""
    document = evaluator_document(account)
    evaluator = _planned_suite(ledger, document, suite)
    if commitment := document["holdoutCommitment"]:
        opened = open_holdout(ledger, str(holdout or commitment))
        if opened.holdout.digest != commitment:
            raise RefusedError(f"the plan names another holdout, {commitment}")
        evaluator = with_holdout(evaluator, opened.holdout.commitment, opened.opening["cases"])
    elif holdout:
        raise RefusedError("the plan has no holdout")
    planned = account.plan["evaluatorDigest"], account.plan["profileDigest"]
    if (evaluator.digest, evaluator.profile_digest) != planned:
        raise RefusedError("the plan's evaluator or profile is not the one that its suite gives")
    return evaluator


def _planned_suite(ledger: Ledger, document: ScenarioEvaluator, given: File | None) -> Evaluator:
    wanted = document["scenarioSetDigest"]
    kept = _kept(ledger, wanted)
    for name in [given] if given else [*BUNDLED, *([kept] if kept.is_file() else [])]:
        evaluator = load_suite(str(name))
        if evaluator.document["scenarioSetDigest"] == wanted:
            return evaluator
    planned = "{suiteId} {suiteVersion}".format_map(document)
    if given:
        raise RefusedError(f"{given} is not the suite that was planned, {planned} ({wanted})")
    raise RefusedError(f"the plan's suite, {planned}, is not here; name its file with --suite")


def _kept(ledger: Ledger, suite: str) -> Path:
    return ledger.path / "suites" / f"{suite}.json"
