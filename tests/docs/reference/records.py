from kya.ledger.format.shapes import Object
from kya.ledger.records import RECORD_TYPES
from kya.projections.answers.credentials import claim_shapes

from .markdown import document
from .shapes import member_lines

_OPENING = """\
These are the members of each record type's payload, beside `schema`, which is the type's name.
[Format](../format.md) has the notation, each type's streams, and what the members mean. An
**id** is a letter or digit and then up to 127 of `A-Za-z0-9:._/-`."""
_CLAIMS = {
    "Every [credential and attestation](../credentials.md) has these.": "_OF_EVERY_VERDICT",
    "From rules 2 on, it also has these.": "_OF_A_BUILD",
    "If the policy requires a KYA profile, it also has these of the assessment.": "FROM_REPORT",
}


def page():
    parts = [_OPENING]
    for name, kind in RECORD_TYPES.items():
        parts += [f"## `{name}`", "\n".join(member_lines(kind.shape))]
    parts.append("## Claims")
    for when, members in _CLAIMS.items():
        parts += [when, "\n".join(member_lines(Object(getattr(claim_shapes, members))))]
    return document("Records", "the shapes that check each record", *parts)
