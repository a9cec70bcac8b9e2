"""Read a policy's TOML, and name the line of whatever is wrong in it."""

import re
import tomllib
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from contextlib import suppress
from decimal import Decimal

from ...ledger.format.errors import RefusedError
from ...ledger.format.keys import PublicKey
from ...ledger.format.shapes import ShapeError
from ...ledger.machine.keyfiles import parse_public_key
from ...projections.evidence.policy import Policy
from ...projections.evidence.policy_file.meaning import meaning_of

MemberPath = Sequence[str | int]

_NAME = r"""(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+"""
_STATEMENT = re.compile(rf"^[ \t]*+(?:\[|{_NAME}[=.])", re.MULTILINE)
# tomllib's time and memory grow with the square of a dotted name's length.
_LONG_DOTTED_NAME = re.compile(rf"(?:^|[\[{{,])[ \t]*+(?:{_NAME}\.[ \t]*+){{32}}", re.MULTILINE)
_PRIVATE_KEY = re.compile(r"BEGIN [A-Z ]{0,20}PRIVATE KEY")
_POSITION = re.compile(r"(.*) \(at (?:line ([0-9]+), column [0-9]+|end of document)\)", re.DOTALL)
# What people type that TOML does not take, by the look of the line at which parsing stopped.
_HINTS = {
    r"^[^#]*[\u2018\u2019\u201c-\u201e\u00ab\u00bb]": 'it has curly quotes; type plain ones (")',
    r"^[^#]*[\u00a0\u202f\u200b\ufeff]": "it has a no-break or invisible space; type it again",
    r"^\s*```": "it is a Markdown fence; keep only what is inside",
    r"^\s*(<{7}|={7}|>{7})": "it is the mark of a merge conflict",
    r"^\s*\[(require|trust|waive|witness)\]": "write it with two brackets on each side",
    r"^[^#=]*=\s*[0-9.]+\s*%": "write a share from 0 to 1, such as 0.85",
    r"^[^#=]*=\s*([0-9]+,|\.)[0-9]": "write a number with a digit and a point, such as 0.85",
    r"^[^#=]*=\s*(True|TRUE|False|FALSE|yes|no)\b": "write true or false",
    r"^[^#=]*=\s*(?!true|false)([A-Za-z]|[0-9]+[A-Za-z/])": 'put text in quotes, such as "30d"',
    r"^\s*[\w-]+\s*:": "write NAME = VALUE, with an equals sign",
}
_MOST_LINES_IN_A_VALUE = 16


def parse_policy(text: str, label: str) -> Policy:
    """No error repeats a value, since one may be a secret."""
    if secret := _PRIVATE_KEY.search(text):
        raise RefusedError(
            f"{label}, line {_line_at(text, secret.start())}: this is a private key. Take it out, "
            "replace it if the file was shared, and write its public half (`kya key public`)"
        )
    parsed = _parsed(text, label)
    try:
        return Policy(meaning_of(parsed, written_key), label)
    except ShapeError as error:
        what = f"{error.problem} ({error.hint})" if error.hint else error.problem
        if not error.path:
            raise RefusedError(f"{label}: {what}") from None
        name = [step for step in error.path if isinstance(step, str)][-1]
        line = _line_of(text, error.path)
        raise RefusedError(f"{label}, line {line}: {name[:40]}: {what}") from None


def written_key(text: str) -> PublicKey:
    """A key of several lines is often indented with the rest of its table."""
    return parse_public_key("\n".join(map(str.strip, text.split("\n"))), "it")


def parse_toml(text: str) -> Mapping[str, object]:
    return tomllib.loads(text, parse_float=Decimal)


def _parsed(text: str, label: str) -> Mapping[str, object]:
    too_deep = RefusedError(f"{label} is nested far more deeply than any policy")
    if _LONG_DOTTED_NAME.search(text):
        raise too_deep
    try:
        return parse_toml(text)
    except RecursionError:
        raise too_deep from None
    except tomllib.TOMLDecodeError as error:
        raise RefusedError(f"{label}, {_syntax_fault(text, str(error))}") from None
    except (ValueError, ArithmeticError):
        raise RefusedError(f"{label} holds a number with far too many digits") from None


def _syntax_fault(text: str, message: str) -> str:
    lines, parts = text.split("\n"), _POSITION.fullmatch(message)
    number = int(parts[2]) if parts and parts[2] else len(text.rstrip().split("\n"))
    line = lines[number - 1][:1000]
    hint = next((hint for look, hint in _HINTS.items() if re.search(look, line)), None)
    problem = (parts[1] if parts else message).replace("Cannot overwrite a value", "given twice")
    return f"line {number}: this is not valid TOML: {hint or problem[:1].lower() + problem[1:100]}"


def _line_of(text: str, path: MemberPath) -> int:
    """No TOML parser keeps positions, so find the shortest start of the text that has it."""
    starts = [each.start() for each in _STATEMENT.finditer(text)]
    ends = [*starts[1:], len(text)]

    def has_it(statement: int) -> bool:
        # A line within a long value can look like a statement.
        for end in ends[statement : statement + _MOST_LINES_IN_A_VALUE]:
            with suppress(tomllib.TOMLDecodeError):
                return _holds(parse_toml(text[:end]), path)
        return True

    return _line_at(text, starts[bisect_left(range(len(starts) - 1), True, key=has_it)])


def _holds(value: object, path: MemberPath) -> bool:
    for step in path:
        if isinstance(value, dict) and step in value:
            value = value[step]
        elif isinstance(value, list) and isinstance(step, int):
            if step >= len(value):
                return False
            value = value[step]
        else:
            return False
    return True


def _line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1
