"""Other projects' known answers. They are not ours to ship, so tests skip where they are absent."""

import json
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
CASES = Path(os.environ.get("KYA_OUTSIDE_CASES", ROOT.parent / "shared" / "cases"))


def outside_cases(file_name, member=None):
    """Return pytest parameters from a JSON Lines file, or from one member of a JSON file."""
    path = CASES / file_name
    if not path.exists():
        reason = f"{file_name} is absent; point KYA_OUTSIDE_CASES at a folder that holds it"
        return [pytest.param(None, marks=pytest.mark.skip(reason=reason))]
    if member:
        found = json.loads(path.read_bytes())[member]
        cases = found if isinstance(found, list) else [found]
    else:
        cases = [json.loads(line) for line in path.read_bytes().splitlines()]
    return [pytest.param(case, id=case.get("id", case.get("name", member))) for case in cases]
