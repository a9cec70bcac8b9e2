"""Which scores a logged run has, or may have been about to show."""

from dataclasses import replace

from tests.projections.campaigns.support import logged, scored


def test_only_a_scorer_without_any_score_may_have_keys_that_it_never_showed():
    unjudged = replace(scored("!_", "tone"), check_id=None)
    run = logged(results=[scored("C!"), unjudged, scored(scorer=None)])
    assert (run.scorers, list(run.checks)) == (["match", "tone"], ["match"])
    names = "match", "match.key", "tone.key", "other"
    assert list(filter(run.has_score, names)) == ["match", "tone.key"]
