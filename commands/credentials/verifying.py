"""Verify a credential or an attestation: its signer, its claims, and whether it still holds."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

from ...ledger.errors import RefusedError
from ...ledger.keys import PublicKey
from ...ledger.ledger import Ledger
from ...ledger.times import system_clock, to_time
from ...ledger.views import check_extension
from ...projections.credentials.acceptance import Demands, Replay, Verified, unopened, weigh
from ...projections.credentials.claims import claims_of, differences
from ...projections.credentials.documents import PURPOSES, Credential, list_file
from ...projections.credentials.problems import RejectedError
from ...projections.policy import Policy
from ...projections.results import place
from ...projections.verdict.currency import Verdict
from ..answers import verdicts
from ..answers.handed_over import require_checkable
from ..arguments import Document, File, Time, as_digest, as_policy, as_subject
from .dids import key_of
from .dsse import open_envelope
from .issuing import subject_view, why_retired
from .lists import read_list
from .tokens import open_token

Issuer = PublicKey | str


def verify_credential(token: str, issuers: Sequence[Issuer], **options: Any) -> Verified:
    """Verify a `vc+jwt` by one of the issuers, which are keys or DIDs. Nothing is fetched.

    The options are those of `kya vc verify`, with `status_lists` as files or folders, and
    `ledger` as an open Ledger.
    """
    return _verify(lambda keys: Credential.read(*open_token(token, keys)), issuers, **options)


def verify_attestation(envelope: Any, issuers: Sequence[Issuer], **options: Any) -> Verified:
    """As `verify_credential`, for a DSSE envelope's JSON."""
    return _verify(
        lambda keys: Credential.read_statement(*open_envelope(envelope, keys)), issuers, **options
    )


def _verify(
    opened: Callable[[Sequence[PublicKey]], Credential],
    issuers: Sequence[Issuer],
    *,
    subject: Document | None = None,
    expect_policy_digest: str | None = None,
    status_lists: Sequence[File] = (),
    max_status_age: timedelta = timedelta(days=1),
    allow_unchecked_status: bool = False,
    allow_fixture: bool = False,
    ledger: Ledger | None = None,
    policy: Document | None = None,
    profile: Document | None = None,
    pin: File | None = None,
    now: Time | None = None,
) -> Verified:
    keys = [key_of(each) if isinstance(each, str) else each for each in issuers]
    if not keys:
        raise RefusedError("name the issuers that you trust: anyone can sign a credential")
    if (ledger is None) != (policy is None) or (policy is None and (pin or profile)):
        raise RefusedError("to check it against a ledger, give both the ledger and --policy")
    terms = None if policy is None else as_policy(policy)
    demands = Demands(
        to_time(now) if now else system_clock(),
        None if subject is None else _exact(subject),
        _expected_policy(expect_policy_digest, terms),
        allow_fixture,
        allow_unchecked_status,
        max_status_age // timedelta(milliseconds=1),
    )
    try:
        credential = opened(keys)
        lists = [read_list(path, keys) for path in _list_files(status_lists)]
    except RejectedError as error:
        return unopened(error, demands.now)
    replay = None
    if ledger and terms and terms.digest == credential.claims["relyingPolicyDigest"]:
        replay = _Replayer(ledger, credential, terms, profile).run(pin, now)
    return weigh(credential, demands, lists, replay)


@dataclass(frozen=True)
class _Replayer:
    """Recomputes the claims at their head, then asks whether they hold at the newest."""

    ledger: Ledger
    credential: Credential
    policy: Policy
    profile: Document | None

    def run(self, pin: File | None, now: Time | None) -> Replay:
        claims, newest = self.credential.claims, self.ledger.view()
        if newest.authority.ledger_id != claims["ledger"]:
            other = RejectedError("LEDGER_MISMATCH", f"it is about the ledger {claims['ledger']}")
            return Replay(place(newest), [other])
        require_checkable(self.ledger, newest, claims, "the signed verdict")
        view = subject_view(self.ledger, claims["subjectDigest"], claims["head"])
        then = self._currency(head=view.head, now=claims["assessedAt"])
        today = self._currency(assessment=then.report, pin=pin, now=now)
        latest = self.ledger.view(head=today.head)
        check_extension(self.ledger.source, view.seal, latest.seal)

        problems = []
        if differing := differences(claims, claims_of(view, self.policy, then)):
            message = f"the records at its head give another {', '.join(differing)}"
            problems.append(RejectedError("CLAIMS_MISMATCH", message))
        if not today.reliable:
            why = ", ".join(today.triggers or [today.report["decision"]])
            problems.append(RejectedError("NOT_CURRENT", f"it does not hold now: {why}"))
        if why_retired(latest, key_of(self.credential.issuer).id):
            problems.append(RejectedError("ISSUER_RETIRED", "the ledger has retired its key"))
        return Replay(place(latest if pin else latest.unpinned()), problems)

    def _currency(self, **moment: Any) -> Verdict:
        claims = self.credential.claims
        return verdicts.currency(
            self.ledger,
            claims["subjectDigest"],
            self.policy.document,
            evaluator=claims["evaluatorDigest"],
            profile=self.profile,
            **moment,
        )


def _exact(subject: Document) -> str:
    exact = as_subject(subject).digest
    if not exact:
        raise RefusedError(f"{subject} is no file and no digest, and any agent can take a name")
    return exact


def _expected_policy(expected: str | None, policy: Policy | None) -> str | None:
    digest = None if expected is None else as_digest(expected, "the policy's digest")
    if policy and digest not in (None, policy.digest):
        raise RefusedError(f"the policy has the digest {policy.digest}, not {digest}")
    return policy.digest if policy else digest


def _list_files(given: Sequence[File]) -> Iterator[Path]:
    for path in map(Path, given):
        yield from (path / list_file(each) for each in PURPOSES) if path.is_dir() else [path]
