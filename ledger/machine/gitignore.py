"""Keep files out of git, also from a repository that is started later."""

import os
import re
from pathlib import Path

EVERYTHING = "*"


def keep_out_of_git(folder: Path, *patterns: str) -> None:
    """Add to the folder's `.gitignore` the patterns that it lacks, and change none of its lines."""
    path = folder / ".gitignore"
    text = path.read_bytes() if path.exists() else b""
    lines = text.splitlines()
    missing = [line for line in map(os.fsencode, patterns) if line not in lines]
    if missing and lines != [EVERYTHING.encode()]:
        unended = b"\n" if text and not text.endswith(b"\n") else b""
        with path.open("ab") as file:
            file.write(unended + b"".join(line + b"\n" for line in missing))


def pattern_for(name: str) -> str:
    """Return the pattern for one file beside the `.gitignore`. None can spell a line break."""
    return "/" + re.sub(r"[\r\n]", "?", re.sub(r"[\\*?\[ ]", r"\\\g<0>", name))
