"""KYA's conformance operation `verify-credential`: is a token intact, in date and not revoked?

Unlike `kya vc verify`, it does not ask whether the assessment is one to rely on.
"""

from collections.abc import Iterator

from ....ledger.format.canonical import MAX_INTEGER, Json
from ....ledger.format.shapes import ANYTHING, BOOLEAN, TIME, Array, Object, Text
from ....projections.answers.credentials.acceptance import CredentialDemands, problems_of_kyas_lists
from ....projections.answers.credentials.kya_credentials import KyaCredential
from ....projections.answers.credentials.problems import RejectedError, Rejecting
from ....projections.evidence.policy import Policy
from ....projections.kya.currency import check_assessment_in_hand
from ...connectors.credentials.dids import key_of
from ...connectors.credentials.lists import open_list
from ...connectors.credentials.tokens import MAX_TOKEN, open_token

INPUTS = Object(
    {"jwt": Text(MAX_TOKEN), "now": TIME},
    optional={
        "trustDids": Array(Text(128), 0, 256),
        "policy": ANYTHING,
        "report": ANYTHING,
        "statusLists": Array(Text(MAX_TOKEN), 0, 16),
        "requireStatus": BOOLEAN,
    },
)


def verify_kyas_credential(inputs: Json) -> Json:
    issuer, problems = None, []
    try:
        credential = KyaCredential.read(*open_token(inputs["jwt"], None))
        _require_acceptable(credential, inputs["now"], inputs.get("trustDids", []))
        issuer = credential.issuer
        for problem in _problems(credential, inputs):
            problems.append(problem)
    except RejectedError as error:
        problems.append(error)
    errors = [each.to_json() for each in problems]
    return {"valid": not errors, "errors": errors, "issuer": issuer, "authenticated": False}


def _require_acceptable(credential: KyaCredential, now: str, expected: list[str]) -> None:
    if now < credential.valid_from:
        raise RejectedError("NOT_YET_VALID", f"it is valid only from {credential.valid_from}")
    if now >= credential.valid_until:
        raise RejectedError("EXPIRED", f"it expired at {credential.valid_until}")
    if expected and credential.issuer not in expected:
        raise RejectedError("ISSUER_NOT_EXPECTED", f"it is by {credential.issuer}")


def _problems(credential: KyaCredential, inputs: Json) -> Iterator[RejectedError]:
    key = key_of(credential.issuer)
    if "report" in inputs:
        report = inputs["report"]
        with Rejecting("REPORT_INVALID", "report"):
            check_assessment_in_hand(report)
            rebuilt = KyaCredential.of_report(report, credential.issuer, report["validUntil"])
        if rebuilt.copied != credential.copied or credential.valid_until > rebuilt.valid_until:
            yield RejectedError("REPORT_MISMATCH", "the report gives other claims or dates")
    if "policy" in inputs:
        policy = Policy(inputs["policy"])
        if key.id not in policy.trusted_ids:
            yield RejectedError("ISSUER_NOT_TRUSTED", "the policy does not trust its key")
    lists = [open_list(token, [key], "a status list") for token in inputs.get("statusLists", ())]
    is_required = inputs.get("requireStatus", False)
    demands = CredentialDemands(inputs["now"], max_status_age=MAX_INTEGER)
    for problem in problems_of_kyas_lists(credential, demands, lists):
        if is_required or problem.code != "STATUS_NOT_CHECKED":
            yield problem
    if is_required and not lists:
        yield RejectedError("STATUS_NOT_CHECKED", "no status list was given")
