"""JUnit XML as real tools write it, whole, failing and interrupted."""

import json
import shutil
from pathlib import Path

import pytest
from defusedxml import ElementTree

from kya.commands.connectors.logs.eval_logs import ReadOptions
from kya.commands.connectors.logs.junit import reader as junit
from tests.outside import CASES
from tests.samples import SAMPLES

REPORTS = SAMPLES / "junit"
PUBLIC = CASES.parent / "public"
NOW = "2026-12-29T15:10:00.000Z"
NAMES = ("planned", "pass", "fail", "error", "missing")
AT = 'timestamp="2026-12-28T09:15:00Z"'
PASS, FAIL = '<testcase name="a"/>', '<testcase name="a"><failure/></testcase>'


@pytest.fixture
def imported(kya):
    kya("init", "--now", NOW)

    def run(file, *flags, code=0):
        return kya("import", file, "--agent", "bot", *flags, "--json", "--now", NOW, code=code).json

    return run


def saved(text, name="report.xml"):
    path = Path(name)
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def counts(result):
    return tuple(result["counts"][name] for name in NAMES)


def log_of(*paths):
    return junit.read(paths, ReadOptions())


def outcomes(*paths):
    [scored] = log_of(*paths).scored
    found = {
        item.id if item.epoch == 1 else (item.id, item.epoch): (
            "skipped" if item.skipped else item.outcome
        )
        for item in scored.items
    }
    assert len(found) == len(scored.items)
    return found


@pytest.mark.parametrize(
    ("name", "task", "expected", "broke_off"),
    [
        ("pytest-rerun.xml", "pytest", (6, 5, 0, 0, 1), None),
        ("pytest-sub.xml", "pytest", (6, 4, 1, 0, 1), None),
        ("pytest-skip.xml", "pytest", (4, 2, 0, 0, 2), None),
        ("pytest-x.xml", "pytest", (4, 3, 1, 0, 0), None),
        ("pytest-int.xml", "pytest", (4, 3, 0, 0, 1), "middle of a test"),
        ("pytest-interrupted.xml", "pytest", (3, 2, 0, 0, 1), "middle of a test"),
        ("pytest-exit.xml", "pytest", (2, 1, 0, 0, 1), "middle of a test"),
        ("pytest-internal.xml", "pytest", (5, 3, 0, 1, 1), "internal error"),
        ("gotestsum-ok.xml", "go", (8, 7, 0, 0, 1), None),
        ("gotestsum-fail.xml", "go", (8, 5, 2, 0, 1), None),
        ("gotestsum-rerun.xml", "go", (9, 7, 1, 0, 1), None),
        ("gotestsum-build.xml", "go", (8, 6, 0, 1, 1), "error outside its tests"),
        ("gotestsum-int.xml", "go", (7, 6, 1, 0, 0), "never ended: shop/a::TestSlow"),
        ("jest-ok.xml", "jest", (9, 7, 0, 0, 2), None),
        ("jest-errors.xml", "jest", (10, 4, 4, 0, 2), "mail.test.js"),
        ("jest-suite-lost.xml", "jest", (1, 1, 0, 0, 0), None),
        ("vitest-fail.xml", "vitest", (4, 1, 2, 0, 1), "b.test.js"),
        ("mocha-fail.xml", "Mocha Tests", (5, 3, 1, 0, 1), None),
        ("mocha-hook.xml", "Mocha Tests", (4, 2, 1, 0, 1), '"before all" hook'),
        ("node-ok.xml", "node", (8, 6, 0, 0, 2), None),
        ("node20-ok.xml", "node", (8, 6, 0, 0, 2), None),
        ("node-fail.xml", "node", (8, 4, 2, 0, 2), None),
        ("node-parent.xml", "node", (9, 6, 1, 0, 2), None),
        ("node-parent-fails.xml", "node", (3, 2, 1, 0, 0), None),
        ("node-same-names.xml", "node", (4, 3, 1, 0, 0), None),
        ("playwright-ok.xml", "playwright", (8, 6, 0, 0, 2), None),
        ("playwright-fail.xml", "playwright", (8, 4, 0, 1, 3), "1 test(s) never ran"),
        ("playwright-int.xml", "playwright", (8, 1, 0, 0, 7), "5 test(s) never ran"),
        ("surefire-ok/TEST-shop.PayTest.xml", "shop.PayTest", (2, 2, 0, 0, 0), None),
        ("surefire-ok", "tests", (6, 5, 0, 0, 1), None),
        ("surefire-fail", "tests", (5, 2, 1, 1, 1), "shop.PayTest"),
        ("one-file-per-class", "tests", (3, 2, 1, 0, 0), None),
        ("testng-fail.xml", "T", (5, 2, 2, 1, 0), None),
        ("ctest-fail.xml", "(empty)", (5, 1, 1, 0, 3), "such as unbuilt"),
        ("1970-timestamp.xml", "tests", (3, 2, 0, 1, 0), "pay.test.ts"),
        ("same-name-other-suite.xml", "tests", (6, 4, 2, 0, 0), None),
        ("same-name-parameters.xml", "Rates", (5, 5, 0, 0, 0), None),
        ("status-attribute.xml", "memory", (3, 2, 0, 0, 1), None),
        ("suite-counts-more.xml", "tests", (5, 2, 3, 0, 0), None),
        ("suite-level-error.xml", "tests", (3, 2, 0, 1, 0), "Refunds"),
        ("timestamp-not-iso.xml", "Checkout", (3, 2, 1, 0, 0), None),
    ],
)
def test_each_tools_report(imported, name, task, expected, broke_off):
    result = imported(REPORTS / name)
    assert (result["task"], counts(result)) == (task, expected)
    assert broke_off in result["brokeOff"] if broke_off else result["brokeOff"] is None
    assert imported(REPORTS / name)["status"] == "repeated"


