"""Every record type: its shape, its streams and the time that it claims. Never its meaning."""

from typing import Any

from ..format import kya_strings
from ..format.canonical import Json
from ..format.shapes import Pattern, ShapeError
from . import (
    amendments,
    campaign,
    catalog,
    disclosure,
    kya,
    policy,
    result_tables,
    runtime,
    scenarios,
    structure,
    timestamps,
    universe,
    witnessing,
    writeback,
)

RECORD_TYPES = {
    **structure.TYPES,
    **kya.TYPES,
    **policy.TYPES,
    **campaign.TYPES,
    **result_tables.TYPES,
    **amendments.TYPES,
    **scenarios.TYPES,
    **universe.TYPES,
    **runtime.TYPES,
    **catalog.TYPES,
    **writeback.TYPES,
    **disclosure.TYPES,
    **witnessing.TYPES,
    **timestamps.TYPES,
}

_TYPE_NAME = Pattern("[!-~]{1,128}", "missing or invalid", "a record type such as kya.evidence/v1")


class _AnyPayload:
    """The shape of the type that a payload names. Of an unknown type, only the name is checked."""

    def check(self, value: Any) -> None:
        if not isinstance(value, dict):
            raise ShapeError(kya_strings.EXPECTED_OBJECT)
        try:
            _TYPE_NAME.check(value.get("schema"))
        except ShapeError as error:
            raise error.within("schema") from None
        if record_type := RECORD_TYPES.get(value["schema"]):
            record_type.shape.check(value)


ANY_PAYLOAD = _AnyPayload()


def originals_named_by(payload: Json) -> list[str]:
    """Return the digests that a record of a known type may have an original for."""
    named = [payload.get("artifactDigest"), payload.get("detailsDigest")]
    return [*filter(None, named), *payload.get("originals", ())]
