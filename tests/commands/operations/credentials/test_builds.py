"""Credentials and attestations under a policy with requirements, from the command line."""

import json
from pathlib import Path

import pytest

from kya.ledger.format.times import later
from tests.commands.operations.credentials.support import DID, URL, payload_of, signed
from tests.commands.operations.nightly import Nightly
from tests.requirements import policy_of, requiring


class Vendor(Nightly):
    def export(self, version="1", *flags, code=0):
        words = *self.about(version), "--status-url", URL, "--out", f"{version}.jwt", *flags
        return self.kya("vc", "export", *words, code=code)

    def verify(self, *flags, file="1.jwt", kind="vc"):
        issuer = self.kya("vc", "did-key").out.strip()
        ran = self.kya(kind, "verify", file, "--issuer", issuer, *flags, "--json", code=None)
        assert ran.code == (2 if ran.json["errors"] else 0)
        return [error["code"] for error in ran.json["errors"]]

    def status(self, version="1"):
        self.kya("vc", "status-list", "--policy", "needs.json", "--status-url", URL, "--out", "s")
        return self.verify("--status-list", "s", file=f"{version}.jwt")


@pytest.fixture
def vendor(kya):
    made = Vendor(kya)
    made.run(19)
    return made


def test_it_states_the_build_and_each_requirement_and_lapses_with_the_verdict(vendor):
    vendor.run(18)
    shown, verdict = vendor.export().out, vendor.verdict()
    assert "37 of 40  92.5%" in shown
    assert "1000" not in shown.split("issuer")[0]
    document = payload_of(Path("1.jwt").read_text())
    claims, end = document["credentialSubject"], document["validUntil"]
    assert (claims["build"], end) == ("bot@1", verdict["validUntil"])
    stated = {"task": "refunds", "passed": 37, "counted": 40, "passRate": "17/20", "runs": 2}
    assert claims["requirements"][0].items() >= {**stated, "status": "met"}.items()
    assert "item-" not in json.dumps(document)
    unchecked = "--allow-unchecked-status"
    assert vendor.verify(unchecked, "--subject", "bot@1", "--now", later(end, -1)) == []
    assert vendor.verify(unchecked, "--now", end) == ["EXPIRED"]
    assert vendor.verify(unchecked, "--subject", "bot@2") == ["SUBJECT_MISMATCH"]


def test_good_nights_keep_its_bit_clear_and_a_bad_one_sets_only_its_own(vendor):
    vendor.export()
    vendor.run(20, "2")
    vendor.export("2")
    vendor.run(18)
    assert vendor.status() == vendor.verify("--policy", "needs.json") == []
    vendor.run(6, model="mockllm/other")  # another manifest of the same build
    assert (vendor.status(), vendor.status("2")) == (["SUSPENDED"], [])
    assert vendor.verify("--policy", "needs.json") == ["NOT_CURRENT"]


def test_an_incident_suspends_it(kya, vendor):
    vendor.export()
    report = "--subject", "bot@1", "--severity", "high", "--id", "I-1", "--details", "Paid twice"
    kya("incident", "report", *report)
    assert vendor.status() == ["SUSPENDED"]


def test_revoking_a_version_is_final_and_voids_no_other(vendor):
    vendor.run(20, "2")
    vendor.export("1")
    vendor.export("2")
    vendor.require(revokedVersions=["1"])
    assert (vendor.status(), vendor.status("2")) == (["REVOKED", "SUSPENDED"], [])
    vendor.require()
    assert vendor.status() == ["REVOKED", "SUSPENDED"]
    vendor.require(requiring(passRate="1/2"))
    assert vendor.status("2") == ["POLICY_CHANGED"] * 2


def test_a_list_says_which_requirement_suspends_a_build(kya, vendor):
    vendor.require(requiring(maxAgeSeconds=3600))
    shown = kya("vc", "status-list", "--policy", "needs.json", "--status-url", URL, "--out", "s")
    assert "suspended  refunds is absent" in shown.out


def test_an_unmet_requirement_is_signed_only_on_request_and_never_verifies(vendor):
    vendor.require(requiring(), requiring("safety"))
    vendor.export(code=2)
    assert "absent" in vendor.export("1", "--allow-unreliable").out
    assert vendor.verify("--allow-unchecked-status") == ["NOT_RELIABLE"]


def test_an_attestation_is_recomputed_from_a_slice(kya, vendor):
    kya("attestation", "export", *vendor.about(), "--out", "a.json")
    kya("export", "--subject", "bot@1", "--out", "slice.jsonl")
    flags = "--ledger", "slice.jsonl", *vendor.about()
    assert vendor.verify(*flags, file="a.json", kind="attestation") == []


def test_a_yes_that_its_own_requirements_contradict_is_refused(kya, vendor):
    vendor.export()
    document = payload_of(Path("1.jwt").read_text()) | {"issuer": DID, "iss": DID}
    document["credentialSubject"]["requirements"][0]["status"] = "unmet"
    Path("odd.jwt").write_text(signed(document))
    assert "contradicts" in kya("vc", "verify", "odd.jwt", "--issuer", DID, code=2).out


def test_a_kya_profile_may_be_the_requirement(issuer):
    world = issuer.world
    terms = world.policy.get("policy", world.policy)
    names = "profileDigest", "scopeId", "minScore", "minCoverage", "minIndependentCoverage"
    policy = policy_of({}) | {
        "profile": {**{name: terms[name] for name in names}, "evaluatorDigest": None},
        "trustedKeys": [{**each, "name": None} for each in terms["trustedKeys"]],
        "requirements": [],
    }
    token = issuer.credential(policy)
    assert issuer.status(token, policy) == issuer.by_ledger(token, policy=policy) == []
