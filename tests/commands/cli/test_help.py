"""Every command speaks alike: its help, its examples and its flags."""

import re
import shlex
import subprocess
import sys
from collections import defaultdict

import click
import pytest

from kya.commands.cli import kya as root
from kya.ledger.format.keys import SigningKey
from kya.ledger.proofs.notes import COSIGNER, LOG, NoteKey
from tests.surface.snapshot import contexts

EVERY = list(contexts())
RUNNABLE = [each for each in EVERY if getattr(each.command, "invoke_without_command", True)]
# The same word for a like thing, where no one sentence serves both.
HOMONYMS = {"--read-only": {"kya claim", "kya serve"}, "--rules": {"kya scan"}}
HOMONYMS |= {"--original": {"kya show", "kya campaign finish", "kya campaign error"}}


def flags_of(context):
    return [each for each in context.command.params if isinstance(each, click.Option)]


def examples(context):
    found = re.findall(r"(?:^\s*|\$\(|&& )(kya [^\n&<>)]*)", context.command.help, re.MULTILINE)
    return [re.sub(r"\b(DIGEST|CAMPAIGN|ORIGINAL|HEAD)\b", "ab" * 32, line) for line in found]


def parse(words):
    """Return the path of the command that these words would run."""
    context = None
    command, name = root, "kya"
    while isinstance(command, click.Group) and words and not words[0].startswith("-"):
        context = click.Context(command, context, name)
        name, command, words = command.resolve_command(context, words)
    return command.make_context(name, words, context).command_path


@pytest.mark.parametrize("context", RUNNABLE, ids=lambda each: each.command_path)
def test_each_command_has_examples_that_parse(context, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DATAHUB_GMS_URL", raising=False)
    for name, kind in {"log.vkey": LOG, "w1.vkey": COSIGNER}.items():
        key = NoteKey("example.org/log", kind, SigningKey.generate().public)
        (tmp_path / name).write_text(str(key))
    assert context.command_path in [parse(shlex.split(line)[1:]) for line in examples(context)]


def test_each_flag_has_a_sentence_of_help():
    flags = [(context.command_path, flag) for context in EVERY for flag in flags_of(context)]
    bare = [
        (path, flag.opts)
        for path, flag in flags
        if not (flag.help or "").endswith(".") or flag.help.startswith(("Default", "Repeatable"))
    ]
    assert bare == []


def test_a_flag_opens_with_the_same_sentence_on_every_command():
    meanings = defaultdict(set)
    for context in EVERY:
        for flag in flags_of(context):
            if context.command_path not in HOMONYMS.get(flag.opts[0], ()):
                meanings[flag.opts[0]].add((flag.help.split(". ")[0].rstrip("."), flag.is_flag))
    assert {name: found for name, found in meanings.items() if len(found) > 1} == {}


def test_no_summary_is_cut_short_in_its_group():
    groups = [each for each in EVERY if isinstance(each.command, click.Group)]
    for context in groups:
        context.terminal_width = 78
        assert not re.search(r"\w\.\.\.$", context.get_help().partition("\n")[2], re.MULTILINE)


def test_the_main_help_fits_a_screen_and_leads_with_the_daily_commands(kya):
    text = kya("--help").out
    lines = text.splitlines()
    assert len(lines) <= 30 and max(map(len, lines)) <= 80
    assert re.findall(r"(?m)^  (\S+)", text)[:3] == ["init", "import", "run"]
    assert "`eval`, `bench`, `benchmark` and `diagnose` test kya itself" in text
    for name, summary in root.summaries.items():
        assert root.get_command(None, name).help.splitlines()[0] == summary


def test_the_main_help_imports_no_command():
    code = "import sys, kya.commands.cli as c; c.run(['--help']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    modules = {
        root.get_command(None, name).callback.__module__ for name in root.list_commands(None)
    }
    assert "kya.commands.cli.start" in modules and modules.isdisjoint(loaded)


def test_help_is_also_a_word_and_a_letter(kya):
    assert kya("key", "new", "-h").out == kya("key", "new", "--help").out
    assert kya("-h").out == kya("--help").out
    assert kya("help", "key", "new").out == kya("key", "new", "--help").out
    assert kya("help", "run", "--", "pytest").out == kya("run", "--help").out
    assert "Did you mean 'check'?" in kya("help", "chek", code=1).err


def test_the_word_help_gives_every_command_one_whole_line(kya):
    text = kya("help").out
    listed = dict(re.findall(r"(?m)^  (\S+) +(.*)", text))
    names = root.list_commands(None)
    assert listed == {name: root.get_command(None, name).help.splitlines()[0] for name in names}
    for words in ("help --help", "help help", "--ledger elsewhere help"):
        assert kya(*words.split()).out == text
