"""The dashboard and a dossier's file in Chromium, at the width of a phone."""

import json

import pytest

from kya.commands.operations.dossiers import dossier
from kya.commands.operations.universes import create_universe
from kya.commands.support.report_files import write_dossier
from tests.commands.ui.support import chromium
from tests.projections.answers.dossier.builders import HOSTILE, hostile_past
from tests.runtime import WRITE, Watched

PHONE = {"width": 360, "height": 700}
SHOWN = HOSTILE.replace("\u202e", "\\u202e")


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser, site):
    with browser.new_page(viewport=PHONE) as opened:
        requests, noise = [], []
        opened.on("request", lambda request: requests.append(request.url))
        opened.on("console", lambda message: noise.append(message.text))
        opened.on("dialog", lambda dialog: noise.append(dialog.message))
        yield opened
        assert [url for url in requests if not url.startswith((site.url, "file:"))] == []
        assert noise == []


def fits_and_is_inert(page):
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], page.url
    assert page.locator("script, img, iframe, [onerror], [href*='evil']").count() == 0, page.url


def tab_to(page, words):
    for _ in range(60):
        page.keyboard.press("Tab")
        focused = page.evaluate("""() => {
          const it = document.activeElement;
          return [(it.labels?.[0] ?? it).innerText.trim(), getComputedStyle(it).outlineStyle];
        }""")
        if focused[0] == words:
            assert focused[1] != "none"
            return
    pytest.fail(f"the keyboard does not reach {words}")


def follow(page):
    with page.expect_navigation():
        page.keyboard.press("Enter")


def test_every_kind_of_page_fits_a_phone_and_keeps_text_as_text(world, site, page):
    hostile_past(world)
    world.report()
    universe = create_universe(world.ledger, "bot", world.policy, HOSTILE).json["universe"]
    hostile = "agent?id=bot", f"campaign?id={world.latest('plan').record_digest}", "universes"
    for path in (*hostile, f"universe?id={universe}"):
        page.goto(site.url + path)
        fits_and_is_inert(page)
        assert SHOWN in page.inner_text("main")
    manifest = world.latest("manifest").seq
    for path in ("", "events", f"event?ref={manifest}", "cases", "case?name=tampered", "claimed"):
        page.goto(site.url + path)
        fits_and_is_inert(page)
    report = json.dumps(world.currency().report).encode()
    page.set_input_files("input", {"name": "a.json", "mimeType": "text/plain", "buffer": report})
    page.get_by_role("button", name="Show it").click()
    assert page.inner_text(".answer") == "Claimed, not verified"
    fits_and_is_inert(page)
    page.goto(f"{site.url}events")
    page.get_by_label("Type contains").fill(HOSTILE)
    follow(page)
    assert page.get_by_label("Type contains").input_value() == SHOWN
    fits_and_is_inert(page)


def test_the_keyboard_alone_finds_an_incident_and_the_head_before_it(world, site, page):
    world.run()
    before = world.ledger.view().seal.seq
    world.report()
    page.goto(site.url)
    tab_to(page, "Skip to the content")
    page.keyboard.press("Enter")
    tab_to(page, "bot")
    follow(page)
    assert page.inner_text(".answer") == "Not reliable, reassess"
    tab_to(page, "Events")
    follow(page)
    tab_to(page, "Type contains")
    page.keyboard.type("incident")
    follow(page)
    assert "INC-1" in page.locator("tbody tr").inner_text()
    tab_to(page, "Agents")
    follow(page)
    tab_to(page, "At an earlier head, by digest or event number")
    page.keyboard.type(str(before))
    follow(page)
    tab_to(page, "bot")
    follow(page)
    assert page.inner_text(".answer") == "Reliable"


def test_a_dossier_opens_from_disk_with_its_pictures_and_prints(world, page, tmp_path):
    hostile_past(world)
    watched = Watched(world).claim()
    watched.record(WRITE)
    world.report()
    write_dossier(tmp_path, dossier(world.ledger, "bot", watched.policy()).json, {})
    page.goto((tmp_path / "dossier.html").as_uri())
    fits_and_is_inert(page)
    assert page.inner_text("h1") == SHOWN
    assert page.locator(".answer").bounding_box()["y"] < PHONE["height"]
    track, earned = (page.locator(name).first.bounding_box() for name in (".track", ".value"))
    assert earned["width"] == pytest.approx(track["width"] / 2, abs=1)  # one check of two
    assert page.locator(".timeline .row .mark.bad").count() == 3
    assert page.locator(".range circle").count() == 2
    page.emulate_media(media="print")
    assert page.locator(".answer").is_visible() and not page.locator(".contents").is_visible()
    assert page.pdf().startswith(b"%PDF")
