"""Approval and writeback, through the real SDK."""

import json
from pathlib import Path

import pytest

from tests.samples import recent

FLOW = "urn:li:dataFlow:(agents,analyst-1.3,PROD)"
POLICY = ".kya/agents/analyst/policy.json"


class Desk:
    def __init__(self, kya, hub):
        self.kya, self.hub = kya, hub
        kya("init")
        Path("traces.json").write_text(recent("otel-genai.json"))
        kya("import", "traces.json", "--agent", "analyst", "--agent-version", "1.3")
        for name in ("steward", "outsider"):
            kya("key", "new", name)
        approvers = "--approver", "steward", "--approver", "assessor"
        kya("policy", "set", POLICY, *approvers, "--writeback-target", FLOW)
        self.request = self.prepare().json["request"]

    def prepare(self, target=FLOW, code=0):
        flags = "--subject", "analyst", "--target", target, "--datahub", self.hub.url
        return self.kya("writeback", "prepare", *flags, "--policy", POLICY, "--json", code=code)

    def do(self, verb, *flags, code=0):
        words = "writeback", verb, self.request, "--policy", POLICY, "--json", *flags
        result = self.kya(*words, code=code).json
        return result["error"]["message"] if code == 1 else result

    def approve(self, by="steward", code=0):
        return self.do("approve", "--key", by, code=code)

    def apply(self, code=0):
        return self.do("apply", "--datahub", self.hub.url, code=code)

    def tags(self):
        return [each["tag"] for each in self.hub.entities[FLOW]["globalTags"]["tags"]]


@pytest.fixture
def desk(kya, hub):
    return Desk(kya, hub)


def test_nothing_is_sent_before_approval_and_then_both_are_written_once(desk, hub):
    assert "no approver" in desk.apply(code=1)
    assert (desk.approve()["state"], hub.requests) == ("APPROVED", 0)
    result = desk.apply()
    assert desk.tags() == ["urn:li:tag:finance", "urn:li:tag:NeedsReview"]
    document = result["operations"]["document"]
    assert hub.entities[document["urn"]]["documentInfo"]["contents"]["text"] == document["text"]
    assert "drop_table" in document["text"]
    assert [step["state"] for step in result["steps"]] == ["started", "verified"] * 2
    hub.entities[FLOW]["globalTags"]["tags"].pop()
    assert desk.apply()["head"] == result["head"]
    assert (hub.writes.count("globalTags"), hub.writes.count("documentInfo")) == (1, 1)
    assert "APPLIED" in desk.kya("writeback", "show", desk.request, "--policy", POLICY).out
    assert (
        "1 target(s) exist"
        in desk.kya("doctor", "--policy", POLICY, "--datahub", hub.url, code=2).out
    )


def test_only_another_key_that_the_policy_names_approves(desk):
    assert "cannot approve" in desk.approve("assessor", code=1)
    assert "does not name" in desk.approve("outsider", code=1)


@pytest.mark.parametrize(
    ("by", "edit"),
    [("assessor", {}), ("outsider", {}), ("steward", {"operationsDigest": "0" * 64})],
)
def test_an_approval_appended_by_hand_is_held_to_the_same_rules(desk, by, edit):
    shown = desk.do("show")
    approval = {
        "schema": "kya-ledger.writeback-approval/v1",
        "subjectDigest": shown["subject"],
        **{name: shown[name] for name in ("request", "operationsDigest")},
        "decision": "approved",
        "decidedAt": shown["headAt"],
    }
    Path("approval.json").write_text(json.dumps({**approval, **edit}))
    desk.kya("append", "approval.json", "--key", by)
    assert "no approver" in desk.apply(code=1)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (f"policy set {POLICY} --writeback-target urn:li:dataFlow:other", "does not allow"),
        (f"policy revoke {POLICY} steward", "no approver"),
        ("key retire steward --compromised-since 0", "no approver"),
        (f"writeback approve REQUEST --policy {POLICY} --key steward --reject", "rejected"),
    ],
)
def test_what_changed_since_the_approval_stops_it(desk, hub, words, cause):
    desk.approve()
    desk.kya(*words.replace("REQUEST", desk.request).split())
    assert (cause in desk.apply(code=1), hub.requests) == (True, 0)


def test_only_an_allowed_target_on_the_approved_server(desk, hub):
    assert "does not allow" in desk.prepare(FLOW.replace("1.3", "1.2"), code=1).err
    desk.approve()
    assert "approved for" in desk.do("apply", "--datahub", f"{hub.url}/other", code=1)
    del hub.entities[FLOW]
    assert "does not exist" in desk.apply(code=2)["steps"][-1]["detail"]
    assert hub.writes == []


@pytest.mark.parametrize("aspect", ["globalTags", "documentInfo"])
@pytest.mark.parametrize("landed", [False, True])
def test_a_failure_halfway_is_resumed_and_writes_nothing_twice(desk, hub, aspect, landed):
    desk.approve()
    if landed:
        hub.after_write = lambda name: 400 if name == aspect else 200
    else:
        hub.fault = lambda _path, body: aspect in body and 400
    assert desk.apply(code=2)["state"] == "FAILED"
    hub.fault, hub.after_write = lambda *_: None, lambda _name: 200
    assert desk.apply()["state"] == "APPLIED"
    assert (hub.writes.count("globalTags"), hub.writes.count("documentInfo")) == (1, 1)


def test_a_write_that_does_not_read_back_has_failed(desk, hub):
    desk.approve()
    hub.fault = lambda _path, body: "PATCH" in body and 200
    assert "does not read back" in desk.apply(code=2)["steps"][-1]["detail"]
