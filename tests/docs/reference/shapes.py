"""A shape in words. One that is not known here is an error, so that no page can leave it out."""

from kya.ledger.format import shapes
from kya.ledger.format.canonical import MAX_INTEGER
from kya.projections.evidence.policy_file import layout, values

from .markdown import code

_BY_NAME = {
    "Anything": "a value that a rule of its own checks",
    "Boolean": "true or false",
    "Time": "time",
    "_UtcTime": "time, with any fraction of a second or none",
    "PublicKeyPem": "public key in PEM",
    "Parsed": "a signed note or its verifier key, as C2SP writes them",
    "_EitherPolicy": "a `kya.policy/v1` or a `kya-ledger.policy/v1`",
    "Age": "duration",
    "HexDigest": "digest",
    "KeyText": "key",
    "ExactNumber": "number",
}


def in_words(shape):
    match shape:
        case shapes.Object():
            return "object"
        case shapes.Nullable(inner):
            return f"null, or {in_words(inner)}"
        case shapes.Array(item, least, most, distinct):
            kind = "distinct entries" if distinct else "entries"
            return f"{least:,} to {most:,} {kind}, each {in_words(item)}"
        case layout.ListOf(item, most):
            return f"list of up to {most:,}, each {in_words(item)}"
        case shapes.OneOf():
            return "one of " * (len(shape.choices) > 1) + code(shape.choices)
        case shapes.Text(longest):
            return f"text({longest})"
        case shapes.Integer(least, most) | shapes.Number(least, most):
            kind = "integer" if isinstance(shape, shapes.Integer) else "number"
            return f"{kind} from {least:,}" + f" to {most:,}" * (most != MAX_INTEGER)
        case shapes.Pattern():
            named = {shapes.HASH: "digest", shapes.ID: "id"}
            hint = f" ({shape._failure[1]})" * (len(shape.source) > 90)
            return named.get(shape, f"text{hint} that matches `{shape.source}`")
        case values.Share():
            low = "from 0" if shape.may_be_zero else "above 0"
            return f"number {low}, {'up to' if shape.may_be_one else 'below'} 1"
    return _BY_NAME[type(shape).__name__]


def member_lines(shape, depth=0):
    """List the members of the object that a shape holds, if it holds one, at any depth."""
    while isinstance(shape, shapes.Nullable | shapes.Array):
        shape = shape[0]
    if isinstance(shape, shapes.Object):
        for name, member in {**shape.members, **shape.optional}.items():
            if depth or name != "schema":
                optional = " (optional)" * (name in shape.optional)
                yield f"{'  ' * depth}- `{name}`{optional}: {in_words(member)}"
                yield from member_lines(member, depth + 1)
