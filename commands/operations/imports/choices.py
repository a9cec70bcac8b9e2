"""What the user chose for an import, checked against the log and against any plan."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction

from ....ledger.format.canonical import Json, digest
from ....ledger.format.errors import RefusedError
from ....ledger.records.campaign import subjects_of
from ....ledger.records.filing import untyped
from ....projections.campaigns.accounts import Account
from ....projections.campaigns.evaluators import PassRateEvaluator
from ....projections.campaigns.logged_runs import LoggedRun
from ....projections.campaigns.receipt_terms import Precedent, ReceiptTerms
from ....projections.evidence.builds import UNSPECIFIED
from ...connectors.logs.eval_logs import ReadOption
from ...support.masking import mask
from .log_documents import manifest_for, mapped, profile_for, with_checks

Number = str | float | Fraction


@dataclass(frozen=True, kw_only=True)
class ImportChoices:
    """Each is None or empty where the user left it open."""

    agent: str | None = None
    version: str | None = None
    manifest: Json | None = None
    profile: Json | None = None
    item_checks: Mapping[str, str] = field(default_factory=dict)
    terms: ReceiptTerms = field(default_factory=ReceiptTerms)
    task: str | None = None
    campaign: str | None = None
    attempt: str | None = None

    def for_each(self, runs: Sequence[LoggedRun]) -> list["ImportChoices"]:
        """Among several logs, a `--scorer` is for those that have it."""
        if len(runs) == 1:
            return [self]
        wanted = self.terms.scorers
        if unknown := [name for name in wanted if not any(run.has_score(name) for run in runs)]:
            known = sorted({name for run in runs for name in run.scorers})
            raise RefusedError(
                f"no log has a score {unknown[0]}; --scorer takes {', '.join(known)}"
            )
        own = (replace(self.terms, scorers=list(filter(run.has_score, wanted))) for run in runs)
        return [replace(self, terms=terms) for terms in own]

    def judged(self, run: LoggedRun) -> tuple[LoggedRun, PassRateEvaluator]:
        """Return the run as grouped into checks, and its own evaluator."""
        if self.item_checks and not self.profile:
            raise RefusedError("--map needs --profile")
        run = with_checks(run, self.terms)
        run = mapped(run, self.profile, self.item_checks) if self.profile else run
        return run, PassRateEvaluator.of(run, self.terms.pass_rate or Fraction(1))

    def evaluator_to_plan(self, like: LoggedRun) -> PassRateEvaluator:
        if like.broke_off and not like.questions:
            raise RefusedError(
                f"that log does not show the whole set ({like.broke_off}), so no whole run would "
                "fit its plan; give --like the log of a run that reached its end"
            )
        return self.judged(like)[1]

    def subject(self, run: LoggedRun, issued_at: str) -> Json:
        if self.manifest:
            if problem := self._why_not_of(run, self.manifest):
                raise RefusedError(problem)
            return self.manifest
        if not self.agent:
            raise RefusedError("no log says which agent it measured; name it with --agent")
        return manifest_for(run, self.agent, self.version, issued_at)

    def under_plan(
        self, run: LoggedRun, account: Account
    ) -> tuple["ImportChoices", PassRateEvaluator]:
        """Fill in what the plan chose. It was frozen first, so the log must fit it."""
        planned = account.evaluator
        if not planned:
            raise RefusedError("that campaign is not for a log; plan one with `--like LOG`")
        profile = account.profile()
        if self.profile not in (None, profile):
            raise RefusedError("the log does not fit the plan: the plan has another profile")
        filled = replace(
            self,
            profile=self.profile or (None if profile == profile_for(planned) else untyped(profile)),
            terms=self.terms.following(Precedent(planned), run),
        )
        _, own = filled.judged(run)
        if problem := planned.why_not_filled_by(run, own):
            raise RefusedError(f"the log does not fit the plan: {problem}{_way_out(planned, own)}")
        return replace(filled, manifest=self._planned_subject(run, account)), planned

    def _planned_subject(self, run: LoggedRun, account: Account) -> Json:
        attempt = self.attempt
        subjects = [account.attempt(attempt).subject] if attempt else subjects_of(account.plan)
        manifests = list(map(account.manifest, subjects))
        problems = [self._why_not_of(run, untyped(manifest)) for manifest in manifests]
        fitting = [entry for entry, problem in zip(manifests, problems, strict=True) if not problem]
        if len(fitting) != 1:
            several = "it fits several subjects; choose with --attempt"
            raise RefusedError(
                f"the log does not fit the plan: {several if fitting else problems[0]}"
            )
        return untyped(fitting[0])

    def _why_not_of(self, run: LoggedRun, manifest: Json) -> str | None:
        model = None if run.model == UNSPECIFIED else run.model
        pairs = {
            "agent": (self.agent, manifest["agent"]["id"]),
            "version": (self.version, manifest["agent"]["version"]),
            "model": (model, mask(manifest["system"]["model"])),
            "digest": (self.manifest and digest(self.manifest), digest(manifest)),
        }
        for what, (given, stated) in pairs.items():
            if given and given != stated:
                return f"the manifest's {what} is {stated}, not {given}"
        return None


def as_terms(
    pass_rate: Number | None, scorers: Sequence[str], pass_score: Number | None
) -> ReceiptTerms:
    return ReceiptTerms(
        None if pass_rate is None else as_pass_rate(pass_rate),
        list(map(mask, scorers)),
        None if pass_score is None else as_number(pass_score, "--pass-score"),
    )


def options_given(
    terms: ReceiptTerms, provider: str | None, columns: Sequence[str]
) -> list[ReadOption]:
    given: dict[ReadOption, object] = {
        "scorers": terms.scorers or None,
        "pass_score": terms.pass_score,
        "provider": provider,
        "columns": columns or None,
    }
    return [option for option, value in given.items() if value is not None]


def as_pass_rate(given: Number) -> Fraction:
    rate = as_number(given, "--pass-rate")
    if not 0 < rate <= 1:
        raise RefusedError(f"--pass-rate is above 0 and at most 1, such as 0.6; got {given}")
    return rate.limit_denominator(10**12)


def as_number(given: Number, flag: str) -> Fraction:
    """Take 0.6, 60% or 3/5 exactly: as a float, 0.6 of 5 items would not be 3."""
    text = str(given).strip()
    try:
        if len(text) > 40 or ("e" in text.lower() and isinstance(given, str)):
            raise ValueError(text)
        return Fraction(text[:-1]) / 100 if text.endswith("%") else Fraction(text)
    except (ValueError, ZeroDivisionError):
        raise RefusedError(
            f"{flag}: expected a number like 0.6, 60% or 3/5, got {text!r:.60}"
        ) from None


def _way_out(planned: PassRateEvaluator, own: PassRateEvaluator) -> str:
    if own.format == planned.format and own.task != planned.task:
        return "; if it is the same task, give the plan's name for it with --task"
    if planned.is_v1 and (own.format, own.pass_rate) == (planned.format, planned.pass_rate):
        return (
            ". If this is the right log, the first release may have made the plan and named the "
            "items otherwise: end each open attempt with `kya campaign abandon`, waive those with "
            "`kya policy waive`, and plan again"
        )
    return ""
