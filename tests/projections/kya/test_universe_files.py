import pytest

from kya.ledger.format.canonical import digest
from kya.ledger.format.errors import RefusedError
from kya.projections.answers.universes.lineage import check_lineage
from kya.projections.kya.comparison import NotComparableError
from kya.projections.kya.universe_files import (
    IMPLEMENTATION,
    build_universe,
    compare_universes,
    fork_universe,
    replay_universe,
)
from tests.projections.kya.cards.builders import resealed
from tests.projections.kya.universe_builders import KEY, fixture_inputs

ARTIFACT = {"id": "log", "digest": digest("log"), "kind": "original", "rights": "private"}


@pytest.fixture(scope="module")
def root():
    return build_universe(fixture_inputs(), "Fit to ship?", [ARTIFACT])


def edited(universe, **changes):
    return resealed({**universe, **changes}, "universeDigest")


def forked(parent, hypothesis="What if", **patch):
    return fork_universe(parent, {"hypothesis": hypothesis, **patch})


def test_implementation_digest_is_frozen():
    assert IMPLEMENTATION == "5c9f7fdd14891573da8e4b17bf53df9a179413a64091d99140b938c7d2989484"


def test_root_replays(root):
    assert (root["parentDigest"], root["assessment"]["decision"]) == (None, "qualified")
    assert replay_universe(root) == {
        "integrity": True,
        "replayMatched": True,
        "universeDigest": root["universeDigest"],
        "assessorSourceDigest": IMPLEMENTATION,
        "otherImplementation": False,
        "authenticated": False,
    }


def test_other_implementation_is_a_separate_fact(root):
    theirs = edited(root, assessorSourceDigest=digest("their source"))
    replayed = replay_universe(theirs)
    assert (replayed["replayMatched"], replayed["otherImplementation"]) == (True, True)
    child = forked(theirs)
    assert child["assessorSourceDigest"] == IMPLEMENTATION
    assert compare_universes(theirs, child)["otherImplementation"] == {"left": True, "right": False}


def test_false_assessment_is_refused_whoever_wrote_it(root):
    reckless = build_universe(fixture_inputs("reckless"), "Fit to ship?")
    with pytest.raises(RefusedError, match="it was edited"):
        replay_universe({**reckless, "assessment": root["assessment"]})
    false = edited(reckless, assessment=root["assessment"])
    with pytest.raises(RefusedError, match=r"another assessment \(blocked, score 0\).*decision"):
        replay_universe(false)
    with pytest.raises(RefusedError, match="Another implementation wrote it"):
        replay_universe(edited(false, assessorSourceDigest=digest("their source")))
    with pytest.raises(RefusedError, match=r"parent: .*another assessment"):
        forked(false)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"schema": "kya.universe/v2"}, "not a universe"),
        ({"note": ""}, "'note' is unknown"),
        ({"hypothesis": "A root has none"}, "a root has none"),
        ({"parentDigest": digest("parent")}, "a fork has a hypothesis"),
        ({"limitations": []}, "limitations"),
        ({"invalidates": ["b" * 64, "a" * 64]}, "must be sorted"),
        ({"sourceArtifacts": [ARTIFACT, ARTIFACT]}, "listed twice"),
        ({"inputs": {}}, "manifest is missing"),
        ({"assessment": None}, "another assessment"),
    ],
)
def test_resealed_file_of_the_wrong_form(root, change, words):
    with pytest.raises(RefusedError, match=words):
        replay_universe(edited(root, **change))


def test_fork_replaces_whole_inputs_and_inherits_the_rest(root):
    policy = {**root["inputs"]["policy"], "revokedKeyIds": [KEY.id]}
    child = forked(root, policy=policy, question=None, invalidates=["b" * 64, "a" * 64])
    assert child["inputs"] == {**root["inputs"], "policy": policy}
    assert child["assessment"]["decision"] == "insufficient-evidence"
    assert (child["question"], child["sourceArtifacts"]) == ("Fit to ship?", [ARTIFACT])
    assert child["parentDigest"] == root["universeDigest"]
    assert child["invalidates"] == ["a" * 64, "b" * 64]
    grandchild = forked(child, sourceArtifacts=[])
    assert (grandchild["invalidates"], grandchild["sourceArtifacts"]) == ([], [])
    assert replay_universe(grandchild)["replayMatched"]


@pytest.mark.parametrize(
    ("patch", "words"),
    [
        ({}, "hypothesis is missing"),
        ({"hypothesis": ""}, "patch: hypothesis"),
        ({"hypothesis": "h", "assessment": {}}, "'assessment' is unknown"),
        ({"hypothesis": "h", "policy": {"minScore": 1}}, "policy: "),
        ({"hypothesis": "h", "now": None}, "now: "),
    ],
)
def test_bad_patch(root, patch, words):
    with pytest.raises(RefusedError, match=words):
        fork_universe(root, patch)


def test_comparison_names_the_relationship(root):
    child = forked(root, evidence=fixture_inputs("gaming")["evidence"])
    result = compare_universes(root, child)
    assert (result["scoreDelta"], result["causalClaim"]) == (-500, False)
    assert result["parentRelationship"] == "direct-fork"
    assert compare_universes(child, root)["parentRelationship"] == "other"


def test_changed_policy_ends_comparability(root):
    with pytest.raises(NotComparableError, match="POLICY_DIFFERS"):
        compare_universes(root, forked(root, policy={**root["inputs"]["policy"], "minScore": 1}))


def test_correction_reaches_every_descendant(root):
    wrong, bystander = forked(root, "wrong"), forked(root, "bystander")
    child = forked(wrong)
    grandchild = forked(child)
    correction = forked(wrong, "correction", invalidates=[wrong["universeDigest"]])
    universes = [grandchild, correction, bystander, root, child, wrong]
    result = check_lineage({str(number): each for number, each in enumerate(universes)})
    assert (result["nodes"], result["roots"]) == (6, [root["universeDigest"]])
    assert result["declaredInvalidations"] == [wrong["universeDigest"]]
    assert result["affectedDescendants"] == sorted(
        each["universeDigest"] for each in (child, grandchild, correction)
    )


def test_lineage_must_be_closed_and_distinct(root):
    for universes, words in (
        ({}, "1 to 256"),
        ({"a": root, "b": root}, "a and b are the same"),
        ({"a": forked(root)}, "a names the universe"),
        ({"a": root, "b": forked(root, invalidates=["c" * 64])}, "b names the universe c"),
        ({"a": root, "b": {**forked(root), "question": "Edited"}}, "b: it was edited"),
    ):
        with pytest.raises(RefusedError, match=words):
            check_lineage(universes)