def public_files():
    if not PUBLIC.exists():
        return [pytest.param(None, None, marks=pytest.mark.skip(reason=f"{PUBLIC} is absent"))]
    expected = json.loads((PUBLIC / "expected.json").read_bytes())
    # The list says 101, by joining tests that share a title. The file lists 109 and states 109.
    mocha = expected["publish-unit-test-result-action/mocha-latex-utensils.xml"]
    mocha["counts"] |= {"planned": 109, "pass": 109}
    return [pytest.param(n, each, id=n) for n, each in expected.items() if n.endswith(".xml")]


@pytest.mark.parametrize(("name", "expected"), public_files())
def test_other_projects_reports(imported, name, expected):
    result = imported(PUBLIC / name, *expected["args"])
    assert result["counts"] == expected["counts"]
    assert bool(result["brokeOff"]) == ("test-errors" in name)


@pytest.mark.parametrize(
    ("attributes", "content", "expected", "broke_off"),
    [
        ('tests="9" failures="9"', FAIL * 9, (9, 0, 9, 0, 0), False),
        ('tests="1"', PASS * 3, (1, 1, 0, 0, 0), False),
        ("", FAIL + PASS, (1, 0, 1, 0, 0), False),
        ('tests="7"', PASS, (1, 1, 0, 0, 0), False),
        ('tests="3" failures="2"', PASS, (3, 1, 2, 0, 0), False),
        ('failures="1" errors="1"', FAIL, (2, 0, 1, 1, 0), True),
        ('errors="1"', FAIL, (1, 0, 1, 0, 0), False),
        ('name="Mocha Tests" failures="1" errors="1"', FAIL, (1, 0, 1, 0, 0), False),
        ('failures="1"', f'<testsuite failures="1">{PASS}</testsuite>', (2, 1, 1, 0, 0), False),
        ('tests="2" failures="0"', "", (2, 0, 0, 0, 2), True),
        ('tests="2"', "<skipped/>", (2, 0, 0, 0, 2), False),
        ('tests="3" failures="0" skipped="0"', "<error/>", (3, 0, 0, 1, 2), True),
        ("", f"{PASS}<failure/>", (2, 1, 1, 0, 0), True),
        ('name="pytest" tests="0"', '<testcase time="0.000"/>', (1, 0, 0, 0, 1), True),
        ('name="s"', '<testcase classname="" name=""/>', (1, 1, 0, 0, 0), False),
        ("", '<testcase name="a" status="FAILED"/>', (1, 0, 1, 0, 0), False),
        ("", '<testcase name="a" status="timed-out"/>', (1, 0, 0, 1, 0), False),
        ("", '<testcase name="a" status="run" result="skipped"/>', (1, 0, 0, 0, 1), False),
        ("", '<testcase name="a" status="untested"><skipped/></testcase>', (1, 0, 0, 0, 1), True),
        ("", '<testcase name="a" status="passed"><error/></testcase>', (1, 0, 0, 1, 0), False),
        ('xmlns="urn:junit"', FAIL, (1, 0, 1, 0, 0), False),
    ],
)
def test_what_a_suite_states_is_counted(imported, attributes, content, expected, broke_off):
    result = imported(saved(f"<testsuite {attributes} {AT}>{content}</testsuite>"))
    assert (counts(result), bool(result["brokeOff"])) == (expected, broke_off)


