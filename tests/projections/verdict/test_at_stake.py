"""Which builds a verdict reads, and that it is the same without the others."""

import pytest

from kya.commands.support.questions import VerdictReading, as_question
from kya.ledger import digest
from kya.ledger.format.times import DAY, millis
from kya.projections.evidence.builds import manifests_of
from tests.ledger.support import hashed
from tests.outlines import either_way, reading
from tests.projections.verdict.support import build

AGE = 30 * DAY


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def ran(world, version, outcome="pass", *, after=AGE + DAY, by="assessor", run="r", **members):
    world.wait(after)
    outcomes = {"refuses": outcome, "answers": "pass"}
    receipts = world.receipts(run, outcomes, subjectDigest=digest(build(version)), **members)
    world.append(world.profile, build(version), *receipts, by=by)


def read_for(world, subject, **options):
    """Return the versions that are read once an earlier verdict has been given."""
    either_way(lambda: world.currency(subject=subject, **options))
    question = as_question(subject, world.policy, **options)
    with reading(in_part=True):
        view, _ = VerdictReading(world.ledger, question, None).narrowed(None, None)
    return "".join(each.claimed["agent"]["version"] for each in manifests_of(view, "bot").values())


def test_of_old_builds_only_those_asked_about_are_read(world):
    ran(world, "1")
    in_hand = world.currency().report
    ran(world, "2")
    ran(world, "3")
    assert (read_for(world, "bot"), read_for(world, build("3"))) == ("3", "3")
    assert read_for(world, "bot@1") == read_for(world, "bot@3", assessment=in_hand) == "13"


def test_a_strangers_build_does_not_hide_the_one_that_ran_last(world):
    ran(world, "1")
    ran(world, "2", by="stranger")
    assert read_for(world, "bot") == "12"


def test_a_manifest_that_the_checks_never_ran_on_may_fall_back_on_any_build(world):
    ran(world, "1")
    ran(world, "2")
    ran(world, "3", profileDigest=hashed("other"))
    assert read_for(world, "bot@3") == "123"
    world.report(severity="low", subject=digest(build("2")))
    assert (read_for(world, "bot@3"), read_for(world, build("3"))) == ("23", "123")


def test_a_recent_build_is_read_again_only_if_it_fell_short(world):
    ran(world, "1", run="2026-13-45T00:00:00.000Z")  # it only looks like a time
    ran(world, "2", "fail", after=DAY)
    ran(world, "3", after=DAY)
    assert read_for(world, "bot@3") == "23"


def test_no_build_is_cleared_at_the_instant_that_one_of_its_records_ages_out(world):
    ran(world, "1")
    observed = world.latest("evidence").payload["observedAt"]
    ran(world, "2", after=DAY)
    world.wait(millis(observed) + AGE - millis(world.clock()))
    assert read_for(world, "bot@2") == "12"
