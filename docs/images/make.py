"""Make the manual's pictures again, from sixty synthetic nights.

It needs Chromium and playwright, and looks best with the Inter font (Debian: fonts-inter).

python -m docs.images.make
"""

import tempfile
from contextlib import chdir
from pathlib import Path

from kya.commands.cli import run
from kya.ledger import Ledger
from tests.commands.ui.nights import AGENT, nightly
from tests.commands.ui.support import chromium, showing

HERE = Path(__file__).resolve().parent


def kya(*words, code=0):
    assert code in (None, run([str(word) for word in words]))


def photograph(page, url, name, last_part):
    page.set_viewport_size({"width": 1120, "height": 600})
    page.goto(url)
    box = page.locator(f"#part-{last_part}").bounding_box()
    top = {"x": 0, "y": 0, "width": 1120, "height": box["y"] + box["height"] + 14}
    page.screenshot(path=HERE / name, full_page=True, clip=top)


def main():
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch), chromium() as browser:
        policy, pin, page = nightly(kya, 60, broken_for=5), Path("my.pin"), browser.new_page()
        kya("pin", "--out", pin)
        with Ledger(".kya") as ledger, showing(ledger, [policy], pin) as site:
            photograph(page, f"{site.url}agent?id={AGENT}", "dashboard.png", last_part=2)
        kya("dossier", "--subject", AGENT, "--policy", policy, "--pin", pin, "--out", "report")
        photograph(page, Path("report/dossier.html").resolve().as_uri(), "dossier.png", last_part=3)


if __name__ == "__main__":
    main()
