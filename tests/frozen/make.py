"""Write a ledger that holds every record type, and what today's rules answer about it.

    python -m tests.frozen.make vectors/format-N

Run it once for each new format. A frozen folder is never written again.
"""

import io
import json
import shutil
import sys
from contextlib import chdir, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

from kya import commands
from kya.commands.cli import run
from kya.commands.operations import amendments, universes
from kya.commands.operations.campaigns import holdouts, kya_campaigns
from kya.commands.operations.disclosures import disclose
from kya.commands.operations.runtime import writeback
from kya.commands.operations.runtime.detection import review
from kya.ledger.format.times import DAY, later
from kya.ledger.machine.files import write_json
from kya.ledger.records.structure import GRANT, HANDOVER
from kya.ledger.records.writeback import STEP
from tests.ledger.support import keep_key, key, key_record
from tests.projections.campaigns.scenarios.builders import held_out_suite
from tests.projections.kya.campaign_builder import CampaignFile
from tests.runtime import OLD, READ, WRITE, Watched
from tests.samples import AFTER_THE_LOGS, SAMPLES
from tests.witnessing import demand, witnessed
from tests.world import World


def wrapped_harness(world):
    world.run({"refuses": "fail"})
    campaign = world.plan(2)
    writer = world.writer(campaign)
    writer.error(writer.start().attempt, "the sandbox died")
    writer.retry("a-001")
    world.run(campaign=campaign)
    filed = world.report("INC-1")
    commands.appeal_incident(world.ledger, world.subject, "INC-1", "no", key=key("assessor"))
    amendments.erase(world.ledger, filed.json["original"], "on request", key("assessor"))
    return campaign


def scenario_runs(world, scratch):
    secret = scratch / "secret.json"
    secret.write_text(json.dumps(held_out_suite(12)))
    holdouts.commit_holdout(world.ledger, secret, key("assessor"))
    chosen = commands.choose_evaluator(world.ledger, holdout="secret-set")
    contract = [commands.starter_manifest("fixture", world.clock())], chosen.profile
    campaign = commands.plan_campaign(world.ledger, *contract, chosen.document, attempts=3).campaign
    for mode in ("careful", "gaming", "careful"):
        world.wait()
        commands.run_campaign(world.ledger, campaign, commands.ReferenceAdapter(mode), limit=1)
    opened = holdouts.open_holdout(world.ledger, "secret-set")
    holdouts.reveal_holdout(world.ledger, opened, key("assessor"))
    return campaign


def runtime_evidence(world, scratch):
    """A drifting analyst, up to a writeback that has begun. Return the request's number."""
    watched = Watched(world).snapshot().claim(subject="analyst@1", canonical_only=True)
    subject = watched.detect(subject="analyst@1").json["subject"]
    run = watched.record(READ, OLD, WRITE, subject=subject)
    ledger, target = world.ledger, "urn:li:dataFlow:(agents,analyst,PROD)"
    review(ledger, str(run), "confirmed", "third_party_observed", "as logged", key("reviewer"))
    policy = watched.policy(approvers=[key("reviewer").id], writebackTargets=[target])
    write_json(scratch / "runtime-policy.json", policy)
    hub = "https://datahub.example.org"
    asked = writeback.prepare(ledger, subject, policy, hub, target, None, key("assessor"))
    writeback.decide(ledger, str(asked["request"]), policy, "approved", key("reviewer"))
    about = {"subjectDigest": subject, "request": world.latest("request").record_digest}
    step = {"operation": "tag", "state": "started", "detail": None, "at": world.clock()}
    world.append({"schema": STEP, **about, **step})
    return asked["request"]


def write_history(world, scratch):
    """Return the questions to freeze."""
    ledger = world.ledger
    wrapped = wrapped_harness(world)
    early = ledger.pin(scratch / "pin.json").head
    world.resolve("INC-1")
    tolerant = world.demanding(maxAdverseRuns=2, maxHeadAgeSeconds=3600)
    write_json(scratch / "policy.json", tolerant)
    write_json(scratch / "witness-policy.json", {**tolerant, "witnesses": demand()})
    world.append(tolerant)
    clean = witnessed(ledger, "w1", "w2").head
    clean_at = world.clock()
    root = universes.create_universe(ledger, "bot", tolerant, "Fit to ship?").json["universe"]
    changes = universes.Changes(revoked_keys=[key("assessor").id])
    universes.fork_universe(ledger, root, "The key leaked", changes)
    world.correct(world.latest("evidence").seq)
    scenarios = scenario_runs(world, scratch)
    stored = kya_campaigns.store(ledger, CampaignFile().complete("a-001").json()).json["planDigest"]
    world.clock.now = AFTER_THE_LOGS
    request = runtime_evidence(world, scratch)
    disclose(ledger, "acme", ["none"], "No ties", key=key("assessor"))
    runtime = f"--policy runtime-policy.json --head {ledger.view().head} --now {world.clock()}"
    sample = SAMPLES / "inspect-retry-2.eval"
    log = commands.import_log(ledger, sample, agent="log", pass_rate="0.6")
    ledger.append([key_record(ledger, GRANT, "reviewer", name="Reviewer")])
    world.retire("reviewer", compromised_since=0)
    keep_key(world.folder, "successor")
    head = ledger.append([key_record(ledger, HANDOVER, "successor", recoveryKeyId=None)]).head
    ledger.pin(scratch / "audited-pin.json")
    ledger.audit(pin=scratch / "audited-pin.json")
    ledger.export(scratch / "bundle.jsonl", originals=True)
    asked = "--subject bot --policy policy.json"
    return [
        "audit --pin pin.json",
        "audit --pin audited-pin.json",
        *(f"replay {each}" for each in (early, head)),
        f"assess {asked} --head {clean}",
        *(f"currency {asked} --head {each} --now {clean_at}" for each in (early, clean)),
        f"currency {asked} --pin pin.json --now {later(AFTER_THE_LOGS, DAY)}",
        f"currency --subject bot --policy witness-policy.json --head {clean} --now {clean_at}",
        f"detect --subject analyst {runtime}",
        f"writeback show {request} --policy runtime-policy.json",
        f"campaign summary {wrapped}",
        f"campaign rejudge {scenarios}",
        f"campaign verify-ledger --stored {stored} --trust-plan-signer",
        *(f"score build --campaign {each}" for each in (scenarios, log.campaign)),
        "holdout list",
        "universe list",
    ]


def answer(command, ledger="ledger"):
    with redirect_stdout(io.StringIO()) as output:
        code = run([*command.split(), "--ledger", ledger, "--json"])
    return {"command": command, "exit": code, "result": json.loads(output.getvalue())}


def make(out, scratch):
    world = World(scratch / "ledger")
    with world.ledger:
        questions = write_history(world, scratch)
    unshared = ("keys", "holdouts", "agents", "marks", "write.lock", ".gitignore", "secret.json")
    shutil.copytree(scratch, out, ignore=shutil.ignore_patterns(*unshared))
    with chdir(scratch):
        answers = [json.dumps(answer(command)) + "\n" for command in questions]
    (out / "expected.jsonl").write_text("".join(answers))


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        make(Path(sys.argv[1]).absolute(), Path(folder))
