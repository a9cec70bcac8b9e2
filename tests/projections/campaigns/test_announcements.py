"""An import is not after the fact if its own key announced it, by the rules, before it began."""

import pytest

from kya.commands import Run
from kya.commands.operations.campaigns.campaigns import records_for
from kya.commands.operations.replay import campaign_summary
from kya.ledger.format.times import DAY, SECOND, later
from kya.projections.campaigns.announcements import Announcements
from tests.ledger.support import hashed, key
from tests.projections.campaigns.support import account_of, logged, origin_of, record
from tests.projections.verdict.support import only, tasks
from tests.requirements import requiring

TEAM = [key("assessor").public, key("reviewer").public]


def announce(world, attempts=1):
    world.writer(campaign := world.plan(attempts, assessors=TEAM)).start()
    return campaign


def close(world, campaign, *runs, by="assessor", attempt="a-001", status="abandoned"):
    signer = records_for(account_of(world, campaign), attempt, key(by))
    runs = runs or [world.latest("attempt-end").record_digest]
    world.ledger.append([signer.ending_in(runs, status, "stopped", world.clock())])


def ran(world, ahead=0, by="assessor", taking=SECOND):
    run = logged(at=later(world.clock(), ahead))
    world.wait(taking)
    return record(world, run, by).campaign


def is_late(world, campaign):
    return campaign_summary(world.ledger, campaign).json["attempts"][0]["afterTheFact"]


@pytest.mark.parametrize(
    ("ahead", "importer", "closer", "late"),
    [
        (0, "assessor", "assessor", False),
        (-1, "assessor", "assessor", True),
        (0, "reviewer", "assessor", True),
        (0, "assessor", "reviewer", True),
    ],
)
def test_one_key_announces_first_imports_and_closes(world, ahead, importer, closer, late):
    announced = announce(world)
    campaign = ran(world, ahead, importer)
    close(world, announced, by=closer)
    assert is_late(world, campaign) == late


def test_an_announcement_that_was_committed_after_the_import_covers_nothing(world):
    at = later(world.clock(), 5 * SECOND)  # the start then gets this time too
    campaign = record(world, logged(at=at, ended_at=at)).campaign
    close(world, announce(world))
    assert is_late(world, campaign)


def test_a_plan_that_calls_itself_late_announces_nothing(world):
    world.plan()
    world.append({**world.latest("plan").payload, "afterTheFact": True})
    world.writer(announced := world.latest("plan").record_digest).start()
    campaign = ran(world)
    close(world, announced)
    assert is_late(world, campaign)


def test_other_attempts_and_names_of_no_import_change_nothing(world):
    writer = world.writer(announced := announce(world, 5))
    writer.start("a-002")
    writer.error(writer.start("a-003").attempt, "the sandbox died")
    no_import = world.latest("attempt-end").record_digest
    campaign = ran(world)
    ending = world.latest("attempt-end").record_digest
    close(world, announced, ending, attempt="a-004")
    assert is_late(world, campaign)
    close(world, announced, hashed("unknown"), no_import, ending)
    assert not is_late(world, campaign)


def test_nothing_covers_an_attempt_that_is_open_or_of_an_unknown_manifest(world):
    account = account_of(world, announce(world))
    cover, attempt = Announcements(account.view).cover, account.attempt("a-001")
    assert not cover(attempt)
    unknown = {"subjectDigest": hashed("unknown")}
    world.append({**account.plan, "attempts": [{"id": "a-001", **unknown}]})
    about = {"campaign": world.latest("plan").record_digest, **unknown}
    signer = records_for(account, "a-001", key("assessor"))
    [ending] = signer.ending(
        "abandoned", "no", Run({}, imported=origin_of(logged())), world.clock()
    )
    world.append({**ending["payload"], **about})
    assert is_late(world, about["campaign"])


def test_a_verdict_takes_an_announced_run_as_planned_and_ages_it_from_its_commit(world):
    announced, asked = announce(world), tasks(requiring(planned=True))
    ran(world, taking=DAY)
    assert not world.currency(asked).reliable
    close(world, announced, status="completed")
    assert world.currency(asked).reliable
    world.wait(30 * DAY - SECOND)
    assert [each["flaws"] for each in only(world.currency(asked), "runList")[0]] == [["backdated"]]
