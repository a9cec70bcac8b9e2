"""Write what the first release answered, signed and imported under rules 1.

It runs only at the commit that vectors/README.md names. A frozen folder is never written again.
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
from kya.commands.operations.universes import create_universe
from kya.commands.support.starters import starter_manifest
from kya.ledger import Ledger
from kya.ledger.format.times import DAY, HOUR, SECOND, later
from kya.ledger.machine.files import write_json
from kya.ledger.machine.keyfiles import save_key
from tests.ledger.support import NOW, key, new_ledger
from tests.runtime import OLD, READ, WRITE, Watched
from tests.samples import AFTER_THE_LOGS, SAMPLES
from tests.witnessing import demand
from tests.world import World

STATUS_URL = "https://example.org/status"
_OF_A_UNIVERSE = ("subject", "policy", "head", "now")
IMPORTS = (
    ("inspect-retry-2.eval", "--agent inspect --pass-rate 0.6"),
    ("inspect-failed.json", "--agent inspect-json"),
    ("junit-mixed.xml", "--agent junit --pass-rate 0.3"),
    ("promptfoo-mixed.json", "--agent promptfoo --provider echo --pass-rate 0.3"),
    ("promptfoo-mixed.jsonl", f"--agent promptfoo-lines --provider echo --ran-at {AFTER_THE_LOGS}"),
    ("otel-genai-nocontent.jsonl", "--agent otlp"),
    ("mcp-2025-11-25.jsonl", "--agent mcp"),
    ("inspect-mixed.eval", "--agent tool-calls --tool-calls"),
    # One build, whose tests fail and whose task passes.
    ("junit-mixed.xml", "--agent split --agent-version 1"),
    ("inspect-mixed.eval", "--agent split --agent-version 1 --pass-rate 0.6"),
)


def kya(command):
    with redirect_stdout(io.StringIO()) as output:
        code = run([*command.split(), "--json"])
    assert code in (0, 2), command
    return {"command": command, "exit": code, "result": json.loads(output.getvalue())}


class Freezer:
    """Collects commands, which are run once the ledger is complete."""

    def __init__(self):
        self.answers, self.verifications = [], []

    def universe(self, ledger, name, flags):
        subject, policy, head, now = (flags[f"--{each}"] for each in _OF_A_UNIVERSE)
        signed = create_universe(ledger, subject, policy, "Fit to ship?", head=head, now=now)
        self.verifications.append(f"universe replay {signed.json['universe']} --ledger {name}")

    def hand_over(self, folder, ledger, subject, policy, head, now):
        """Sign and store a reliable verdict in every form."""
        asked = f"--subject {subject} --policy {policy} --ledger {ledger} --head {head} --now {now}"
        status = f"--status-url {STATUS_URL}"
        kya(f"dossier {asked} --out {folder}")
        signing = f"{asked} --key assessor.key"
        issued = kya(f"vc export {signing} {status} --out {folder}/credential.jwt")["result"]
        kya(f"attestation export {signing} --out {folder}/attestation.json")
        kya(f"vc status-list {signing.split(maxsplit=2)[2]} {status} --out {folder}/status")
        trusting = f"--issuer {issued['issuer']} --now {now}"
        replaying = f"{trusting} --policy {policy} --ledger {ledger}"
        self.answers.append(f"currency {asked}")
        self.verifications += [
            f"dossier-verify --dossier {folder}/dossier.json --ledger {ledger}",
            f"vc verify {folder}/credential.jwt {trusting} --status-list {folder}/status",
            f"vc verify {folder}/credential.jwt {replaying}",
            f"attestation verify {folder}/attestation.json {replaying}",
        ]

    def score(self, ledger, campaign, out):
        kya(f"score build --campaign {campaign} --ledger {ledger} --out {out}")
        self.verifications.append(f"score verify {out} --ledger {ledger}")


def triggers(frozen):
    """One agent whose history comes to raise every trigger."""
    world = World(Path("ledger").absolute())
    ledger = world.ledger

    def ask(policy="policy", more="", *, after=0, signed=True):
        place = f"--head {ledger.view().head} --now {later(world.clock(), after)} --ledger ledger"
        question = f"--subject {world.subject} --policy policies/{policy}.json {place}"
        frozen.answers.append(f"currency {question} {more}".strip())
        if signed:
            universes.append(question)
        return question

    universes = []
    watched = Watched(world)
    world.run()
    strict = {"requirePlannedRuns": True, "requireVerifiedRuntime": True, "witnesses": demand()}
    Path("policies").mkdir()
    for name, policy in {
        "policy": watched.policy(),
        "changed": {**world.policy, "minScore": 900, "maxAssessmentAgeSeconds": 3600},
        "revoking": {**world.policy, "revokedSubjectDigests": [world.subject]},
        "strict": watched.policy(**strict),
    }.items():
        write_json(Path(f"policies/{name}.json"), policy)
    report = commands.assess(ledger, world.subject, watched.policy()).report
    write_json(Path("assessment.json"), report)
    write_json(Path("changed-manifest.json"), starter_manifest("bot", NOW, version="1", model="m"))
    ledger.pin(Path("pin.json"))
    clean = ledger.view().head, world.clock()
    in_hand = "--assessment assessment.json"
    ask()
    ask("revoking")
    ask("strict")
    ask(after=31 * DAY)
    ask(more=in_hand, after=-1, signed=False)
    ask("changed", in_hand, after=2 * HOUR, signed=False)
    frozen.answers.append(frozen.answers[0].replace(world.subject, "changed-manifest.json"))

    world.run({"refuses": "fail"})
    campaign = world.plan(3)
    writer = world.writer(campaign)
    writer.abandon(writer.start().attempt, "the sandbox died")
    world.run(campaign=campaign)
    world.append({**world.latest("attempt-start").payload, "startedAt": world.clock()})
    world.correct(world.latest("evidence").seq)
    ask(more=in_hand, after=2 * HOUR)

    world.report("INC-1", "critical")
    world.report("INC-2", "low")
    world.report("INC-3", by="stranger")
    other = starter_manifest("bot", NOW, version="0")
    world.append(other)
    world.report("INC-4", subject=other)
    watched.snapshot().claim(canonical_only=True).record(READ, OLD, WRITE)
    world.wait()
    world.append(*world.receipts("loose"))
    troubled = ask("strict", after=2 * HOUR)
    waivers = world.waiving(world.currency(watched.policy()))["waivers"]
    write_json(Path("policies/waiving.json"), watched.policy(waivers=waivers[1:], maxAdverseRuns=2))
    waiving = ask("waiving")
    head = ledger.view().head
    ledger.close()

    frozen.answers += [f"detect {waiving}", f"replay {head} --ledger ledger"]
    kya(f"export --ledger ledger --head {clean[0]} --out clean.jsonl")
    frozen.hand_over("clean", "clean.jsonl", world.subject, "policies/policy.json", *clean)
    for name, question in (("troubled", troubled), ("waiving", waiving)):
        kya(f"dossier {question} --out {name}")
        frozen.verifications.append(f"dossier-verify --dossier {name}/dossier.json --ledger ledger")
    frozen.score("ledger", campaign, "troubled/score.json")
    with Ledger("ledger", clock=world.clock) as ledger:
        for question in universes:
            flags = dict(zip(question.split()[::2], question.split()[1::2], strict=True))
            frozen.universe(ledger, "ledger", flags)


def imports(frozen):
    folder, now = Path("imports").absolute(), AFTER_THE_LOGS
    new_ledger(folder).close()
    lines = []
    for name, flags in IMPORTS:
        now = later(now, SECOND)
        result = kya(f"import {SAMPLES / name} {flags} --ledger imports --now {now}")["result"]
        lines.append({"sample": name, "flags": flags, "campaign": result.get("campaign")})
    Path("imports.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    head = kya("head --ledger imports")["result"]["head"]
    kya("pin --ledger imports --out imports-pin.json")
    frozen.answers.append(f"replay {head} --ledger imports")
    frozen.score("imports", lines[-1]["campaign"], "imports-score.json")
    policy = "imports/agents/split/policy-2.json"
    frozen.hand_over("split", "imports", "split@1", policy, head, now)
    with Ledger("imports", clock=lambda: now) as ledger:
        flags = {"--subject": "split@1", "--policy": policy, "--head": head, "--now": now}
        frozen.universe(ledger, "imports", flags)


def from_files(frozen):
    kya(f"diagnose --mode reckless --now {NOW} --out files")
    frozen.verifications.append(
        "dossier-verify --dossier files/dossier.json --inputs files/inputs.json "
        "--observations files/observations.json"
    )


def make(out, scratch):
    frozen = Freezer()
    with chdir(scratch):
        save_key(key("assessor"), Path("assessor.key"))
        for part in (triggers, imports, from_files):
            part(frozen)
        for name in ("answers", "verifications"):
            lines = (json.dumps(kya(command)) + "\n" for command in getattr(frozen, name))
            Path(f"{name}.jsonl").write_text("".join(lines))
    unshared = ("keys", "assessor.*", "marks", "write.lock", ".gitignore")
    shutil.copytree(scratch, out, ignore=shutil.ignore_patterns(*unshared))


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        make(Path(sys.argv[1]).absolute(), Path(folder))
