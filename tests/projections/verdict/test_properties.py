"""Properties of a verdict over random histories."""

from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from hypothesis import given
from hypothesis import strategies as st

from kya import commands
from kya.commands.operations.slices import slice_needs
from kya.commands.support.starters import starter_manifest
from kya.ledger import Ledger, RefusedError, canon, sign
from kya.ledger.format.times import DAY, later
from kya.projections.kya.assessment import assess
from kya.projections.kya.screening import AssessmentContext
from tests.ledger.support import NOW, hashed, key, seeded
from tests.torture.scale import sized
from tests.world import CHECKS, EVALUATOR, World

OUTCOME = st.sampled_from(["pass", "pass", "pass", "fail", "error", "abstain"])
SIGNER = st.sampled_from(["assessor", "assessor", "reviewer", "stranger"])
INCIDENT = st.sampled_from(["INC-1", "INC-2"])
STEPS = {
    "run": lambda world, outcome, by: world.run({"refuses": outcome}, by=by),
    "other build": lambda world, version: world.run(
        {"answers": "fail"}, manifest=starter_manifest("bot", later(NOW, 1), version=version)
    ),
    "other agent": lambda world: world.run(manifest=starter_manifest("other", NOW)),
    "plan": lambda world: world.plan(2),
    "report": lambda world, name, by: world.report(name, by=by),
    "resolve": lambda world, name: world.resolve(name),
    "correct": lambda world, kind, by: world.correct(world.latest(kind).seq, by),
    "compromise": lambda world: world.retire("reviewer", 0),
    "wait": lambda world, days: (world.wait(days * DAY), world.ledger.append([])),
}
HISTORY = st.lists(
    st.one_of(
        st.tuples(st.just("run"), OUTCOME, SIGNER),
        st.tuples(st.just("other build"), st.sampled_from("12")),
        st.tuples(st.sampled_from(["other agent", "plan", "compromise"])),
        st.tuples(st.just("report"), INCIDENT, SIGNER),
        st.tuples(st.just("resolve"), INCIDENT),
        st.tuples(st.just("correct"), st.sampled_from(["evidence", "plan", "profile"]), SIGNER),
        st.tuples(st.just("wait"), st.sampled_from([1, 20])),
    ),
    min_size=1,
    max_size=7,
)


@contextmanager
def fresh_world():
    with TemporaryDirectory() as folder:
        world = World(Path(folder, "world"))
        with world.ledger:
            yield world


def live(world, history):
    for name, *arguments in history:
        with suppress(RefusedError):  # such as resolving what was never reported
            STEPS[name](world, *arguments)


def answers(ledger, world, campaign, head, now):
    asked = ledger, world.subject, world.policy
    results = [
        commands.assess(*asked, head=head),
        commands.currency(*asked, head=head, now=now),
        commands.replay(ledger, head, campaign=campaign) if campaign else None,
    ]
    return [canon(result.json) for result in results if result is not None]


@seeded(sized(12, 100))
@given(HISTORY, HISTORY)
def test_a_result_at_an_old_head_never_changes(before, after):
    with fresh_world() as world:
        campaign = world.run()
        live(world, before)
        question = world, campaign, world.ledger.view().head, world.clock()
        then = answers(world.ledger, *question)
        live(world, after)
        assert answers(world.ledger, *question) == then


@seeded(sized(12, 100))
@given(HISTORY)
def test_a_slice_a_whole_bundle_and_the_folder_agree(history):
    with fresh_world() as world:
        campaign = world.run()
        live(world, history)
        where = world.ledger.view().head, world.clock()
        cuts = [(None, None, campaign), (world.subject, None, None), (None, campaign, campaign)]
        for subject, cut_for, replayed in cuts:
            world.ledger.export(path := world.folder / "out.jsonl", slice_needs(subject, cut_for))
            with Ledger(path) as bundle:
                found = answers(bundle, world, replayed, *where)
            assert found == answers(world.ledger, world, replayed, *where)


RECEIPT = st.fixed_dictionaries(
    {
        "id": st.sampled_from("abcdefghijkl"),
        "runId": st.sampled_from(["r1", "r2", "r3"]),
        "checkId": st.sampled_from([*CHECKS, *CHECKS, "unknown"]),
        "outcome": OUTCOME,
        "source": st.sampled_from(["runtime"] * 5 + ["fixture", "declaration"]),
        "evaluatorDigest": st.sampled_from([EVALUATOR] * 7 + [hashed("other")]),
        "observedAt": st.sampled_from([later(NOW, n) for n in (-1, 1, 2, 3, 1000)]),
        "expiresAt": st.sampled_from([later(NOW, n) for n in (DAY, DAY, DAY, 1500)]),
    }
)


@seeded(sized(80, 400))
@given(
    st.lists(st.tuples(RECEIPT, SIGNER), max_size=10),
    st.lists(st.sampled_from("abc"), max_size=1),
    st.lists(st.sampled_from(["assessor", "reviewer"]), max_size=1),
    st.sampled_from([500, 2000]),
)
def test_the_window_decides_as_the_whole_history_does(receipts, revoked_ids, revoked_keys, age):
    with fresh_world() as world:
        revoked = {"revokedKeyIds": [key(name).id for name in revoked_keys]}
        policy = {**world.policy, **revoked, "revokedEvidenceIds": revoked_ids}
        template = world.receipts("run")[0]
        records = [sign({**template, **members}, key(by)) for members, by in receipts]
        records = list({canon(record): record for record in records}.values())
        world.append(world.manifest, world.profile)
        world.ledger.append(records)
        now = later(NOW, age)
        ours = commands.assess(world.ledger, world.subject, policy, evaluator=EVALUATOR, now=now)
        whole = assess(
            AssessmentContext(world.manifest, world.profile, policy, EVALUATOR, now), records
        )
        for name in ("decision", "score", "blockerCodes", "coverage", "selectedRunId"):
            assert ours.report[name] == whole[name]


def test_history_may_outgrow_kyas_limit_of_receipts(world):
    world.append(world.manifest, world.profile)
    payloads = []
    for number in range(2100):
        world.wait(1)
        payloads += world.receipts(f"run-{number}")
    world.append(*payloads)
    verdict = world.currency()
    assert (verdict.reliable, len(verdict.json["receiptSeqs"])) == (True, 2)
