"""Each record type's TypedDict says what its shape says."""

import sys
from types import NoneType, UnionType
from typing import (
    Any,
    Literal,
    NotRequired,
    TypedDict,
    Union,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)

import pytest

from kya.ledger import records
from kya.ledger.format import shapes
from kya.ledger.format.canonical import Digest
from kya.ledger.format.keys import KeyId
from kya.ledger.format.times import Timestamp
from kya.ledger.records import RECORD_TYPES
from kya.ledger.records.filing import RecordName
from kya.ledger.records.kya import KYA_POLICY, RECEIPT
from kya.ledger.records.policy import LEDGER_POLICY

SCALARS = {
    "Boolean": bool,
    "Integer": int,
    "Number": float,
    "Time": Timestamp,
    **dict.fromkeys(("Text", "Pattern", "Parsed", "PublicKeyPem", "_UtcTime"), str),
}


def payload_types():
    """Map each name that is declared as a RecordName[X] to its X."""
    modules = [
        module for name, module in sys.modules.items() if name.startswith(f"{records.__name__}.")
    ]
    return {
        getattr(module, constant): get_args(hint)[0]
        for module in modules
        for constant, hint in get_type_hints(module).items()
        if get_origin(hint) is RecordName
    }


PAYLOAD_TYPES = payload_types()


def alternatives(hint):
    return set(get_args(hint)) if get_origin(hint) in (Union, UnionType) else {hint}


def differences(shape, hint, path=""):
    """Yield the path of each member of which a shape and a static type say different things."""
    if isinstance(shape, shapes.Nullable) and NoneType in alternatives(hint):
        present = Union[tuple(alternatives(hint) - {NoneType})]  # noqa: UP007
        yield from differences(shape.shape, present, path)
    elif isinstance(shape, shapes.Array) and get_origin(hint) is list:
        yield from differences(shape.item, get_args(hint)[0], f"{path}[]")
    elif isinstance(shape, shapes.Object) and is_typeddict(hint):
        members, hints = {**shape.members, **shape.optional}, get_type_hints(hint)
        for name in sorted({*members, *hints}):
            is_in_both = name in members and name in hints
            if is_in_both and (name in shape.optional) == (name in hint.__optional_keys__):
                yield from differences(members[name], hints[name], f"{path}.{name}")
            else:
                yield f"{path}.{name}"
    elif not leaf_agrees(shape, hint):
        yield path


def leaf_agrees(shape, hint):
    if shape is shapes.ANYTHING:  # a rule or a later check says what it holds
        return True
    if shape is shapes.HASH:
        return hint in (Digest, KeyId)
    if isinstance(shape, shapes.OneOf):
        if get_origin(hint) is RecordName:
            return [PAYLOAD_TYPES.get(each) for each in shape.choices] == [*get_args(hint)]
        return get_origin(hint) is Literal and set(get_args(hint)) == set(shape.choices)
    if type(shape).__name__ == "_EitherPolicy":
        return alternatives(hint) == {PAYLOAD_TYPES[KYA_POLICY], PAYLOAD_TYPES[LEDGER_POLICY]}
    return SCALARS.get(type(shape).__name__) is hint


@pytest.mark.parametrize("name", RECORD_TYPES)
def test_a_record_type_has_a_static_type_that_agrees_with_its_shape(name):
    assert name in PAYLOAD_TYPES, "declare its name as a RecordName of its TypedDict"
    assert list(differences(RECORD_TYPES[name].shape, PAYLOAD_TYPES[name])) == []


def test_a_record_name_is_a_plain_string():
    assert type(RECEIPT) is str


class Inner(TypedDict):
    n: int


@pytest.mark.parametrize(
    ("members", "optional", "found"),
    [
        ({"a": shapes.Integer(), "b": shapes.Integer()}, {}, ".b"),
        ({}, {}, ".a"),
        ({}, {"a": shapes.Integer()}, ".a"),
    ],
)
def test_other_members_are_noticed(members, optional, found):
    class Typed(TypedDict):
        a: int

    assert list(differences(shapes.Object(members, optional), Typed)) == [found]


@pytest.mark.parametrize(
    ("shape", "hint", "found"),
    [
        (shapes.Integer(), NotRequired[int], ".a"),
        (shapes.Integer(), int | None, ".a"),
        (shapes.Integer(), Any, ".a"),
        (shapes.Nullable(shapes.Integer()), int, ".a"),
        (shapes.OneOf("pass", "fail"), Literal["pass"], ".a"),
        (shapes.OneOf("pass"), str, ".a"),
        (shapes.OneOf(RECEIPT), RecordName[Inner], ".a"),
        (shapes.HASH, str, ".a"),
        (shapes.TIME, Digest, ".a"),
        (shapes.Array(shapes.Object({"n": shapes.BOOLEAN}), 0, 1), list[Inner], ".a[].n"),
    ],
)
def test_another_type_of_member_is_noticed(shape, hint, found):
    class Typed(TypedDict):
        a: hint

    assert list(differences(shapes.Object({"a": shape}), Typed)) == [found]