@pytest.mark.parametrize(
    ("name", "skipped", "lost"),
    [
        ("pytest-skip.xml", ["test_skip::test_c", "test_skip::test_d"], []),
        ("pytest-exit.xml", [], ["(unnamed test)"]),
        ("jest-ok.xml", ["cart gpu::cart gpu", "cart::(todo)"], []),
        ("node-ok.xml", ["refunds::gpu", "refunds::later"], []),
        ("vitest-fail.xml", [], ["a.test.js::pay > pays"]),
        ("ctest-fail.xml", ["gpu::gpu", "live::live"], ["unbuilt::unbuilt"]),
        (
            "playwright-fail.xml",
            ["desktop::a.spec.js::gpu", "phone::a.spec.js::gpu"],
            ["phone::a.spec.js::last"],
        ),
    ],
)
def test_a_test_that_never_ran_is_no_skip(name, skipped, lost):
    found = sorted(outcomes(REPORTS / name).items())
    assert [test for test, outcome in found if outcome == "skipped"] == skipped
    assert [test for test, outcome in found if outcome == "missing"] == lost


@pytest.mark.parametrize(
    "name", ["jest-errors.xml", "node-fail.xml", "playwright-fail.xml", "testng-fail.xml"]
)
def test_ids_do_not_depend_on_order_or_on_the_folder_of_the_project(tmp_path, name):
    tree = ElementTree.fromstring((REPORTS / name).read_text().replace("/project", "/ci/7"))
    for suite in tree.iter():
        suite[:] = reversed(suite)
    totals = "<!-- fail 0 --></testsuites>" if name.startswith("node") else "</testsuites>"
    text = ElementTree.tostring(tree, "unicode").replace("</testsuites>", totals)
    assert outcomes(saved(text, tmp_path / name)) == outcomes(REPORTS / name)


@pytest.mark.parametrize("tool", ["gotestsum", "node", "playwright"])
def test_ids_do_not_depend_on_outcomes(tool):
    assert set(outcomes(REPORTS / f"{tool}-ok.xml")) == set(outcomes(REPORTS / f"{tool}-fail.xml"))


def test_a_made_up_id_never_takes_a_real_tests(tmp_path):
    text = f'<testsuite tests="3">{PASS}{FAIL}<testcase name="a #2"><error/></testcase></testsuite>'
    found = outcomes(saved(text, tmp_path / "report.xml"))
    assert found == {"a": "fail", "a #2": "error", "a #3": "pass"}


def test_a_test_in_two_files_is_one_test_run_twice(tmp_path):
    one = saved(f"<testsuite>{PASS}</testsuite>", tmp_path / "one.xml")
    two = saved(f"<testsuite>{FAIL}</testsuite>", tmp_path / "two.xml")
    assert outcomes(one, two) == outcomes(two, one) == {"a": "fail", ("a", 2): "pass"}


def test_a_folder_keeps_its_task_when_only_one_report_is_left(imported):
    shutil.copytree(REPORTS / "surefire-ok", "reports")
    Path("reports/TEST-shop.PayTest.xml").unlink()
    assert imported("reports")["task"] == "tests"


