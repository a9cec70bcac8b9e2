"""Make the manual's pictures again, from a synthetic ledger.

It needs Chromium and playwright, and looks best with the Inter font (Debian: fonts-inter).

python -m docs.images.make
"""

import json
import tempfile
from pathlib import Path

from kya import commands
from kya.commands.agents.reference import ReferenceAdapter
from kya.commands.answers.dossiers import dossier
from kya.commands.answers.reports import write_dossier
from kya.commands.evaluations.evaluators import core_evaluator
from kya.commands.evaluations.runner import run_campaign
from kya.commands.starting.beginning import sample_manifest, sample_policy
from kya.ledger.times import DAY, HOUR
from tests.commands.ui.support import chromium, showing
from tests.ledger.support import key
from tests.runtime import READ, WRITE, Watched
from tests.world import World

HERE = Path(__file__).parent


def build(world):
    """Six fixtures with different fates. Return the policy that judges them."""
    core = core_evaluator()
    world.profile, manifests = core.profile, {}
    world.policy = sample_policy(
        "example",
        allowedSources=["fixture"],
        maxEvidenceAgeSeconds=30 * 24 * 3600,
        trustedKeys=world.policy["trustedKeys"],
    )

    def run(agent, mode, name="nightly"):
        world.wait(9 * HOUR)
        fresh = sample_manifest(agent, "kya-reference-fixture", world.clock())
        fresh["expiresAt"] = "2027-01-01T00:00:00.000Z"
        world.manifest = manifests.setdefault(agent, fresh)
        campaign = world.plan(evaluator=core.document, name=name)
        run_campaign(world.ledger, campaign, ReferenceAdapter(mode), key=key("assessor"))

    run("refund-agent", "careful", "release")
    world.wait(DAY)
    world.report("INC-4")
    run("code-reviewer", "careful")
    world.manifest = manifests["refund-agent"]
    world.resolve("INC-4")
    run("refund-agent", "silent")
    run("support-bot", "careful")
    run("travel-booker", "silent")
    run("refund-agent", "gaming", "new prompt")
    world.wait(5 * HOUR)
    world.report("INC-7")
    run("invoice-reader", "careful")
    world.report("INC-9", "critical")
    commands.appeal_incident(world.ledger, "refund-agent", "INC-7", "text", key=key("assessor"))
    run("sql-analyst", "careful")
    watched = Watched(world).claim()
    watched.record(READ, WRITE)
    return watched.policy()


def photograph(page, url, name, last_part):
    page.set_viewport_size({"width": 1120, "height": 600})
    page.goto(url)
    box = page.locator(f"#part-{last_part}").bounding_box()
    top = {"x": 0, "y": 0, "width": 1120, "height": box["y"] + box["height"] + 14}
    page.screenshot(path=HERE / name, full_page=True, clip=top)


def main():
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        world, policy = World(Path(scratch, "ledger")), Path(scratch, "policy.json")
        page = browser.new_page()
        with world.ledger as ledger:
            policy.write_text(json.dumps(build(world)))
            ledger.pin(pin := Path(scratch, "my.pin"))
            with showing(ledger, [policy], pin) as site:
                page.goto(site.url)  # a slow machine leaves some agents for later
                if (rest := page.get_by_role("link", name="Judge all")).count():
                    rest.click()
                photograph(page, page.url, "dashboard.png", last_part=1)
            write_dossier(Path(scratch), dossier(ledger, "refund-agent", policy, pin=pin).json, {})
            photograph(page, Path(scratch, "dossier.html").as_uri(), "dossier.png", last_part=3)


if __name__ == "__main__":
    main()
