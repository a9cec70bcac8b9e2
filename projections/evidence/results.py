"""What every answer from a ledger carries, so that anyone can compute it again."""

from dataclasses import dataclass

from ...ledger.format.canonical import Json
from ...ledger.log.views import View
from .rules import Rules


@dataclass(frozen=True)
class Result:
    """An answer at one head. `json` is all of it, as `--json` prints it."""

    json: Json

    @property
    def head(self) -> str:
        return str(self.json["head"])

    def __bool__(self) -> bool:
        # Otherwise `if check(...)` would pass on a "no".
        raise TypeError("a result is neither true nor false; test a member, such as .reliable")


def place(view: View) -> Json:
    """Say which head was read, and whether a cut or forked history would have been noticed."""
    return {
        "ledger": view.authority.ledger_id,
        "head": view.head,
        "headSeq": view.seal.seq,
        "headAt": view.at,
        "completeness": "checked" if view.pinned else "not checked",
    }


def stamp(schema: str, view: View, rules: Rules) -> Json:
    """Return the first members of a projection's result."""
    return {"schema": schema, "rules": rules.number, **place(view)}
