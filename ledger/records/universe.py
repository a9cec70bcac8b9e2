"""Frozen studies: a universe (a question put to one head), and a KYA campaign file kept whole."""

from ..canonical import Json, digest
from ..shapes import Object, OneOf, Text
from ..streams import campaign_stream, subject_stream
from .filing import RecordType
from .kya_campaign import FILE_SHAPE

STORED_CAMPAIGN = "kya-ledger.kya-campaign-file/v1"

PROSE = Text(2048)
MAX_INVALIDATED = 128

STORED_CAMPAIGN_SHAPE = Object({"schema": OneOf(STORED_CAMPAIGN), "file": FILE_SHAPE})


def _by_its_plan(payload: Json, _record: str) -> list[str]:
    plan = payload["file"]["plan"]
    return [campaign_stream(digest(plan)), *map(subject_stream, plan["payload"]["subjects"])]


TYPES = {STORED_CAMPAIGN: RecordType(STORED_CAMPAIGN_SHAPE, _by_its_plan)}
