"""An engineer looks for what broke, over a fortnight of builds."""

import json
from urllib.parse import quote

import pytest

from tests.commands.ui.nights import AGENT, BROKEN, nightly
from tests.commands.ui.support import chromium, dashboard, requirements_file
from tests.logs import hours_ago, inspect_log

PAGE = f"/agent?id={AGENT}"


@pytest.fixture
def nights(kya):
    with dashboard(nightly(kya, 5, broken_for=2)) as site:
        yield site


def follow(site, page, words):
    return site.get(next(address for label, address in page.links if label.startswith(words)))


def test_the_broken_items_are_two_clicks_away_on_a_phone(kya, nights):
    verdict = kya("currency", "--subject", AGENT, "--policy", "kya.toml", "--json", code=2).json
    shown = [(row[1], row[-1]) for row in nights.get(PAGE).rows[:3]]
    required = verdict["requirements"]
    assert shown == [
        (f"{each['passed']} of {each['counted']}", each["status"]) for each in required
    ]
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 360, "height": 700})
        page.goto(nights.url + PAGE[1:])
        assert page.locator(".trends .row .mark.bad").count() == 2
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.locator(".trends a:has(.bad)").first.click()
        assert page.inner_text("h1") == f"{AGENT}@night-4"
        fates = page.locator(".groups dt").all_inner_texts()
        assert {fate.strip() for fate in fates} == {"failed", "errored", "skipped"}
        page.get_by_role("link", name="What changed since").click()
        assert page.inner_text(".answer") == "Regression"
        assert set(page.locator(".groups dd").first.inner_text().split()) >= set(BROKEN)
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_only_the_token_shows_what_an_incident_says(nights):
    event = next(
        address
        for label, address in nights.get("/events?type=incident").links
        if address.startswith("/event?")
    )
    for path in (PAGE, event):
        for token in ("", "&token=%C3%A9", f"&token={'0' * 32}"):
            page = nights.get(path + token)
            assert "4471" not in page.html and nights.token not in page.html
        assert "twice.The customer was <ada@" in nights.get(f"{path}&token={nights.token}").text
    assert "4471" in follow(nights, nights.get(f"/?token={nights.token}"), AGENT).text
    assert "Open: 1 of 1 reported (1 medium)" in nights.get(PAGE).text


def test_filters_take_what_the_tables_show_and_survive_a_mistake(nights):
    seq, committed, _, _, signer = nights.get("/events?type=incident").rows[0]
    assert signer.startswith("vendor CI ")
    for name, value in (
        *(("signer", each) for each in (signer, "vendor CI", signer.split()[-1])),
        *(("since", each) for each in (committed, committed[:10])),
        ("subject", f"{AGENT}@night-5"),
    ):
        assert nights.get(f"/events?type=incident&{name}={quote(value)}").rows[0][0] == seq
    short = nights.get("/events?type=attempt-end").rows[0][3].split()[2].strip(":")
    kinds = {row[2] for row in nights.get(f"/events?campaign={short}").rows}
    assert "evidence" in kinds and len(kinds) >= 5
    refusal = nights.get("/events?type=incident&signer=nobody", 400).html
    assert 'value="nobody"' in refusal and 'value="incident"' in refusal


def test_a_policy_is_for_its_own_agent_and_an_old_build_keeps_its_items(kya):
    kya("init", "--now", hours_ago(1000))
    for agent, version, ago, scores in (("a", 1, 900, "CIC"), ("a", 2, 2, "CCC"), ("b", 1, 1, "I")):
        build = "--agent", agent, "--agent-version", version, "--now", hours_ago(ago - 0.5)
        kya("import", inspect_log("log.json", hours_ago(ago), scores), *build, code=None)
    policy = requirements_file('task = "refunds"', agent="a")
    with dashboard(policy) as site:
        assert [row[1].split(" by")[0] for row in site.get("/").rows] == ["Reliable", "Not judged"]
        old = follow(site, site.get("/agent?id=a"), "a@1")
        assert old.answer[0] == "bad" and "too old to count" in old.text and "item-01" in old.text
        verdict = kya("currency", "--subject", "a", "--policy", policy, "--json").json
        claimed = site.upload(json.dumps(verdict).encode())
        assert claimed.rows == [["refunds (match)", "3 of 3", "met"]] and not claimed.has_green
    with dashboard(policy, requirements_file('task = "x"', agent=None, name="all.toml")) as site:
        assert [row[1].split(" by")[0] for row in site.get("/").rows] == ["Not reliable"] * 2
