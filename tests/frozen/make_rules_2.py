"""Write a ledger with each record type that 0.2.0 added, and its answers under rules 2.

    python -m tests.frozen.make_rules_2 vectors/rules-2

A released folder is never written again.
"""

import json
import shutil
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

from kya.commands.cli import invocation
from kya.commands.operations.runtime import writeback
from kya.commands.support.arguments import as_policy
from kya.ledger.format.times import DAY, HOUR, SECOND, later
from kya.projections.evidence.policy_file.values import as_ssh_key
from tests.authority import Authority, answering
from tests.frozen.rules_2 import answer, kya
from tests.ledger.support import keep_key, key
from tests.logs import inspect_log, junit_log
from tests.runtime import OLD, READ, WRITE, Watched
from tests.world import World

STATUS = "--status-url https://example.org/status"
FLOW = "urn:li:dataFlow:(agents,analyst,PROD)"
TRUST = f"""[[trust]]
role = "self"
key = "{as_ssh_key(key("assessor").public)}"
"""
POLICIES = {
    "team": f"""agent = "bot"

{TRUST}
[[require]]
task = "refunds"
pass_rate = 0.8
min_items = 20
planned = true

[[require]]
task = "pytest"
may_skip = ["*gpu*"]
""",
    "customer": f"""max_age = "7d"

{TRUST}
[[trust]]
role = "independent"
key = "{as_ssh_key(key("lab").public)}"

[[require]]
task = "refunds"
pass_rate = 0.85
confidence = 0.95
must_pass = ["item-00"]

[[require]]
task = "tone"
pass_score = 0.7
pass_rate = "2/3"
by = "independent"

[[require]]
task = "pytest"
may_skip = ["*gpu*"]
total_items = 6
""",
    "runtime": f"""{TRUST}
[[trust]]
observer = "boundary_observed"
routing_enforced_by = "the sandbox"
key = "{as_ssh_key(key("proxy").public)}"

[runtime]
verified = true
writeback_targets = ["{FLOW}"]
""",
}


def run_planned(world, version, scores, planned=None):
    """One night of an eval and the tests, under `kya run`."""
    world.wait(DAY)
    at = later(world.clock(), SECOND)
    shutil.rmtree("staged", ignore_errors=True)
    Path("staged").mkdir()
    inspect_log(f"staged/{at[:10]}.json", at, scores, planned=planned)
    junit_log("staged/junit.xml", at, skipped=["test_gpu"])
    kya(f"run --agent bot --agent-version {version} --log logs -- cp -R staged/. logs")
    world.wait(HOUR)


def write_history(world):
    """Return the head and time at which bot@1 was reliable, and those of the end."""

    def place():
        return f"--head {world.ledger.view().head} --now {world.clock()}"

    world.append(as_policy("policies/team.toml").document)
    run_planned(world, 1, [None] * 20)
    run_planned(world, 1, "C" * 19 + "I")
    keep_key(world.folder, "lab")
    tone = inspect_log("staged/tone.json", world.clock(), [0.9, 0.75, 0.4], task="tone")
    kya(f"import {tone} --agent bot --agent-version 1 --key lab")
    kya("pin --out pin.json")
    good = place()

    run_planned(world, 2, "II" + "C" * 4, planned=20)
    run_planned(world, 2, "C" * 10 + "I" * 10)
    part = junit_log("staged/part.xml", world.clock(), passed=1, skipped=["test_slow"])
    kya(f"import {part} --agent bot --agent-version 2")
    kya("incident report --subject bot@2 --severity high --id INC-1 --details twice --key lab")
    watched = Watched(world).snapshot().claim(subject="analyst@1", canonical_only=True)
    subject = watched.detect(subject="analyst@1").json["subject"]
    watched.record(READ, OLD, WRITE, subject=subject)
    hub, policy = "https://datahub.example.org", "policies/runtime.toml"
    writeback.prepare(world.ledger, subject, policy, hub, FLOW, None, key("assessor"), True)
    authority = Authority(Path("authority").absolute())
    with answering(authority.reply) as url:
        kya(f"seal --timestamp {url}")
    shutil.copy(authority.root, "timestamp-root.pem")
    return good, place()


def hand_over(good, bad):
    """Sign and store verdicts in every form. Return the commands that verify them."""
    team, now = "--policy policies/team.toml", good.split(maxsplit=2)[2]
    kya(f"export {good.split(' --now')[0]} --out clean.jsonl")
    clean = f"{team} {good} --ledger clean.jsonl --key ledger/keys/assessor.key"
    issuer = kya(f"vc export --subject bot@1 {clean} {STATUS} --out credential.jwt")["issuer"]
    kya(f"vc status-list {clean} {STATUS} --out status")
    kya(f"attestation export --subject bot@1 {clean} --out attestation.json")
    kya(f"dossier --subject bot@1 {team} {good} --out reliable")
    kya(f"dossier --subject bot@2 --policy policies/customer.toml {bad} --out refused")
    campaigns = kya("campaign list")["campaigns"]
    campaign = [each["campaign"] for each in campaigns if each["name"].startswith("refunds")][-1]
    kya(f"score build --campaign {campaign} --out score.json")
    universe = kya(f"universe --subject bot@1 {team} {good} --question ship")["universe"]
    trusting = f"--issuer {issuer} {now}"
    return [
        *(f"dossier-verify --dossier {each}/dossier.json" for each in ("reliable", "refused")),
        f"vc verify credential.jwt {trusting} --status-list status",
        f"vc verify credential.jwt {trusting} {team} --ledger clean.jsonl",
        f"attestation verify attestation.json {trusting} {team} --ledger clean.jsonl",
        "score verify score.json",
        f"universe replay {universe}",
        "audit --pin pin.json --timestamp-root timestamp-root.pem",
    ]


def questions(good, bad):
    head = bad.split()[1]
    aged = f"--head {head} --now {later(bad.split()[-1], 31 * DAY)}"
    return [
        *(
            f"{command} --subject {subject} --policy policies/{policy}.toml {place} --rules 2"
            for command, subject, policy, place in (
                ("check", "bot@1", "team", good),
                ("check", "bot@1", "customer", good),
                ("check", "bot@2", "team", bad),
                ("check", "analyst@1", "runtime", bad),
                ("currency", "bot", "customer", bad),
                ("currency", "bot@1", "team", aged),
                ("detect", "analyst@1", "runtime", bad),
            )
        ),
        f"replay {head} --rules 2",
        f"diff bot@1 bot@2 --head {head}",
        f"history bot --head {head}",
    ]


def make(out, scratch):
    world = World(scratch / "ledger")

    def tick():
        world.wait(1)
        return world.clock()

    with chdir(scratch), world.ledger, mock.patch.object(invocation, "system_clock", tick):
        Path("policies").mkdir()
        for name, text in POLICIES.items():
            Path(f"policies/{name}.toml").write_text(text)
        places = write_history(world)
        asked = [*hand_over(*places), *questions(*places)]
        kya("export --with-originals --out bundle.jsonl")
        pin = Path("pin.json").read_bytes()
        Path("answers.jsonl").write_text("".join(json.dumps(answer(each)) + "\n" for each in asked))
        Path("pin.json").write_bytes(pin)  # using it moved it on
    private = "keys", "authority", "agents", "marks", "write.lock", ".gitignore"
    spare = "staged", "logs", "*.html", "*.md"
    shutil.copytree(scratch, out, ignore=shutil.ignore_patterns(*private, *spare))


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        make(Path(sys.argv[1]).absolute(), Path(folder))
