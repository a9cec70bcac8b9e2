"""A common mistake gets one line that says what to type instead."""

import pytest

from tests.surface.snapshot import contexts


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("asses", "Did you mean 'assess'?"),
        ("campaign sumary", "Did you mean 'summary'?"),
        ("--json head", "Flags go after the command's name."),
        ("currency --agent bot", "Did you mean '--subject'?"),
        ("import run.eval --subject bot", "Did you mean '--agent'?"),
        ("export -o all.jsonl", "Did you mean '--out'?"),
        ("export", "Where to write. A file, or for csv a folder."),
        ("audit evidence.jsonl", "goes after --ledger"),
        ("replay evidence.jsonl", "goes after --ledger"),
        ("replay --head head.txt", "Give HEAD without a flag."),
        ("replay hed.txt", "which is no file either"),
        ("pin --pin my.pin", "Did you mean '--out'?"),
        ("policy show --policy policy.json", "Give FILE without a flag."),
        ("status", "Did you mean 'currency'?"),
        ("catalog a.json b.json", "one FILE at a time"),
        ("currency --subject bot", "leaves a starter in .kya/agents/AGENT/"),
        ("export --out -", "does not stand for standard input or output"),
        ("replay abc", "'HEAD': expected all 64 hex digits"),
        ("show", "Give an EVENT from `kya log`"),
        ("incident report --subject bot", "Choose from: low, medium, high, critical."),
        ("key grant nobody --name lab", "`kya key list`"),
        ("head --pin a --pin b", "--pin is given twice."),
        ("witness gather --policy p --timeout 0", "expected over 0s and at most 1d"),
        ("policy revoke policy.json", "Give one of KEY, --subject and --receipt."),
    ],
)
def test_a_mistake_gets_advice(kya, typed, advice):
    (line,) = kya(*typed.split(), code=1).err.splitlines()
    assert advice in line and "\\n" not in line


def test_every_command_refuses_an_unknown_flag_and_points_to_its_help(kya):
    for context in contexts():
        if context.command_path == "kya hook":  # a failing hook would disturb the agent
            assert "No such option" in kya("hook", "--no-such-flag").err
            continue
        refusal = kya(*context.command_path.split()[1:], "--no-such-flag", code=1).err
        assert refusal.endswith(f"See `{context.command_path} --help`.\n")


@pytest.mark.parametrize("typed", ["asses --json", "head --pim my.pin --json", "pin --json --out"])
def test_a_script_gets_its_mistake_as_json(kya, typed):
    assert kya(*typed.split(), code=1).json["error"]["kind"] == "usage"
