import re
from pathlib import Path

from .markdown import document, table

_ACTION = Path(__file__).parents[3] / ".github/actions/check/action.yml"
_ENTRY = re.compile(r"(?m)^  ([\w-]+):\n    description: (.*)\n(?:    default: (.*))?")
_OPENING = """\
The action runs `kya check`, and its inputs are that command's flags. [The CI gate](../gate.md)
has an example. "Over files" means [KYA's file modes](../kya-evidence.md#file-modes)."""


def page():
    inputs, _, outputs = _ACTION.read_text().partition("\nruns:")[0].partition("\noutputs:")
    parts = [_OPENING]
    for kind, text in {"Input": inputs, "Output": outputs}.items():
        rows = [
            (f"`{name}`", meaning + f" Default: {default}." * bool(default))
            for name, meaning, default in _ENTRY.findall(text)
        ]
        parts += [f"## {kind}s", table((kind, "Meaning"), rows)]
    return document("The GitHub action", "its action.yml", *parts)
