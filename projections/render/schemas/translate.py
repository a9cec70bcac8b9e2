"""From a shape to JSON Schema 2020-12.

A schema never refuses what its shape takes. It may take more: rules between members, real dates
and valid curve points are beyond it.
"""

from functools import singledispatch

from ....ledger.format import shapes
from ....ledger.format.keys import PEM_FORM
from ....ledger.format.times import TIME_FORM
from ....ledger.records.kya import PublicKeyPem
from ....ledger.records.witnessing import Parsed
from ...campaigns.scenarios import predicates, responses, suites
from ...campaigns.scenarios.vocabulary import OWN_WORDS
from ...evidence.policy_file import layout, values
from ...kya.cards.inputs import ShortString

# A keyword's value is any JSON, which must be narrowed before use.
JsonSchema = dict[str, object]


@singledispatch
def translate(shape: shapes.Shape) -> JsonSchema:
    """A shape without a translation is an error, or its schema would silently take anything."""
    raise NotImplementedError(f"{type(shape).__name__} has no JSON Schema")


def tagged(member: str, *choices: shapes.Object) -> JsonSchema:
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


def _matching(pattern: str) -> JsonSchema:
    return {"type": "string", "pattern": f"^(?:{pattern})$"}


def _string(longest: int) -> JsonSchema:
    return {"type": "string", "minLength": 1, "maxLength": longest}


@translate.register
def _(shape: shapes.Object) -> JsonSchema:
    known = {**shape.members, **shape.optional}
    return {
        "type": "object",
        **({"required": list(shape.members)} if shape.members else {}),
        "additionalProperties": False,
        "properties": {name: translate(member) for name, member in known.items()},
    }


@translate.register
def _(shape: shapes.Array) -> JsonSchema:
    return {
        "type": "array",
        "minItems": shape.least,
        "maxItems": shape.most,
        **({"uniqueItems": True} if shape.distinct else {}),
        "items": translate(shape.item),
    }


@translate.register
def _(shape: shapes.Nullable) -> JsonSchema:
    return {"anyOf": [{"type": "null"}, translate(shape.shape)]}


@translate.register
def _(shape: shapes.OneOf) -> JsonSchema:
    return {"enum": list(shape.choices)} if shape.choices[1:] else {"const": shape.choices[0]}


@translate.register
def _(shape: shapes.Integer | shapes.Number) -> JsonSchema:
    kind = "integer" if isinstance(shape, shapes.Integer) else "number"
    return {"type": kind, "minimum": shape.least, "maximum": shape.most}


@translate.register
def _(shape: shapes.Pattern) -> JsonSchema:
    return _matching(shape.source)


@translate.register
def _(shape: shapes.Text) -> JsonSchema:
    return {**_string(shape.longest), **_matching(r"[^\x00-\x1f\x7f]*")}


@translate.register
def _(shape: responses.Prose) -> JsonSchema:
    return {**_string(shape.longest), **_matching(r"[^\x00-\x08\x0b\x0c\x0e-\x1f]*")}


_FIXED: dict[type, JsonSchema] = {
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
    values.KeyText: {"type": "string"},
    values.Age: {**_matching(values.DURATION.pattern), "examples": ["30d"]},
    values.HexDigest: _matching(values.DIGEST.pattern),
    values.ExactNumber: {**_matching(values.RATIO.pattern), "type": ["number", "string"]},
}


def _fixed(shape: shapes.Shape) -> JsonSchema:
    return dict(_FIXED[type(shape)])


for _kind in _FIXED:
    translate.register(_kind, _fixed)


@translate.register
def _(shape: suites.ContextShape) -> JsonSchema:
    return {"type": "object", "properties": {"vocabulary": translate(OWN_WORDS)}}


@translate.register
def _(shape: predicates.PredicateShape) -> JsonSchema:
    return tagged("op", *predicates.SHAPES_BY_OP.values())


@translate.register
def _(shape: layout.FileTable) -> JsonSchema:
    needed = [name for name, member in shape.members.items() if member.is_needed]
    return {
        "type": "object",
        **({"required": needed} if needed else {}),
        "additionalProperties": False,
        "properties": {
            name: {"description": member.purpose, **translate(member.shape)}
            for name, member in shape.members.items()
        },
    }


@translate.register
def _(shape: layout.RequireTable) -> JsonSchema:
    return {
        "if": {"type": "object", "required": ["profile"]},
        "then": translate(layout.PROFILE_TABLE),
        "else": translate(layout.TASK_TABLE),
    }


@translate.register
def _(shape: layout.RepeatedTable) -> JsonSchema:
    return translate(shapes.Array(shape.table, 0, shape.most))


@translate.register
def _(shape: layout.ListOf) -> JsonSchema:
    return translate(shapes.Array(shape.item, 0, shape.most))


@translate.register
def _(shape: values.Share) -> JsonSchema:
    return {
        **_FIXED[values.ExactNumber],
        "minimum" if shape.may_be_zero else "exclusiveMinimum": 0,
        "maximum" if shape.may_be_one else "exclusiveMaximum": 1,
    }
