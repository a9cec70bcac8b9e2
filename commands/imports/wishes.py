"""From what the user asked for, to the contract that a log is held to."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

from ...ledger.canonical import Json, digest
from ...ledger.errors import RefusedError
from ...ledger.keys import SigningKey
from ...ledger.ledger import Ledger
from ...ledger.records.campaign import PASS_RATE_EVALUATOR, subjects_of
from ...projections.campaigns.accounts import Account
from ...projections.documents import find_document
from ..evaluations.planning import Contract, default_policy
from ..starting.starters import UNSPECIFIED
from .logs import EvalLog
from .terms import evaluator_for, manifest_for, mapped, profile_for


@dataclass(frozen=True)
class Wishes:
    """Each is None or empty where the user left it open."""

    agent: str | None
    version: str | None
    manifest: Json | None
    profile: Json | None
    item_checks: Mapping[str, str]
    pass_rate: Fraction | None

    def terms(self, log: EvalLog) -> tuple[EvalLog, Json, Json]:
        """Return the log as grouped into checks, its profile and its evaluator."""
        if self.item_checks and not self.profile:
            raise RefusedError("--map needs --profile")
        log = mapped(log, self.profile, self.item_checks) if self.profile else log
        evaluator = evaluator_for(log, self.pass_rate or Fraction(1))
        return log, self.profile or profile_for(evaluator), evaluator

    def subject(self, log: EvalLog, issued_at: str) -> Json:
        if self.manifest:
            if problem := self._why_not_of(log, self.manifest):
                raise RefusedError(problem)
            return self.manifest
        if not self.agent:
            raise RefusedError("no log says which agent it measured; name it with --agent")
        return manifest_for(log, self.agent, self.version, issued_at)

    def on_its_own(
        self, log: EvalLog, ledger: Ledger, key: SigningKey, now: str
    ) -> tuple[EvalLog, Contract]:
        manifest = self.subject(log, log.started_at or now)
        log, profile, evaluator = self.terms(log)
        policy = default_policy(ledger, manifest, profile, [key.public])
        return log, Contract([manifest], profile, evaluator, policy)

    def under_plan(
        self, log: EvalLog, account: Account, attempt: str | None
    ) -> tuple[EvalLog, Contract]:
        """The plan was frozen first, so the log must fit it, and not the other way round."""
        planned = find_document(account.view, account.plan["evaluatorDigest"], PASS_RATE_EVALUATOR)
        if not planned:
            raise RefusedError("that campaign is not for a log; plan one with `--like LOG`")
        profile = account.profile()
        own = self.profile or (None if profile == profile_for(planned) else profile)
        rate = self.pass_rate or Fraction(planned["passRate"])
        log, found_profile, evaluator = replace(self, profile=own, pass_rate=rate).terms(log)
        if evaluator != planned or found_profile != profile:
            raise RefusedError(f"the log does not fit the plan: {_misfit(planned, evaluator)}")
        manifest = self._planned_subject(log, account, attempt)
        return log, Contract([manifest], profile, evaluator, account.policy())

    def _planned_subject(self, log: EvalLog, account: Account, attempt: str | None) -> Json:
        subjects = [account.attempt(attempt).subject] if attempt else subjects_of(account.plan)
        manifests = list(map(account.manifest, subjects))
        problems = [self._why_not_of(log, manifest) for manifest in manifests]
        fitting = [entry for entry, problem in zip(manifests, problems, strict=True) if not problem]
        if len(fitting) != 1:
            several = "it fits several subjects; choose with --attempt"
            raise RefusedError(
                f"the log does not fit the plan: {several if fitting else problems[0]}"
            )
        return fitting[0]

    def _why_not_of(self, log: EvalLog, manifest: Json) -> str | None:
        model = None if log.model == UNSPECIFIED else log.model
        pairs = {
            "agent": (self.agent, manifest["agent"]["id"]),
            "version": (self.version, manifest["agent"]["version"]),
            "model": (model, manifest["system"]["model"]),
            "digest": (self.manifest and digest(self.manifest), digest(manifest)),
        }
        for what, (given, stated) in pairs.items():
            if given and given != stated:
                return f"the manifest's {what} is {stated}, not {given}"
        return None


def _misfit(planned: Json, found: Json) -> str:
    for name in ("format", "task", "passRate"):
        if planned[name] != found[name]:
            return f"its {name} is {found[name]}, and the plan's is {planned[name]}"
    if planned["taskDigest"] != found["taskDigest"]:
        return "its task has another version, or other arguments or scorer options"
    if planned == found:
        return "the plan has another profile"
    return f"it has {_population(found)}, which are not the plan's {_population(planned)}"


def _population(evaluator: Json) -> str:
    checks = evaluator["checks"][:3]
    return "; ".join(f"{check['planned']} item(s) where {check['rule']}" for check in checks)
