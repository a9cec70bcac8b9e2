"""`kya demo` shows only what its commands really print."""

import re
import shlex
import shutil
from pathlib import Path

from kya.commands.selftest.demo import STORY_FOLDER


def steps(story):
    """Yield each command's words, and the lines shown under it."""
    for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:[^$\n].*\n)*)", story):
        yield shlex.split(command), shown.splitlines()


def test_the_commands_shown_print_the_lines_shown(kya, monkeypatch):
    story = kya("demo", "--out", "demo").out
    kept, codes = Path("demo", STORY_FOLDER), []
    Path("logs").mkdir()
    for words, shown in steps(story):
        if words[0] == "export":
            monkeypatch.setenv(*words[1].split("="))
            continue
        if words[1] == "import":
            for log in kept.glob(f"logs/*-{words[-1]}.json"):
                shutil.copy(log, "logs")
            # The second night replaced the report, so each gets a time of its own again.
            report = (kept / "junit.xml").read_text()
            Path("junit.xml").write_text(re.sub(r"\d\d\.\d+Z", f"{len(codes):02}Z", report))
        if ">" in words:
            Path(words[-1]).write_text(kya(*words[1:-2]).out)
            continue
        ran = kya(*words[1:], code=None)
        codes.append(ran.code)
        assert [line for line in shown if line not in ran.out.splitlines()] == []
    assert codes == [0, 0, 0, 0, 0, 0, 2, 2, 0, 0, 0, 2]


def test_it_is_short_and_has_the_table_of_the_readme(kya):
    lines = kya("demo").out.splitlines()
    assert len(lines) <= 55 and max(map(len, lines)) <= 84
    readme = (Path(__file__).parents[3] / "README.md").read_text()
    table = next(shown for _, shown in steps("\n".join(lines)) if shown)
    assert len(table) == 5 and all(line in readme for line in table)


def test_it_refuses_to_write_into_a_folder_of_yours(kya):
    Path("demo", STORY_FOLDER).mkdir(parents=True)
    assert "already exists" in kya("demo", "--out", "demo", code=1).err
    assert [path.name for path in Path("demo").rglob("*")] == [STORY_FOLDER]
