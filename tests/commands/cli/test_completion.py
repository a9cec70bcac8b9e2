"""Shell completion, as docs/commands.md sets it up."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.shell_completion import ShellComplete

from kya.commands.cli import kya as root


def offered(line):
    *words, incomplete = line.split(" ")
    found = ShellComplete(root, {}, "kya", "_KYA_COMPLETE").get_completions(words, incomplete)
    return [each.value if each.type == "plain" else f"<{each.type}>" for each in found]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("cu", ["currency"]),
        ("--l", ["--ledger"]),
        ("campaign re", ["retry", "rejudge"]),
        ("key h", ["handover"]),
        ("currency --now never --pol", ["--policy"]),
        ("incident report --severity h", ["high"]),
        ("currency --policy ", ["<file>"]),
        ("check --subject ", ["<file>"]),
        ("audit --ledger ", ["<file>"]),
        ("import ", ["<file>"]),
        ("import run.eval --agent ", []),
        ("nonsense x", []),
    ],
)
def test_what_is_offered(line, expected):
    assert offered(line) == expected


@pytest.mark.skipif(not shutil.which("bash"), reason="this needs bash")
def test_bash_completes_through_the_installed_command():
    script = """
    eval "$(_KYA_COMPLETE=bash_source kya)"
    COMP_WORDS=(kya campaign pl) COMP_CWORD=2
    _kya_completion kya
    echo "${COMPREPLY[@]}"
    """
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    assert subprocess.check_output(["bash", "-c", script], env={"PATH": path}) == b"plan\n"


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_other_shells_get_their_script(kya, monkeypatch, capsys, shell):
    monkeypatch.setenv("_KYA_COMPLETE", f"{shell}_source")
    with pytest.raises(SystemExit, match="0"):
        kya()
    assert f"_KYA_COMPLETE={shell}_complete" in capsys.readouterr().out
