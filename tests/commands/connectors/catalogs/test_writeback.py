"""Approval and writeback, through the real SDK."""

import json
from pathlib import Path

import pytest

from tests.commands.ui.support import dashboard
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

    def prepare(self, target=FLOW, *more, code=0):
        flags = *more, "--subject", "analyst", "--target", target, "--datahub", self.hub.url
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


def test_a_missing_flow_is_created_only_by_a_request_that_was_approved_for_it(desk, hub):
    del hub.entities[FLOW]
    desk.approve()
    desk.request = desk.prepare(FLOW, "--create-flow").json["request"]
    assert "no approver" in desk.apply(code=1)
    assert "First create" in desk.kya("writeback", "show", desk.request, "--policy", POLICY).out
    desk.approve()
    hub.fault = lambda _path, body: "dataFlowInfo" in body and 200
    assert "does not read back" in desk.apply(code=2)["steps"][-1]["detail"]
    hub.fault = lambda _path, body: "globalTags" in body and 400
    assert desk.apply(code=2)["state"] == "FAILED"
    hub.fault = lambda *_: None
    assert desk.apply()["state"] == "APPLIED"
    assert hub.entities[FLOW]["dataFlowInfo"]["name"] == "analyst 1.3"
    assert (desk.tags(), hub.writes.count("dataFlowInfo")) == (["urn:li:tag:NeedsReview"], 1)


@pytest.mark.parametrize(("removed", "state"), [(False, "APPLIED"), (True, "FAILED")])
def test_a_flow_that_exists_or_was_removed_is_not_written(desk, hub, removed, state):
    hub.entities[FLOW]["status"] = {"removed": removed}
    desk.request = desk.prepare(FLOW, "--create-flow").json["request"]
    desk.approve()
    assert (desk.apply(code=None)["state"], "dataFlowInfo" in hub.writes) == (state, False)


def test_only_a_flow_that_the_policy_allows_can_be_created(desk):
    chart = "urn:li:chart:(looker,1)"
    assert "does not allow" in desk.prepare(FLOW.replace("3", "4"), "--create-flow", code=1).err
    desk.kya("policy", "set", POLICY, "--writeback-target", chart)
    assert "DataFlow" in desk.prepare(chart, "--create-flow", code=1).err


def test_the_dashboard_shows_it_pending_approved_and_read_back(desk):
    with dashboard(Path(POLICY)) as site:

        def shown():
            [row] = [row for row in site.get("/agent?id=analyst").rows if FLOW in "".join(row)]
            return row[2:]

        state, approval, read_back = shown()
        assert (state, read_back) == ("pending", "Nothing was sent")
        assert "kya writeback approve" in approval
        approver = desk.approve()["approvals"][0]["key"]
        state, approval, read_back = shown()
        assert (state, approver[:12] in approval) == ("approved", True)
        desk.apply()
        state, _, read_back = shown()
        assert (state, read_back.count("written, and read back")) == ("applied", 2)
