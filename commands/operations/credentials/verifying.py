"""Verify a credential or an attestation: its signer, its claims, and whether it still holds."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

from ....ledger.format.errors import NotInSliceError, RefusedError
from ....ledger.format.keys import PublicKey
from ....ledger.format.times import system_clock, to_time
from ....ledger.ledger import Ledger
from ....ledger.log.views import check_extension
from ....projections.answers.credentials.acceptance import (
    CredentialDemands,
    Replay,
    Verified,
    unopened,
    weigh,
    weigh_kyas,
)
from ....projections.answers.credentials.claims import claims_of
from ....projections.answers.credentials.documents import PURPOSES, Credential, list_file
from ....projections.answers.credentials.kya_credentials import KyaCredential, is_kyas
from ....projections.answers.credentials.problems import RejectedError
from ....projections.answers.credentials.status import why_not_reliable
from ....projections.evidence.policy import Policy
from ....projections.evidence.results import place
from ....projections.evidence.rules import rules_numbered
from ....projections.evidence.subjects import Subject
from ....projections.kya.comparing import differing_members
from ...connectors.credentials.dids import key_of
from ...connectors.credentials.dsse import open_envelope
from ...connectors.credentials.lists import read_list
from ...connectors.credentials.tokens import open_token
from ...support.arguments import Document, File, Time, as_digest, as_policy, as_subject
from ...support.questions import as_question
from ...support.received_results import require_checkable
from .. import verdicts
from ..recomputing import second_opinion, verdict_at
from .issuing import subject_view, why_retired

Issuer = PublicKey | str


def verify_credential(token: str, issuers: Sequence[Issuer], **options: Any) -> Verified:
    """Verify a `vc+jwt` by one of the issuers, which are keys or DIDs. Nothing is fetched.

    The options are those of `kya vc verify`, with `status_lists` as files or folders, and
    `ledger` as an open Ledger.
    """
    return _verify(lambda keys: _read(*open_token(token, keys)), issuers, **options)


def verify_attestation(envelope: Any, issuers: Sequence[Issuer], **options: Any) -> Verified:
    """As `verify_credential`, for a DSSE envelope's JSON."""
    return _verify(
        lambda keys: Credential.read_statement(*open_envelope(envelope, keys)), issuers, **options
    )


def _read(document: object, signer: str) -> Credential | KyaCredential:
    return (
        KyaCredential.read(document, signer)
        if is_kyas(document)
        else Credential.read(document, signer)
    )


def _verify(
    opened: Callable[[Sequence[PublicKey]], Credential | KyaCredential],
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
    relied_on = None if policy is None else as_policy(policy)
    about = Subject() if subject is None else _exact(subject)
    demands = CredentialDemands(
        to_time(now) if now else system_clock(),
        about.digest,
        _expected_policy(expect_policy_digest, relied_on),
        allow_fixture,
        allow_unchecked_status,
        max_status_age // timedelta(milliseconds=1),
        f"{about.agent}@{about.version}" if about.agent else None,
    )
    try:
        credential = opened(keys)
        lists = [read_list(path, keys) for path in _list_files(status_lists)]
    except RejectedError as error:
        return unopened(error, demands.now)
    if isinstance(credential, KyaCredential):
        return weigh_kyas(credential, demands, lists, against_ledger=ledger is not None)
    replay = None
    if ledger and relied_on and relied_on.digest == credential.claims["relyingPolicyDigest"]:
        replay = _Replayer(ledger, credential, relied_on, profile).run(pin, now)
        if about.agent:
            about.require_one_build(ledger.view(about.needs), relied_on)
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
        require_checkable(self.ledger, newest, dict(claims), "the signed verdict")
        view = subject_view(self.ledger, claims["subjectDigest"], claims["head"])
        asked = claims["subjectDigest"], self.policy.document
        evaluator = claims.get("evaluatorDigest")
        question = as_question(
            *asked, evaluator, self.profile, rules=rules_numbered(claims["rules"])
        )
        at, live = claims["assessedAt"], claims.get("live", False)
        then = verdict_at(self.ledger, question, view.head, at, live=live)

        problems = []
        if differing := differing_members(claims, claims_of(view, self.policy, then)):
            message = f"the records at its head give another {', '.join(differing)}"
            problems.append(RejectedError("CLAIMS_MISMATCH", message))
        try:  # Whether it still holds is about the present, which the newest rules judge.
            today = verdicts.currency(
                self.ledger,
                *asked,
                evaluator=evaluator,
                profile=self.profile,
                assessment=then.report if self.policy.is_json else None,
                pin=pin,
                now=now,
            )
        except NotInSliceError as error:  # it was cut for earlier rules, which read less
            problems.append(RejectedError("STATUS_NOT_CHECKED", str(error)))
            return Replay(place(newest), problems)
        latest = self.ledger.view(head=today.head)
        check_extension(self.ledger.source, view.seal, latest.seal)
        if not today.reliable:
            why = ", ".join(why_not_reliable(today))
            problems.append(RejectedError("NOT_CURRENT", f"it does not hold now: {why}"))
        if why_retired(latest, key_of(self.credential.issuer).id):
            problems.append(RejectedError("ISSUER_RETIRED", "the ledger has retired its key"))
        opinion = second_opinion(self.ledger, question, view.head, at, live=live)
        return Replay(place(latest if pin else latest.unpinned()), problems, opinion)


def _exact(subject: Document) -> Subject:
    exact = as_subject(subject)
    if not (exact.digest or exact.version):
        raise RefusedError(
            f"{subject} is no file and no digest, and any agent can take a name; "
            f"give {subject}@VERSION, or its manifest"
        )
    return exact


def _expected_policy(expected: str | None, policy: Policy | None) -> str | None:
    digest = None if expected is None else as_digest(expected, "the policy's digest")
    if policy and digest not in (None, policy.digest):
        raise RefusedError(f"the policy has the digest {policy.digest}, not {digest}")
    return policy.digest if policy else digest


def _list_files(given: Sequence[File]) -> Iterator[Path]:
    for path in map(Path, given):
        yield from (path / list_file(each) for each in PURPOSES) if path.is_dir() else [path]
