"""Claims and recordings belong to a build, whichever of its manifests they name."""

from pathlib import Path

import pytest

from kya.commands import Recorder
from kya.commands.support.starters import starter_manifest
from kya.ledger import Ledger, digest
from kya.ledger.format.times import later
from kya.ledger.records.structure import GRANT
from kya.projections.evidence.policy import Policy
from kya.projections.evidence.rules import RULES_1, RULES_2
from kya.projections.evidence.subjects import Subject
from kya.projections.runtime.status import runtime_standing
from tests.ledger.support import NOW, key_record
from tests.runtime import READ, WRITE, findings, gaps


def another_manifest(watched, *tools, by="assessor"):
    manifest = starter_manifest("bot", later(NOW, 1), version="1", harness="inspect-ai")
    manifest["system"]["tools"] = [
        {"id": name, "version": "1", "permissions": [permission]} for name, permission in tools
    ]
    manifest["scope"]["permissions"] = [permission for _, permission in tools]
    watched.world.append(manifest, by=by)
    return digest(manifest)


@pytest.mark.parametrize("order", ["claim evals calls", "evals claim calls", "claim calls evals"])
def test_importing_evals_loses_no_claim_and_no_run(kya, order):
    build = "--agent", "bot", "--agent-version", "1"
    Path("junit.xml").write_text('<testsuite name="s"><testcase name="a"/></testsuite>')
    policy = ".kya/agents/bot/policy.json"

    def calls():
        with (
            Ledger(".kya") as ledger,
            Recorder(ledger, "bot@1", source_class="boundary_observed") as run,
            run.call(*READ[:2]),
        ):
            pass

    steps = {
        "claim": lambda: kya("claim", "--subject", "bot@1", "--reads-with", "query"),
        "evals": lambda: kya("import", "junit.xml", *build),
        "calls": calls,
    }
    kya("init")
    for step in order.split():
        steps[step]()
    kya("policy", "observer", policy, "assessor", "--routing-enforced-by", "the test")
    kya("detect", "--subject", "bot@1", "--policy", policy)
    kya("doctor", "--subject", "bot@1", "--policy", policy)


def test_a_second_manifest_sheds_no_gap(watched):
    watched.claim().world.append(*watched.parts(READ)[:-1], by="proxy")
    watched.record(READ, subject=(second := another_manifest(watched)))
    assert "no closing record" in gaps(watched.detect(subject=second))


def test_a_claim_that_promises_less_sheds_no_gap(watched):
    watched.claim().record(("query", {"words": "refunds"}, True))
    second = another_manifest(watched)
    watched.claim(subject=second, read_tools=[], write_tools=["query"])
    assert "query.words" in gaps(watched.detect(subject=second))


def test_a_drafted_manifest_takes_the_tools_that_its_build_declares(watched):
    another_manifest(watched, ("query", "read"))
    watched.record(READ)
    assert watched.detect().status == "VERIFIED"
    assert watched.claim(read_tools=[]).detect().status == "VERIFIED"


def test_a_strangers_manifest_widens_nothing(watched):
    another_manifest(watched, ("query", "read"))
    wide = another_manifest(watched, ("query", "read"), ("add_tag", "write"), by="stranger")
    watched.record(READ, WRITE, subject=wide)
    assert findings(watched.detect(subject=wide)) == [("HIGH", "undeclared-tool", "add_tag")]


def test_a_run_under_a_wider_manifest_verifies_no_narrower_one(watched):
    wide = another_manifest(watched, ("query", "read"), ("add_tag", "write"))
    watched.record(READ, WRITE, subject=wide)
    narrow = another_manifest(watched, ("query", "read"))
    assert watched.detect(subject=narrow).status == "NEEDS_REVIEW"


def test_a_run_that_arrives_after_a_wider_claim_is_held_to_the_claim_of_its_time(watched):
    parts = watched.claim().parts(WRITE)
    watched.claim(write_tools=["add_tag"]).world.append(*parts, by="proxy")
    assert watched.detect().status == "NEEDS_REVIEW"


def test_drift_that_a_granted_key_recorded_is_told_apart_from_a_strangers(watched):
    ledger, manifest = watched.claim().ledger, watched.world.manifest
    ledger.append([key_record(ledger, GRANT, "colleague", name="colleague")])
    seq = watched.record(WRITE, by="colleague") + 1
    watched.record(WRITE, by="stranger")
    view = ledger.view(lambda view: [*Subject.of_manifest(manifest).needs(view), "catalog:default"])

    def standing(rules):
        return runtime_standing(view, Policy(watched.policy()), manifest, ledger.clock(), rules)

    found = standing(RULES_2)
    assert (found.status, found.drift, [event.seq for event in found.unvetted_drift]) == (
        None,
        {},
        [seq],
    )
    assert standing(RULES_1).unvetted_drift == {}
