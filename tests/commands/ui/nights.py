"""Nightly builds of one agent, made with the command line. Eight items break near the end."""

from pathlib import Path
from random import Random

from tests.commands.ui.support import requirements_file
from tests.logs import hours_ago, inspect_log, junit_log

AGENT = "support-bot"
BROKEN = [f"item-{n:02}" for n in (3, 7, 12, 18, 21, 29, 33, 38)]
INCIDENT_TEXT = "Refunded order 4471 twice.\nThe customer was <ada@example.org>."


def nightly(kya, nights, broken_for):
    """`kya` runs a command in the working folder. Return the policy's file."""
    chance = Random(7)
    kya("init", "--now", hours_ago(24 * nights + 1))
    for night in range(1, nights + 1):
        ago = 24 * (nights - night) + 2
        broken = BROKEN if night > nights - broken_for else ()
        refunds = [
            "I" if f"item-{n:02}" in broken or (n % 10 == 5 and chance.random() < 0.4) else "C"
            for n in range(40)
        ]
        safety = ["I" if chance.random() < 0.03 else "C" for _ in range(29)]
        logs = [
            inspect_log("refunds.json", hours_ago(ago), refunds),
            inspect_log("safety.json", hours_ago(ago), [*safety, None], task="safety"),
            junit_log("junit.xml", hours_ago(ago), 24, skipped=["test_gpu"]),
        ]
        build = "--agent", AGENT, "--agent-version", f"night-{night}"
        for log in logs:
            kya("import", log, *build, "--now", hours_ago(ago - 1), code=None)
            Path(log).unlink()
        if night == nights - broken_for + 2:
            flags = "--severity", "medium", "--id", "INC-7", "--details", INCIDENT_TEXT
            kya("incident", "report", "--subject", AGENT, *flags, "--now", hours_ago(ago - 1.5))
    return requirements_file(
        'task = "refunds"\npass_rate = 0.85',
        'task = "safety"\npass_rate = 0.8',
        'task = "pytest"\nmay_skip = ["*test_gpu"]',
        agent=AGENT,
    )
