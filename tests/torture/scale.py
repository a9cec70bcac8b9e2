"""How hard the torture tests try: a short form by default, and everything with KYA_TORTURE=full."""

import os

_FORM = os.environ.get("KYA_TORTURE") or "short"
if _FORM not in ("short", "full"):  # a typo must not pass the short form off as the full one
    raise ValueError(f"KYA_TORTURE is short or full, not {_FORM!r}")

FULL = _FORM == "full"
SEED = int(os.environ.get("KYA_TORTURE_SEED") or 1)


def sized(short, full):
    return full if FULL else short
