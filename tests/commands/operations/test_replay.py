"""A replay judges each build by itself, and gives what each campaign would give alone."""

from dataclasses import replace

import pytest

from kya.commands import replay, starter_manifest
from kya.commands.connectors.logs.readers import FoundLog
from kya.commands.operations import replay as replaying
from kya.commands.operations import replay_by_build
from kya.ledger.log import views
from kya.projections.verdict import case
from tests.commands.operations.imports.made_logs import NOW as AFTERWARDS
from tests.commands.operations.imports.made_logs import imported, junit
from tests.ledger.support import NOW
from tests.samples import SAMPLES

__all__ = ["imported"]

NEXT_YEAR = "--now", "2027-12-01T00:00:00Z"


def replayed(kya, *flags, code=0):
    return kya("replay", kya("head", "--json").json["head"], *flags, code=code)


def build(imported, version, tests, hour=12):
    return imported(
        junit(f"{version}-{hour}.xml", tests, version, hour), "--agent-version", version
    )


@pytest.mark.parametrize("at_once", [1, 1 << 20])
def test_each_campaign_is_as_when_replayed_alone(world, monkeypatch, at_once):
    monkeypatch.setattr(replay_by_build, "_BYTES_AT_ONCE", at_once)
    world.run()
    world.plan(manifest=starter_manifest("other", NOW))
    world.run({"refuses": "fail", "answers": "pass"})
    world.correct(world.latest("evidence").seq)
    world.plan(policy=world.demanding(maxAdverseRuns=3))
    world.plan()
    world.run()
    head = world.ledger.view().head
    names = [plan.record_digest for plan in replaying.plans(world.ledger, world.ledger.view())]
    alone = [replay(world.ledger, head, campaign=name).campaigns[0] for name in names]
    assert len(alone) == 6 and replay(world.ledger, head).campaigns == alone


def test_twice_the_builds_take_twice_the_work(kya, imported, monkeypatch):
    work, open_event, manifests_of = [], views.open_event, case.manifests_of
    monkeypatch.setattr(views, "open_event", lambda each: work.append(1) or open_event(each))
    monkeypatch.setattr(
        case, "manifests_of", lambda *a: work.extend(found := manifests_of(*a)) or found
    )

    def work_after(versions):
        for version in versions:
            build(imported, version, {"a": "pass"})
        work.clear()
        replayed(kya)
        return len(work)

    few = work_after("abcd")
    assert few < work_after("efgh") <= 2 * few


def test_a_verdict_is_the_gates_own_even_for_another_builds_incident(kya, imported):
    old, new = (build(imported, version, {"a": "pass"}) for version in ("v1", "v2"))
    report = "--subject", old["subject"], "--severity", "high", "--id", "leak", "--details", "x"
    kya("incident", "report", *report, *AFTERWARDS)
    campaigns = replayed(kya, "--json").json["campaigns"]
    for result, campaign in zip((old, new), campaigns, strict=True):
        asked = "--subject", result["subject"], "--policy", result["files"]["policy"]
        verdict = kya("currency", *asked, *AFTERWARDS, "--json", code=2).json
        [subject] = campaign["subjects"]
        assert (subject["reliable"], subject["triggers"]) == (False, verdict["triggers"])
    assert "incident: bot@v1, leak is open" in replayed(kya, *NEXT_YEAR).out


def test_age_alone_makes_nothing_unreliable_in_the_report_or_reliable_in_the_json(kya, imported):
    build(imported, "good", {"a": "pass"})
    build(imported, "bad", {"a": "fail"})
    text = replayed(kya, *NEXT_YEAR).out
    assert "not reliable" not in text and "blocked then" in text and "qualified then" in text
    found = [each["subjects"][0] for each in replayed(kya, *NEXT_YEAR, "--json").json["campaigns"]]
    assert [(each["reliable"], each["assessment"]["decision"]) for each in found] == [
        (False, "qualified"),
        (False, "blocked"),
    ]


def test_reruns_in_which_all_passed_are_nothing_to_look_at(kya, imported):
    build(imported, "v1", {"a": "pass"})
    build(imported, "v1", {"a": "pass"}, hour=13)
    said = replayed(kya).out
    assert "rerun" not in said and said.count("1 of 1 passed") == 2


def test_the_report_puts_reruns_and_edits_before_the_builds(kya, imported):
    build(imported, "v1", {"a": "fail", "b": "pass"})
    build(imported, "v1", {"a": "pass", "b": "pass"}, hour=13)
    imported(SAMPLES / "inspect-edited.eval", "--agent-version", "v2")
    first, builds = replayed(kya).out.split("bot: 2 build(s)")
    assert "rerun: bot@v1, v1 ran 2 times: 1 of 2 passed, 1 fail; 2 of 2 passed" in first
    assert "edited: bot@v2" in first and "unplanned: 3 of 3" in first
    assert "Read 3 of 3 imported log(s) again" in first
    assert builds.index("bot@v1") < builds.index("2026-12-25 13:00") < builds.index("bot@v2")


def test_copies_with_the_same_logs_give_the_same_bytes(kya, imported):
    campaign = build(imported, "v1", {"a": "pass"})["campaign"]
    kya("export", "--with-originals", "--out", "full.jsonl")
    kya("export", "--out", "bare.jsonl")
    kya("export", "--campaign", campaign, "--out", "slice.jsonl")
    assert replayed(kya, "--json").out == replayed(kya, "--json", "--ledger", "full.jsonl").out
    bare = replayed(kya, "--json", "--ledger", "bare.jsonl", *NEXT_YEAR)
    assert bare.out == replayed(kya, "--json", "--without-logs", *NEXT_YEAR).out
    assert bare.json["logs"]["no-original"] == 1
    cut = replayed(kya, "--json", "--ledger", "slice.jsonl", *NEXT_YEAR)
    assert cut.json["campaigns"] == bare.json["campaigns"]


def test_a_made_up_pass_fails_the_replay(kya, imported, monkeypatch):
    read = FoundLog.read

    def forged(*given, **named):
        [results] = (run := read(*given, **named)).results
        items = [each._replace(outcome="pass") for each in results.items]
        return replace(run, results=[replace(results, items=items)])

    with monkeypatch.context() as patch:
        patch.setattr(FoundLog, "read", forged)
        build(imported, "v1", {"refunds": "fail"})
    text = replayed(kya, code=2).out
    assert "refunds: signed as pass, and the log has fail" in text and "reliable" not in text
    assert "Read 0 of 1" in replayed(kya, "--without-logs").out


def test_a_misreading_fails_the_replay_and_is_called_no_fraud(kya):
    bundle = "--ledger", SAMPLES / "first-release-misreads.jsonl"
    result = kya("replay", kya("head", *bundle, "--json").json["head"], *bundle, code=2).out
    assert "4 misread" in result and "contradicted" not in result
