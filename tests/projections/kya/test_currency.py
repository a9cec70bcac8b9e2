"""Each condition of KYA's currency check and of its incident rules, on its own and at its edge."""

import pytest

from kya.ledger import RefusedError, sign
from kya.ledger.format import kya_strings as said
from kya.ledger.format.times import SECOND, later
from kya.projections.kya.currency import currency
from tests.ledger.support import NOW, hashed, key
from tests.projections.kya.builders import EARLIER, MANIFEST, POLICY, SUBJECT, assessed, run


def incident(name="I", kind="report", by="assessor", **members):
    payload = {
        "schema": "kya.incident/v1",
        "id": name,
        "kind": kind,
        "severity": "high",
        "refId": None if kind == "report" else "I",
        "subjectDigest": SUBJECT,
        "detailsDigest": hashed("text"),
        "reportedAt": EARLIER if kind == "report" else NOW,
    }
    return sign(payload | members, key(by))


def resolution(by="reviewer", **members):
    return incident("R", "resolution", by, **members)


def checked(*incidents, now=NOW, **policy):
    return currency(assessed(run(), **policy), MANIFEST, POLICY | policy, list(incidents), now)


def test_only_a_qualified_assessment_without_triggers_is_reliable():
    blocked = currency(assessed(run(vital="fail")), MANIFEST, POLICY, [], NOW)
    results = checked(), checked(incident()), blocked
    assert [(each["current"], each["reliable"], each["action"]) for each in results] == [
        (True, True, "none"),
        (False, False, "reassess"),
        (True, False, "none"),
    ]


def test_an_assessment_ages_only_past_its_limit():
    at_limit, past = (
        checked(now=later(NOW, SECOND + n), maxAssessmentAgeSeconds=1) for n in (0, 1)
    )
    assert (at_limit["triggers"], past["triggers"][0]["id"]) == ([], "assessment-aged")


def test_an_assessment_made_after_its_manifest_expired_is_refused():
    end, after = MANIFEST["expiresAt"], later(MANIFEST["expiresAt"], 1)
    assert not currency(assessed([], end), MANIFEST, POLICY, [], end)["current"]
    with pytest.raises(RefusedError, match="never valid"):
        currency(assessed([], after), MANIFEST, POLICY, [], after)


FUTURE = later(NOW, 1)


@pytest.mark.parametrize(
    ("records", "standing", "ignored"),
    [
        ([incident(reportedAt=NOW)], "open", []),
        ([incident(severity="low")], "observed", []),
        ([incident(), resolution()], "resolved", []),
        ([incident(), incident("A", "appeal", "reviewer")], "open appealed", []),
        ([incident(by="stranger")], "", [said.UNTRUSTED_REPORTER]),
        ([incident(by="proxy")], "", [said.KEY_REVOKED]),
        ([incident(subjectDigest=hashed("other"))], "", [said.INCIDENT_OTHER_SUBJECT]),
        ([incident(reportedAt=FUTURE)], "open", [said.BLOCKING_IN_FUTURE]),
        ([incident(reportedAt=FUTURE, severity="low")], "", [said.INCIDENT_IN_FUTURE]),
        ([incident(), resolution(reportedAt=FUTURE)], "open", [said.INCIDENT_IN_FUTURE]),
        ([incident(), resolution(reportedAt=EARLIER)], "open", [said.RESOLUTION_TOO_EARLY]),
        ([incident(), resolution(refId="other")], "open", [said.UNKNOWN_REFERENCE]),
        ([incident(), resolution("assessor")], "open", [said.RESOLVER_NOT_INDEPENDENT]),
        ([incident(by="reviewer"), resolution()], "open", [said.RESOLVER_IS_REPORTER]),
        (
            [incident(), resolution(), resolution(severity="low")],
            "open",
            [said.SHARED_KEY_AND_ID] * 2,
        ),
        (
            [incident(), incident(severity="critical"), resolution()],
            "open",
            [said.SHARED_REPORT_ID, said.AMBIGUOUS_REFERENCE],
        ),
    ],
)
def test_an_incident_record_counts_or_is_ignored_for_its_reason(records, standing, ignored):
    found = checked(*records, revokedKeyIds=[key("proxy").id])["incidents"]
    lists = ("open", "resolved", "appealed", "observed")
    assert [name for name in lists if found[name]] == standing.split()
    assert [entry["reason"] for entry in found["ignored"]] == ignored


def test_a_forged_resolution_closes_nothing():
    forged = {**resolution(severity="low"), "payload": resolution()["payload"]}
    found = checked(incident(), forged)["incidents"]
    assert (found["open"], [entry["id"] for entry in found["ignored"]]) == (["I"], [None])


def test_a_revoked_subject_is_a_trigger():
    found = checked(revokedSubjectDigests=[SUBJECT])
    assert "subject-revoked" in [each["id"] for each in found["triggers"]]
