"""The manual's examples run, and its links and reference are right.

A page's `sh` blocks run as one script, in which `# exits N` gives a line's exit code. A block with
a file's name after its language is saved under that name. Other `python` blocks run on their own.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.docs import reference
from tests.samples import recent, write_last_night

ROOT = Path(__file__).parents[2]
README = ROOT / "README.md"
PAGES = [README, ROOT / "vectors/README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^```(\w+) ?(\S*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
GIVEN = {
    "run.eval": "inspect-mixed.json",
    "junit.xml": "junit-mixed.xml",
    "traces.json": "otel-genai.json",
    "target/manifest.json": "dbt-manifest.json",
}


def pages_with(language):
    return [
        pytest.param(page, id=str(page.relative_to(ROOT)))
        for page in PAGES
        if any(block[:2] == (language, "") for block in BLOCK.findall(page.read_text()))
    ]


def examples(page, language):
    found = BLOCK.findall(page.read_text())
    return [text for kind, name, text in found if (kind, name) == (language, "")]


@pytest.fixture
def run(tmp_path, page):
    """Run a program as a reader would, among the files that the examples name."""
    (tmp_path / "target").mkdir()
    for name, sample in GIVEN.items():
        (tmp_path / name).write_text(recent(sample))
    if page == README:
        (tmp_path / "junit.xml").unlink()
        write_last_night(tmp_path)
    (tmp_path / "evals.sh").write_text("echo pass\n")
    for each in PAGES:
        for _, name, text in BLOCK.findall(each.read_text()):
            if name:
                (tmp_path / name).write_text(text)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = {"PATH": path, "XDG_STATE_HOME": os.environ["XDG_STATE_HOME"]}

    def running(*command):
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, f"{done.stdout[-2000:]}\n{done.stderr[-2000:]}"
        return done.stdout

    return running


@pytest.mark.parametrize("page", pages_with("sh"))
def test_the_commands_shown_exit_as_the_page_says(page, run):
    script = "".join(examples(page, "sh"))
    if "| jq" in script and not shutil.which("jq"):
        pytest.skip("this page's examples need jq")
    script = re.sub(
        r"(?m)^(.*?) +# exits (\d).*$", r"code=0; \1 || code=$?; [ $code = \2 ]", script
    )
    printed = run("bash", "-exo", "pipefail", "-c", script)
    for shown in re.findall(r"```sh\n[^`]*```\n```text\n([^`]*)```", page.read_text()):
        assert shown in printed


@pytest.mark.parametrize("page", pages_with("python"))
def test_the_python_shown_runs(page, run):
    code = "\n".join(examples(page, "python"))
    assert "assert" in code
    run(sys.executable, "-c", code)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


@pytest.mark.parametrize("path", reference.PAGES, ids=lambda path: path.name)
def test_the_reference_is_current(path):
    assert path.read_text() == reference.PAGES[path](), "run `make docs`"


def test_nothing_in_the_reference_folder_is_written_by_hand():
    assert set(ROOT.glob("docs/reference/*")) <= set(reference.PAGES)


def test_the_readme_leads_to_every_page():
    linked = {ROOT / file for file in re.findall(r"\]\(([^)#]*)", README.read_text())}
    assert [page.name for page in PAGES if page not in {README, *linked}] == []


def test_each_promise_names_a_test_that_exists():
    rows = [line for line in (ROOT / "docs/promises.md").read_text().splitlines() if "| `" in line]
    named = [name for row in rows for name in re.findall(r"`([^`]+)`", row.split("|")[2])]
    assert len(named) > 20
    for file, _, test in (name.partition("::") for name in named):
        path = ROOT / "tests" / file
        assert any(path.glob("test_*.py")) or f"def {test or 'test_'}" in path.read_text()
