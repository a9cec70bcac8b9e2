import pytest

from kya.ledger.format.canonical import digest
from kya.ledger.format.keys import SigningKey
from kya.projections.kya.campaign_files import CampaignFileDemands, verify_campaign_file
from tests.projections.kya.campaign_builder import CAPTURE_KEY, CampaignFile, capture_policy

LATER = "2026-03-01T10:00:00.000Z"


def verify(file, **demands):
    document = file.json() if isinstance(file, CampaignFile) else file
    return verify_campaign_file(
        document, CampaignFileDemands(**{"policy": capture_policy(), **demands})
    )


def codes(file, **demands):
    result = verify(file, **demands)
    assert result["valid"] == (not result["problems"]) == (result["summary"] is not None)
    return [problem["code"] for problem in result["problems"]]


def test_summary_accounts_for_every_attempt():
    file = CampaignFile(4).complete("a-001").error("a-002").retry("r-1", "a-002")
    file.add("abandoned", "a-003", reasonCode="unsafe-to-run").add("started", "a-004")
    result = verify(file)
    assert (result["signerTrust"], result["closed"], result["warnings"]) == ("policy", False, [])
    assert result["summary"] == {
        "campaignId": "spring",
        "planned": 5,
        "completed": 1,
        "errored": 1,
        "abandoned": 1,
        "unaccounted": 2,
        "unaccountedAttemptIds": ["a-004", "r-1"],
        "amendments": 1,
        "superseded": 1,
        "closed": False,
        "allCompleted": False,
        "headDigest": digest(file.entries[-1]),
        "entryCount": 11,
    }
    assert codes(file, require_closed=True) == ["unaccounted-attempt"] * 2


def test_all_completed_needs_a_completed_retry_of_each_error():
    file = CampaignFile().complete("a-001").error("a-002")
    summary = verify(file)["summary"]
    assert (summary["closed"], summary["allCompleted"]) == (True, False)
    assert not verify(file.retry("r-1", "a-002"))["summary"]["allCompleted"]
    assert verify(file.complete("r-1"))["summary"]["allCompleted"]


FAULTS = [
    ("bad-entry", lambda file: file.add("started", "a-001", runId="extra")),
    ("bad-entry", lambda file: file.add("finished", "a-001")),
    ("bad-entry", lambda file: file.add("abandoned", "a-001", reasonCode="bored")),
    ("bad-entry", lambda file: file.entries.append(None)),
    ("signer-mismatch", lambda file: file.add("started", "a-001", key=SigningKey(bytes(32)))),
    (
        "bad-entry-signature",
        lambda file: file.add("started", "a-001", domain="kya.campaign-ledger-entry/v1"),
    ),
    ("bad-entry-signature", lambda file: file.entries[-1]["proof"].update(signature="short")),
    ("plan-mismatch", lambda file: file.add("started", "a-001", planDigest=digest("other"))),
    ("plan-mismatch", lambda file: file.add("started", "a-001", campaignId="autumn")),
    ("chain-broken", lambda file: file.add("started", "a-001", seq=9)),
    ("chain-broken", lambda file: file.add("started", "a-001", prevDigest=digest("other"))),
    ("entry-before-plan", lambda file: file.add("started", "a-001", at="2026-02-01T00:00:00.000Z")),
    ("time-regression", lambda f: f.add("started", "a-001", at=LATER).add("started", "a-002")),
    ("planned-mismatch", lambda file: file.add("planned", "a-003")),
    ("planned-mismatch", lambda file: file.entries.pop()),
    ("planned-mismatch", lambda file: file.entries.pop() and file.add("started", "a-001")),
    ("duplicate-attempt", lambda file: file.error("a-001").retry("a-002", "a-001")),
    ("bad-retry", lambda file: file.retry("r-1", "a-009")),
    ("bad-retry", lambda file: file.complete("a-001").retry("r-1", "a-001")),
    ("bad-retry", lambda file: file.error("a-001").retry("r-1", "a-001").retry("r-2", "a-001")),
    ("bad-retry", lambda file: file.error("a-001").retry("r-1", "a-001", seed=1)),
    ("not-planned", lambda file: file.add("started", "a-009")),
    ("bad-transition", lambda file: file.complete("a-001").add("started", "a-001")),
    (
        "bad-transition",
        lambda file: file.add("errored", "a-001", errorCode="ABORTED", evidenceBundleDigest=None),
    ),
    ("duplicate-evidence", lambda f: f.complete("a-001").complete("a-002", runId="RUN-A-001")),
    ("duplicate-evidence", lambda file: file.complete("a-001").error("a-002", digest("a-001"))),
]


@pytest.mark.parametrize(("code", "spoil"), FAULTS, ids=[code for code, _ in FAULTS])
def test_one_fault_gives_its_one_code(code, spoil):
    file = CampaignFile()
    spoil(file)
    assert codes(file) == [code]


def test_errors_without_bundles_are_not_duplicates():
    assert codes(CampaignFile().error("a-001").error("a-002")) == []


def test_edited_entry_is_skipped_and_breaks_the_chain():
    file = CampaignFile().add("started", "a-001").add("started", "a-002")
    file.entries[2]["payload"]["at"] = LATER
    assert codes(file) == ["bad-entry-signature", "chain-broken"]
    assert verify(file)["problems"][0]["message"].startswith("entry 2: ")


def test_attempts_are_limited():
    file, previous = CampaignFile(128), "a-001"
    for number in range(129):
        file.error(previous).retry(f"r-{number}", previous)
        previous = f"r-{number}"
    assert codes(file) == ["attempt-limit"]


def test_file_that_cannot_be_replayed():
    assert codes({"value": float("inf")}) == ["malformed"]
    assert codes([]) == ["bad-plan"]
    assert codes(CampaignFile(subjects=[])) == ["bad-plan"]
    assert codes({**CampaignFile().json(), "entries": [0] * 4097}) == ["bad-plan"]
    edited = CampaignFile()
    edited.plan["payload"]["useCase"] = "Something else"
    assert codes(edited) == ["bad-plan"]


@pytest.mark.parametrize(
    "policy",
    [
        capture_policy(role="independent"),
        capture_policy(trustedKeys=[]),
        capture_policy(revokedKeyIds=[CAPTURE_KEY.id]),
        {"schema": "kya.policy/v1"},
    ],
)
def test_signer_must_be_an_unrevoked_capture_issuer(policy):
    assert codes(CampaignFile(policy=policy), policy=policy) == ["untrusted-signer"]
    assert codes(CampaignFile(), policy=policy) == ["policy-mismatch", "untrusted-signer"]
    assert verify(CampaignFile(policy=policy), policy=policy)["signerTrust"] == "none"


def test_trust_must_be_stated():
    assert codes(CampaignFile(), policy=None) == ["policy-required"]
    result = verify(CampaignFile(), policy=None, trust_plan_signer=True)
    assert (result["valid"], result["signerTrust"]) == (True, "plan-signer-unverified")
    assert result["warnings"]


def test_only_a_pin_shows_a_cut():
    file = CampaignFile().complete("a-001").error("a-002")
    pins = {"head": digest(file.entries[-1]), "entries": 6}
    assert codes(file, **pins) == []
    del file.entries[4:]
    assert codes(file) == []
    assert codes(file, **pins) == ["head-mismatch", "entry-count-mismatch"]
