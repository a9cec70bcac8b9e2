"""From a shape to JSON Schema 2020-12.

A schema never refuses what its shape takes. It may take more: rules between members, real dates
and valid curve points are beyond it.
"""

from functools import singledispatch

from ...ledger import shapes
from ...ledger.canonical import Json
from ...ledger.keys import PEM_FORM
from ...ledger.records.kya import PublicKeyPem
from ...ledger.records.witnessing import Parsed
from ...ledger.times import TIME_FORM
from ..cards.inputs import ShortString
from ..scenarios import predicates, responses, suites
from ..scenarios.vocabulary import OWN_WORDS


@singledispatch
def translate(shape: shapes.Shape) -> Json:
    """A shape without a translation is an error, or its schema would silently take anything."""
    raise NotImplementedError(f"{type(shape).__name__} has no JSON Schema")


def tagged(member: str, *choices: shapes.Object) -> Json:
    """Choose by one member, so that an editor names the fault and not every alternative."""
    tags = [translate(choice.members[member])["const"] for choice in choices]
    return {
        "type": "object",
        "required": [member],
        "properties": {member: {"enum": tags}},
        "allOf": [
            {
                "if": {"properties": {member: {"const": tag}}, "required": [member]},
                "then": translate(choice),
            }
            for tag, choice in zip(tags, choices, strict=True)
        ],
    }


def _matching(pattern: str) -> Json:
    return {"type": "string", "pattern": f"^(?:{pattern})$"}


def _string(longest: int) -> Json:
    return {"type": "string", "minLength": 1, "maxLength": longest}


@translate.register
def _(shape: shapes.Object) -> Json:
    known = {**shape.members, **shape.optional}
    return {
        "type": "object",
        **({"required": list(shape.members)} if shape.members else {}),
        "additionalProperties": False,
        "properties": {name: translate(member) for name, member in known.items()},
    }


@translate.register
def _(shape: shapes.Array) -> Json:
    return {
        "type": "array",
        "minItems": shape.least,
        "maxItems": shape.most,
        **({"uniqueItems": True} if shape.distinct else {}),
        "items": translate(shape.item),
    }


@translate.register
def _(shape: shapes.Nullable) -> Json:
    return {"anyOf": [{"type": "null"}, translate(shape.shape)]}


@translate.register
def _(shape: shapes.OneOf) -> Json:
    return {"enum": list(shape.choices)} if shape.choices[1:] else {"const": shape.choices[0]}


@translate.register
def _(shape: shapes.Integer | shapes.Number) -> Json:
    kind = "integer" if isinstance(shape, shapes.Integer) else "number"
    return {"type": kind, "minimum": shape.least, "maximum": shape.most}


@translate.register
def _(shape: shapes.Pattern) -> Json:
    return _matching(shape.pattern.pattern)


@translate.register
def _(shape: shapes.Text) -> Json:
    return {**_string(shape.longest), **_matching(r"[^\x00-\x1f\x7f]*")}


@translate.register
def _(shape: responses.Prose) -> Json:
    return {**_string(shape.longest), **_matching(r"[^\x00-\x08\x0b\x0c\x0e-\x1f]*")}


_FIXED: dict[type, Json] = {
    shapes.Anything: {},
    shapes.Boolean: {"type": "boolean"},
    shapes.Time: {
        **_matching(TIME_FORM.pattern.replace(r"\d", "[0-9]")),
        "examples": ["2026-12-25T18:00:00.000Z"],
    },
    PublicKeyPem: _matching(PEM_FORM.pattern.replace("\n", r"\n")),
    ShortString: _string(128),
    Parsed: {"type": "string"},
    responses.AnyText: {"type": "string"},
}


def _fixed(shape: shapes.Shape) -> Json:
    return dict(_FIXED[type(shape)])


for _kind in _FIXED:
    translate.register(_kind, _fixed)


@translate.register
def _(shape: suites.ContextShape) -> Json:
    return {"type": "object", "properties": {"vocabulary": translate(OWN_WORDS)}}


@translate.register
def _(shape: predicates.PredicateShape) -> Json:
    return tagged("op", *predicates.SHAPES_BY_OP.values())
