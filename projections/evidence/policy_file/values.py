"""The kinds of value that a policy file has besides JSON's. Its decimals are parsed exactly."""

import re
from base64 import b64encode
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from ....ledger.format.keys import PublicKey
from ....ledger.format.shapes import ShapeError, require
from ....ledger.records.kya import AGE_IN_SECONDS

Exact = int | Decimal | str

RATIO = re.compile(r"-?[0-9]{1,18}/[1-9][0-9]{0,17}")
DURATION = re.compile(r" *([0-9]{1,8}) *([smhdSMHD]) *")
DIGEST = re.compile(r" *[0-9a-fA-F]{64} *")

_MOST_DIGITS = 18
_SSH_PREFIX = b"\0\0\0\x0bssh-ed25519\0\0\0\x20"  # RFC 8709, section 4
_SECONDS_IN = {"d": 86_400, "h": 3600, "m": 60, "s": 1}


class ExactNumber:
    """A number as it was written, or a ratio in quotes for one that has no decimal."""

    def check(self, value: object) -> None:
        exact(value)


class Share(NamedTuple):
    """An exact number from 0 to 1."""

    may_be_zero: bool = False
    may_be_one: bool = True

    def check(self, value: object) -> None:
        share = exact(value)
        if 0 < share < 1 or (share == 0 and self.may_be_zero) or (share == 1 and self.may_be_one):
            return
        least = "at least 0" if self.may_be_zero else "above 0"
        most = "at most 1" if self.may_be_one else "below 1"
        is_percent = 1 < share < 100 or (share == 100 and self.may_be_one)
        meant = f"; for {as_written(share)}%, write {as_written(share / 100)}" if is_percent else ""
        raise ShapeError(f"expected a number {least} and {most}{meant}")


class Age:
    def check(self, value: object) -> None:
        in_seconds(value)


class HexDigest:
    """In either case, since some tools print capitals."""

    def check(self, value: object) -> None:
        is_digest = isinstance(value, str) and DIGEST.fullmatch(value)
        require(is_digest, "expected all 64 hex digits of a digest, in quotes")


class KeyText:
    """It is parsed later, where no error repeats it: people paste private keys."""

    def check(self, value: object) -> None:
        require(isinstance(value, str), 'expected a public key in quotes, as "ssh-ed25519 AAAA..."')


def exact(value: object) -> Fraction:
    if isinstance(value, str) and RATIO.fullmatch(value):
        return Fraction(value)
    if isinstance(value, bool) or not isinstance(value, int | Decimal):
        raise ShapeError('expected a number without quotes, such as 0.85, or a ratio such as "2/3"')
    number = Decimal(value)
    require(number.is_finite(), "expected a finite number")
    too_long = f"expected at most {_MOST_DIGITS} digits on each side of the point"
    # 1e999999999 is short to write, and would fill the memory as a fraction.
    require(not number or -_MOST_DIGITS <= number.adjusted() < _MOST_DIGITS, too_long)
    require(len(number.as_tuple().digits) <= 10 * _MOST_DIGITS, too_long)
    require(10**_MOST_DIGITS % Fraction(number).denominator == 0, too_long)
    return Fraction(number)


def as_written(number: Fraction) -> str:
    """Spell a number so that `exact` reads it back."""
    scaled = number * 10**_MOST_DIGITS
    if scaled.denominator != 1:
        return f'"{number}"'
    return f"{Decimal(f'{scaled}e-{_MOST_DIGITS}'):f}".rstrip("0").rstrip(".")


def in_seconds(value: object) -> int:
    parts = DURATION.fullmatch(value) if isinstance(value, str) else None
    if not parts:
        raise ShapeError('expected a duration in quotes, such as "90m", "12h" or "30d"')
    seconds = int(parts[1]) * _SECONDS_IN[parts[2].lower()]
    require(0 < seconds <= AGE_IN_SECONDS.most, "expected a duration from 1s to 365d")
    return seconds


def as_duration(seconds: int) -> str:
    unit = next(unit for unit, size in _SECONDS_IN.items() if seconds % size == 0)
    return f"{seconds // _SECONDS_IN[unit]}{unit}"


def as_ssh_key(key: PublicKey) -> str:
    return f"ssh-ed25519 {b64encode(_SSH_PREFIX + key.raw).decode()}"
