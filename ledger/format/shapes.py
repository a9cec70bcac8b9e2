"""A small vocabulary for the exact shape of a JSON document.

A schema library will not do: KYA hashes the wording and the order of these failures.
"""

import re
from collections.abc import Callable, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Any, NamedTuple, Protocol

from . import kya_strings as kya
from .canonical import MAX_INTEGER, Json, utf16
from .errors import RefusedError
from .times import is_time

_CONTROL = re.compile("[\x00-\x1f\x7f]")


class ShapeError(RefusedError):
    """A value breaks its shape. `problem` is KYA's wording where it has one; `hint` is ours."""

    def __init__(self, problem: str, hint: str = "") -> None:
        super().__init__(problem, hint)
        self.problem = problem
        self.hint = hint
        self.path: tuple[str | int, ...] = ()

    def within(self, step: str | int) -> "ShapeError":
        self.path = (step, *self.path)
        return self

    def __str__(self) -> str:
        steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.path)
        where = "".join(steps).removeprefix(".")
        what = f"{self.problem} ({self.hint})" if self.hint else self.problem
        return f"{where}: {what}" if where else what


class Shape(Protocol):
    def check(self, value: Any) -> None:
        """Return if the value has this shape, else raise ShapeError."""


def require(holds: object, problem: str) -> None:
    """State a rule between members, inside an Object's `rules`."""
    if not holds:
        raise ShapeError(problem)


class Anything:
    def check(self, value: Any) -> None:
        """Leave the value to a later, more specific check."""


class Text(NamedTuple):
    longest: int

    def check(self, value: Any) -> None:
        if (
            not isinstance(value, str)
            or not 0 < (len(value) if value.isascii() else len(utf16(value)) // 2) <= self.longest
            or _CONTROL.search(value)
        ):
            raise ShapeError(
                kya.INVALID_TEXT, f"expected 1 to {self.longest} characters on one line"
            )


class Pattern:
    """A whole-string ASCII pattern. With `text`, a value that is not even that says so first."""

    def __init__(self, pattern: str, problem: str, hint: str, text: Text | None = None) -> None:
        self.source = pattern
        self._failure = (problem, hint)
        self._text = text

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Compiled on first use, since a command needs few of them and starts sooner."""
        return re.compile(self.source)

    def matches(self, value: Any) -> bool:
        return isinstance(value, str) and self.pattern.fullmatch(value) is not None

    def check(self, value: Any) -> None:
        if not (isinstance(value, str) and self.pattern.fullmatch(value)):
            if self._text:
                self._text.check(value)
            raise ShapeError(*self._failure)


class Time:
    def check(self, value: Any) -> None:
        if not (isinstance(value, str) and is_time(value)):
            hint = "expected a UTC time like 2026-12-25T18:00:00.000Z"
            try:
                Text(24).check(value)
            except ShapeError as error:
                raise ShapeError(error.problem, hint) from None
            raise ShapeError(kya.INVALID_TIME, hint)


class OneOf:
    def __init__(self, *choices: str) -> None:
        self.choices = choices

    def check(self, value: Any) -> None:
        if value not in self.choices:
            raise ShapeError("expected " + " or ".join(self.choices))


class Boolean:
    def check(self, value: Any) -> None:
        require(isinstance(value, bool), "expected true or false")


class Number(NamedTuple):
    least: float = 0
    most: float = MAX_INTEGER

    def check(self, value: Any) -> None:
        if type(value) not in (int, float) or not self.least <= value <= self.most:
            raise ShapeError(f"expected a number from {self.least} to {self.most}")


class Integer(NamedTuple):
    least: int = 0
    most: int = MAX_INTEGER

    def check(self, value: Any) -> None:
        if type(value) is not int or not self.least <= value <= self.most:
            raise ShapeError(f"expected a whole number from {self.least} to {self.most}")


class Nullable(NamedTuple):
    shape: Shape

    def check(self, value: Any) -> None:
        if value is not None:
            self.shape.check(value)


class Array(NamedTuple):
    """`distinct` is True for distinct scalars, or names the member that tells objects apart."""

    item: Shape
    least: int
    most: int
    distinct: bool | str = False

    def check(self, value: Any) -> None:
        if not isinstance(value, list) or not self.least <= len(value) <= self.most:
            raise ShapeError(f"expected an array of {self.least} to {self.most} entries")
        seen = set()
        for position, entry in enumerate(value):
            try:
                self.item.check(entry)
                if self.distinct:
                    identity = entry if self.distinct is True else entry[self.distinct]
                    if identity in seen:
                        raise ShapeError(f"{identity!r} is listed twice")
                    seen.add(identity)
            except ShapeError as error:
                raise error.within(position) from None


class Object(NamedTuple):
    """Exactly these members, checked in order. A rule runs right after the member it names."""

    members: Mapping[str, Shape]
    optional: Mapping[str, Shape] = MappingProxyType({})
    rules: Mapping[str, Callable[[Json], None]] = MappingProxyType({})

    def check(self, value: Any) -> None:
        if not isinstance(value, dict):
            raise ShapeError(kya.EXPECTED_OBJECT)
        members = self.members
        if value.keys() != members.keys():
            members = self._members_of(value)
        for name, shape in members.items():
            try:
                shape.check(value[name])
                if name in self.rules:
                    self.rules[name](value)
            except ShapeError as error:
                raise error.within(name) from None

    def _members_of(self, value: Json) -> Mapping[str, Shape]:
        known = {**self.members, **self.optional}
        faults = [f"{name} is missing" for name in self.members if name not in value]
        faults += [f"{name!r:.80} is unknown" for name in value if name not in known]
        if faults:
            raise ShapeError(kya.WRONG_MEMBERS, "; ".join(faults[:6]))
        return {name: shape for name, shape in known.items() if name in value}


class AtLeast:
    """An object with these members. Any others are left alone."""

    def __init__(self, **members: Shape) -> None:
        self._object = Object(members)

    def check(self, value: Any) -> None:
        require(isinstance(value, dict), kya.EXPECTED_OBJECT)
        self._object.check({name: value[name] for name in self._object.members if name in value})


ANYTHING = Anything()
BOOLEAN = Boolean()
TIME = Time()
HASH = Pattern("[0-9a-f]{64}", kya.INVALID_HASH, "expected 64 lowercase hex digits")
ID = Pattern(
    "[A-Za-z0-9][A-Za-z0-9:._/-]{0,127}",
    kya.INVALID_ID,
    "expected a letter or digit, then letters, digits and : . _ / -",
    Text(128),
)


def checked(shape: Shape, value: Any, label: str) -> Any:
    """Return the value if it has the shape, else refuse it under the label."""
    try:
        shape.check(value)
    except ShapeError as error:
        raise RefusedError(f"{label}: {error}") from None
    return value
