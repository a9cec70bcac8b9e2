"""The verifier as a page, opened from disk in Chromium."""

import json
import shutil

import pytest

from kya.ledger import Ledger
from tests.commands.verifier.support import CARDS, HEAD, PAGE, PIN, SLICE, WHOLE

playwright = pytest.importorskip("playwright.sync_api", reason="needs the playwright package")
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")

PHONE = {"width": 360, "height": 700}
DROP = """(texts) => {
  const dataTransfer = new DataTransfer();
  for (const text of texts) dataTransfer.items.add(new File([text], "dropped"));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    with browser.new_page(viewport=PHONE) as opened:
        noise = []
        opened.on("pageerror", lambda error: noise.append(error))
        opened.on("request", lambda request: noise.append(request.url))
        opened.goto(PAGE.as_uri())
        yield opened
        assert set(noise) == {PAGE.as_uri()}


def shows(page, status):
    return page.locator(f"#result.{status}").inner_text()


def test_the_result_follows_every_change_of_the_inputs(page, tmp_path):
    assert page.evaluate("document.compatMode") == "CSS1Compat"
    page.get_by_label("Bundle").first.set_input_files(WHOLE)
    assert "would go unnoticed" in shows(page, "unanchored")
    page.fill("#head", f" {HEAD} ")
    assert "14 events" in shows(page, "verified")
    page.fill("#head", HEAD[:-1])
    assert "64 hex digits" in shows(page, "refused")
    page.fill("#head", HEAD)
    (tmp_path / "edited").write_text(WHOLE.read_text().replace('"fail"', '"pass"', 1), "utf-16")
    page.set_input_files("#bundle", tmp_path / "edited")
    assert "first bad event is 2" in shows(page, "failed")
    page.get_by_role("button", name="Clear").click()
    assert page.inner_text("#result") == ""


def test_dropped_files_find_their_fields(page):
    page.evaluate(DROP, [PIN.read_text(), f"{HEAD}\n", SLICE.read_text()])
    assert "this is a slice" in shows(page, "verified")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert page.input_value("#head") == HEAD
    assert page.input_value("#pin").endswith("dropped")


@pytest.mark.parametrize("form", ["remarks", "json"])
def test_no_dropped_file_is_mistaken_for_the_bundle(page, kya, form):
    printed = kya("head", "--ledger", WHOLE, *["--json"] * (form == "json"))
    files = [WHOLE.read_text(), printed.err + printed.out, json.dumps(CARDS[0]), "Dear auditor"]
    page.evaluate(DROP, files)
    assert "It is no verdict" in shows(page, "verified")
    assert "of 1000" in page.locator("#card-result.recomputed").inner_text()
    assert "was left out" in page.inner_text("#notice")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_of_two_bundles_none_is_chosen(page):
    page.evaluate(DROP, [WHOLE.read_text(), SLICE.read_text(), HEAD])
    assert "give one at a time" in shows(page, "refused")


def test_a_ledgers_label_stays_text(page, tmp_path):
    with Ledger.create(tmp_path / "ledger", origin="<img src=x>\u202eVerified") as ledger:
        ledger.export(tmp_path / "all")
    page.set_input_files("#bundle", tmp_path / "all")
    assert "<img src=x>\\u{202e}Verified" in shows(page, "unanchored")


@pytest.mark.parametrize("answer", ["true", "false"])
def test_an_engine_with_another_rule_gives_no_verdict(page, answer):
    page.evaluate(f"() => {{ crypto.subtle.verify = async () => {answer}; }}")
    page.set_input_files("#bundle", WHOLE)
    assert "checks it by another rule" in shows(page, "refused")