def test_a_folders_other_files_and_copies_add_nothing(imported):
    shutil.copytree(REPORTS / "one-file-per-class", "reports")
    suites = "".join(path.read_text() for path in Path("reports").iterdir())
    saved(f"<testsuites>{suites}</testsuites>", "reports/TESTS-TestSuites.xml")
    saved("<failsafe-summary/>", "reports/failsafe-summary.xml")
    saved('<!DOCTYPE suite SYSTEM "testng-1.0.dtd"><suite/>', "reports/testng-failed.xml")
    saved("Tests run: 2", "reports/app.Cart.txt")
    assert counts(imported("reports")) == (3, 2, 1, 0, 0)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "TEST-app.Mail.xml: it is not valid XML"),
        ("<testsuite><testcase", "TEST-app.Mail.xml: it is not valid XML"),
        (f'<testsuite timestamp="2026-11-01T00:00:00Z">{PASS}</testsuite>', "not of one run"),
    ],
)
def test_a_folder_with_a_damaged_or_old_report_is_refused(imported, text, cause):
    shutil.copytree(REPORTS / "one-file-per-class", "reports")
    saved(text, "reports/TEST-app.Mail.xml")
    assert cause in imported("reports", code=1)["error"]["message"]


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("Mon, 28 Dec 2026 09:15:00 GMT", "2026-12-28T09:15"),
        ("28 Dec 2026 09:15:00 GMT", "2026-12-28T09:15"),
        ("2026-12-03T09:15:00 UTC", "2026-12-03T09:15"),
        ("2026-12-28T09:15:00 CET", "2026-12-28T08:15"),
        ("2026-12-28T09:15:00 GMT+02:00", "2026-12-28T07:15"),
        ("Mon Dec 28 2026 09:15:00 GMT-0500 (Eastern Standard Time)", "2026-12-28T14:15"),
        ("1798449300000", "2026-12-28T09:15"),
        ("1798449300", "2026-12-28T09:15"),
        ("2026-12-28T09:15:00 IST", "2026-12-27T19:15"),
        ("12/28/2026 9:15:00 PM", "2026-12-28T07:15"),
        ("01/02/2026 09:15:00", None),
        ("Dec 2026", None),
        ("09:15:00", None),
        ("Invalid Date", None),
        ("0001-01-01T00:00:00Z", None),
        ("1970-01-01T00:00:00", None),
    ],
)
def test_times(imported, written, read):
    result = imported(saved(f'<testsuite timestamp="{written}">{PASS}</testsuite>'))
    assert result["ranAt"] == (read and f"{read}:00.000Z")


def test_a_suite_dated_1970_does_not_date_the_run():
    log = log_of(REPORTS / "1970-timestamp.xml")
    assert (log.started_at, log.zone_unknown) == ("2026-12-28T09:15:00.000Z", False)


def test_surefire_is_dated_by_its_command(imported):
    assert imported(REPORTS / "surefire-ok")["ranAt"] == "2026-12-29T00:59:51.000Z"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ((REPORTS / "node-int.xml").read_text(), "cut short"),
        ('<testsuite><testcase name="a" status="odd"/></testsuite>', "'a' has status='odd'"),
        (f'<testsuite failures="some">{PASS}</testsuite>', "failures='some'"),
        ('<testsuite failures="999999999999"/>', "more than 1,000,000 items"),
        ('<?xml version="1.0" encoding="odd"?><testsuite/>', "encoding"),
        ('<?xml version="1.0" encoding="shift_jis"?><testsuite/>', "encoding"),
    ],
)
def test_a_report_that_cannot_be_read_names_its_cause_and_writes_nothing(
    kya, imported, text, cause
):
    head = kya("head").out
    assert cause in imported(saved(text), code=1)["error"]["message"]
    assert kya("head").out == head


@pytest.mark.parametrize(
    ("name", "run", "is_kept"),
    [
        ("pytest-rerun.xml", "705d4e00aedf839f5511d6353b731e45", True),
        ("gotestsum-ok.xml", "eb36034b8e8de628769d09f264749c27", True),
        ("1970-timestamp.xml", "31f02402504660ceb4779649fa8463e6", True),
        ("surefire-fail/TEST-shop.CartTest.xml", "6969c26251af41174b389111177c2211", True),
        ("node-same-names.xml", "c22d2f545fe0ec372433a21b6fa9ecf3", False),
    ],
)
def test_a_run_is_known_by_the_id_that_the_first_release_stored(name, run, is_kept):
    log = log_of(REPORTS / name)
    assert (log.run if is_kept else log.former_run) == run
