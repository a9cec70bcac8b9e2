"""The records and ledgers that are measured. All are synthetic, and all are really signed."""

from datetime import timedelta

from kya.commands.operations.campaigns.attempts import AttemptRecords, Run
from kya.commands.support.starters import starter_manifest, starter_policy, starter_profile
from kya.ledger import canon, digest, sign
from kya.ledger.format.times import DAY, HOUR, later
from kya.ledger.machine.files import write_json
from tests.ledger.support import NOW, hashed, key, receipt
from tests.world import World

CHECKS = [f"check-{number}" for number in range(18)]
SIGNERS = 16
RECEIPTS_OF_A_SUBJECT = 180


def receipts(start, stop):
    """Yield receipts by 16 keys in turn, 180 to a subject, named as a campaign names them."""
    for number in range(start, stop):
        subject, signer = number // RECEIPTS_OF_A_SUBJECT, f"signer-{number % SIGNERS}"
        run, check = f"run-{hashed(number // len(CHECKS))[:16]}", CHECKS[number % len(CHECKS)]
        named = {"id": f"{run}:{check}", "runId": run, "checkId": check, "scopeId": "evaluation"}
        yield receipt(number, subject, signer, **named)


def write_receipts(path, start, stop):
    """Write JSON Lines, and return the records' bytes."""
    with path.open("wb") as file:
        file.writelines(canon(record) + b"\n" for record in receipts(start, stop))
    return path.stat().st_size - (stop - start)


def daily_runs(folder, days):
    """Make a ledger in which one subject has a planned, passing run of 18 checks each day.

    Return the flags that ask about it just after the last.
    """
    world = World(folder)
    world.clock.now = later(NOW, -days * DAY)
    world.manifest = starter_manifest("bot", world.clock(), version="1")
    world.manifest["expiresAt"] = later(NOW, 365 * DAY)
    world.profile = starter_profile("checks", "1", {check: check for check in CHECKS})
    world.policy = starter_policy(world.profile, "evaluation", [key("assessor").public])
    with world.ledger:
        world.plan(deadline=timedelta(hours=1))
        first = world.latest("plan").payload
        for day in range(days):
            world.clock.now = later(first["createdAt"], day * DAY)
            _run(
                world, {**first, "createdAt": world.clock(), "deadline": later(world.clock(), HOUR)}
            )
        world.clock.now = NOW
        world.ledger.append([])
    write_json(folder / "policy.json", world.policy)
    return ["--subject", world.subject, "--policy", folder / "policy.json", "--now", NOW]


def _run(world, plan):
    """Write what a campaign writer would, without reading the subject's history each day."""
    record = sign(plan, key("assessor"))
    attempt = plan["attempts"][0]["id"]
    steps = AttemptRecords(key("assessor"), digest(record), plan, attempt, world.manifest)
    world.ledger.append([record, steps.start(world.clock())])
    world.wait()
    run = Run(dict.fromkeys(CHECKS, "pass"))
    world.ledger.append(steps.ending("completed", None, run, world.clock()))
