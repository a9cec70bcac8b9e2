"""`kya dossier --from --to`, as a compliance officer makes it and an auditor checks it."""

import json
from pathlib import Path

import pytest

from kya.projections.render.dossier.page_checks import with_checksum
from tests.authority import Authority, answering
from tests.logs import hours_ago, inspect_log

VERIFY = "dossier-verify", "--dossier", "report/dossier.json"


def imported(kya, version, at, scores, *flags):
    log = inspect_log(f"{version}-{scores}.json", at, scores)
    kya("import", log, "--agent", "bot", "--agent-version", version, *flags, code=None)


@pytest.fixture
def report(kya):
    kya("init")
    imported(kya, "old", hours_ago(500), "CCCC")
    imported(kya, "1", hours_ago(50), "CIIC")
    imported(kya, "2", hours_ago(20), "CCCC")
    kya("policy", "draft", "--agent", "bot", "--pass-rate", "0.75", "--out", "kya.toml")

    def made(*flags, start=None, end=None, subject="bot", out="report", code=0):
        period = "--from", start or hours_ago(100), "--to", end or hours_ago(-48)[:10]
        asked = "--subject", subject, "--policy", "kya.toml", "--out", out, "--json"
        return kya("dossier", *asked, *period, *flags, code=code).json

    return made


def runs_of(made, build):
    (found,) = (each for each in made["builds"] if each["build"] == build)
    return found["tasks"][0]["runs"]


def test_it_covers_every_build_with_its_failures_incidents_and_waivers(kya, report):
    kya("incident", "report", "--subject=bot@old", "--severity=high", "--id=INC-1", "--details=x")
    (failed,) = runs_of(report(out="first"), "bot@1")
    assert failed["notPassed"] == {"fail": ["item-01", "item-02"]}
    assert (failed["belowBar"], failed["signer"], len(failed["logs"])) == (True, "assessor", 1)
    kya("policy", "waive", "kya.toml", failed["seq"], "--reason", "<b>sandbox down</b>")
    made = report()
    assert [each["build"] for each in made["builds"]] == ["bot@1", "bot@2", "bot@old"]
    assert runs_of(made, "bot@1")[0]["leftOut"] == "waived"
    assert (made["builds"][2]["tasks"], len(made["datedOutside"])) == ([], 1)
    page = Path("report/dossier.html").read_text()
    for shown in "INC-1", "item-01", "2 of 4", "&lt;b&gt;sandbox down", "claims no compliance":
        assert shown in page
    kya("seal")
    kya("export", "--out", "copy.jsonl")
    assert set(kya(*VERIFY, "--ledger", "copy.jsonl").json["pages"].values()) == {"same"}


def test_it_says_whether_the_bar_was_on_record_before_the_run(kya, report):
    Path("policy.json").write_text(
        json.dumps(kya("policy", "show", "kya.toml", "--json").json["policy"])
    )
    kya("append", "policy.json")
    like = "--like", "2-CCCC.json", "--agent", "bot", "--agent-version", "3", "--attempts", "2"
    campaign = kya("campaign", "plan", *like, "--json").json["campaign"]
    kya("campaign", "start", campaign)
    log = inspect_log("3.json", hours_ago(0), "CCCC")
    kya("import", log, "--campaign", campaign)
    made = report()
    for build, came_first in ("bot@2", False), ("bot@3", True):
        (run,) = runs_of(made, build)
        assert (run["plan"]["cameFirst"], run["policyCameFirst"]) == (came_first, came_first)
    assert [each["state"] for each in made["builds"][-1]["unfinished"]] == ["planned"]


def test_an_incident_belongs_to_each_period_in_which_it_stood_open(kya, report):
    kya("key", "new", "reviewer")
    kya("policy", "trust", "kya.toml", "reviewer", "--role", "independent")
    kya("key", "new", "--out", "stranger.key")
    about = "--subject=bot@1", "--details=x"
    for name, key in ("OPEN", "assessor"), ("CLOSED", "assessor"), ("OTHER", "stranger.key"):
        kya("incident", "report", *about, "--severity=high", "--id", name, "--key", key)
    kya("incident", "resolve", "CLOSED", *about, "--key", "reviewer")

    def incidents(made):
        return {each["id"]: each["state"] for b in made["builds"] for each in b["incidents"]}

    during = report()
    assert (incidents(during), during["setAside"]) == ({"OPEN": "open", "CLOSED": "resolved"}, 1)
    assert incidents(report(start=hours_ago(-1), out="after")) == {"OPEN": "open"}
    assert incidents(report(end=hours_ago(1), out="before")) == {}


def test_a_date_means_its_whole_day_and_a_bad_question_is_refused(report):
    made = report(start="2020-01-01", end="2020-01-01")
    assert (made["end"], made["builds"]) == ("2020-01-01T23:59:59.999Z", [])
    for asked, why in (
        ({"start": "2020-01-02", "end": "2020-01-01"}, "before it starts"),
        ({"subject": "bot@1"}, "name alone"),
        ({"subject": "robot"}, "unknown subject"),
    ):
        assert why in report(**asked, out="other", code=1)["error"]["message"]


def test_an_edited_fact_or_page_is_refused(kya, report):
    made, page = report(), Path("report/dossier.html")
    page.write_text(page.read_text().replace("2 of 4", "4 of 4"))
    assert "dossier.html was edited" in kya(*VERIFY, code=1).err
    page.write_text(with_checksum(page.read_text().rpartition("<!--")[0]))
    assert kya(*VERIFY, code=2).json["pages"]["dossier.html"] == "not-checked"
    assert kya(*VERIFY, "--without-pages").json["pages"] == {}
    Path("report/dossier.json").write_text(json.dumps({**made, "builds": made["builds"][1:]}))
    assert "differs from the ledger in builds" in kya(*VERIFY, code=1).err


def test_timestamps_hold_only_under_the_checkers_own_root(kya, report, tmp_path):
    authority = Authority(tmp_path / "authority")
    with answering(authority.reply) as url:
        kya("seal", "--timestamp", url)
    report("--timestamp-root", authority.root)
    assert Path("report/dossier.md").read_text().count("existed by 2") == 2
    kya(*VERIFY, "--timestamp-root", authority.root)
    assert kya(*VERIFY, code=2).json["notChecked"] == ["timestamps"]
    other = Authority(tmp_path / "other").root
    assert "was not given" in kya(*VERIFY, "--timestamp-root", other, code=1).err
