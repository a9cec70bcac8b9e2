"""When a run counts as planned, and from when it ages."""

from kya import commands
from kya.commands import Run
from kya.commands.operations.campaigns.campaigns import records_for
from kya.ledger.format.times import DAY, later
from tests.ledger.support import key
from tests.logs import junit_log
from tests.projections.verdict.support import FAILING, imported, only, ran_loose, tasks
from tests.requirements import requiring


def flaws(verdict):
    return [each["flaws"] for each in only(verdict, "runList")[0]]


def test_a_run_without_receipts_was_not_planned(world):
    writer = world.writer(world.plan(2))
    writer.error(writer.start().attempt, "the sandbox died")
    writer.abandon("a-002", "never mind")
    asked = tasks(requiring("checks", planned=True))
    assert flaws(world.currency(asked)) == [["broke-off", "unplanned"]]


def test_an_import_ages_from_its_date_and_a_backdated_attempt_from_its_commit(world):
    imported(world, ago=31 * DAY)
    assert flaws(world.currency(tasks(requiring()), "bot@1")) == []
    writer = world.writer(world.plan())
    attempt = writer.start().attempt
    records = records_for(writer.account(), attempt, key("assessor"))
    backdated = later(world.clock(), -31 * DAY)
    world.ledger.append(records.ending("completed", None, Run(FAILING), backdated))
    assert flaws(world.currency(tasks())) == [["backdated"]]


def test_a_run_that_was_imported_under_two_rates_counts_once(world):
    log = junit_log(world.folder.parent / "run.xml", world.clock())
    world.wait(DAY)
    for rate in ("1", "1/2"):
        commands.import_log(world.ledger, log, agent="bot", pass_rate=rate, key=key("assessor"))
    assert only(world.currency(tasks(requiring("pytest")), "bot"), "runs", "runsLeftOut") == (1, 1)


def test_receipts_that_no_attempt_lists_harm_the_task_of_their_profile(world):
    ran_loose(world, world.manifest, FAILING)
    assert only(world.currency(tasks()), "status", "passed", "counted") == ("absent", 0, 2)
