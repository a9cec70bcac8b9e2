"""The manifest, the profile and the checks that are drafted for a logged run."""

from collections.abc import Mapping
from dataclasses import replace
from fnmatch import fnmatchcase

from ....ledger.format.canonical import Json
from ....ledger.format.errors import RefusedError
from ....projections.campaigns.evaluators import PassRateEvaluator, ScoreRule
from ....projections.campaigns.items import ItemResult
from ....projections.campaigns.logged_runs import LoggedRun, ScorerItems
from ....projections.campaigns.receipt_terms import ReceiptTerms
from ....projections.evidence.builds import UNSPECIFIED
from ...connectors.logs.eval_logs import one_line
from ...connectors.logs.recordable import check_id_of
from ...support.starters import starter_manifest, starter_profile


def profile_for(evaluator: PassRateEvaluator) -> Json:
    share = "all" if evaluator.pass_rate == 1 else evaluator.pass_rate
    titles = {
        check["id"]: one_line(f"For {share} of {check['planned']} items, {check['rule']}", 250)
        for check in evaluator.document["checks"]
    }
    return starter_profile(evaluator.task, evaluator.profile_version, titles)


def manifest_for(log: LoggedRun, agent: str, version: str | None, issued_at: str) -> Json:
    return starter_manifest(
        agent,
        issued_at,
        version=version or UNSPECIFIED,
        model=log.model,
        harness=log.format,
        harness_version=log.harness_version,
        config=log.config,
    )


def with_checks(log: LoggedRun, terms: ReceiptTerms) -> LoggedRun:
    """Give a check to each scorer that the receipts judge. The others are recorded without."""
    results = list(log.results)
    for name in sorted(set(terms.scorers) - set(log.scorers)):
        if not (whole := log.unscored_whole(name)):
            raise RefusedError(f"it has no score {name}; --scorer takes {', '.join(log.scorers)}")
        rule = one_line(ScoreRule(name, None), 400)
        results.append(ScorerItems(name, check_id_of(log.task, name), rule, whole.items))
    return replace(log, results=[_under(terms, each) for each in results])


def _under(terms: ReceiptTerms, results: ScorerItems) -> ScorerItems:
    if not results.scorer:
        return results
    if terms.scorers and results.scorer not in terms.scorers:
        return replace(results, check_id=None)
    if (least := terms.threshold(results.scorer)) is None:
        return results
    return replace(results, rule=one_line(ScoreRule(results.scorer, least), 400), pass_score=least)


def mapped(log: LoggedRun, profile: Json, patterns: Mapping[str, str]) -> LoggedRun:
    """Regroup the items under a profile's checks. None is dropped: that could hide a failure."""
    known = [check["id"] for check in profile["checks"]]
    if unknown := sorted(set(patterns.values()) - set(known)):
        raise RefusedError(f"--map: the profile has no check {unknown[0]}")
    if len(log.checks) > 1:
        raise RefusedError("items can be mapped to a profile for one --scorer at a time")
    [scored] = log.checks.values()
    groups: dict[str, list[ItemResult]] = {}
    for item in scored.items:
        name = item.id
        matched = (check for pattern, check in patterns.items() if _matches(name, pattern))
        own = [log.labels.get(name), name]
        check = next((entry for entry in own if entry in known), None) or next(matched, None)
        if not check:
            raise RefusedError(
                f"the item {name} belongs to no check of the profile; give it a check_id, "
                "or add --map 'PATTERN=CHECK'"
            )
        groups.setdefault(check, []).append(item)
    checks = [replace(scored, check_id=name, items=groups[name]) for name in sorted(groups)]
    return replace(log, results=[*checks, *(each for each in log.results if not each.check_id)])


def _matches(name: str, pattern: str) -> bool:
    """Test names are full of brackets, so only * and ? are special."""
    return fnmatchcase(name, pattern.replace("[", "[[]"))
