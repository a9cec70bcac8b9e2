"""`kya-ledger.policy/v1`: a KYA policy, and what a relying party also demands of the ledger."""

from ..shapes import BOOLEAN, HASH, Array, Integer, Object, OneOf, Text
from .filing import RecordType, as_document
from .kya import AGE_IN_SECONDS, KYA_POLICY_SHAPE

LEDGER_POLICY = "kya-ledger.policy/v1"

_WAIVER = Object({"record": HASH, "reason": Text(512)})

LEDGER_POLICY_SHAPE = Object(
    {"schema": OneOf(LEDGER_POLICY), "policy": KYA_POLICY_SHAPE},
    optional={
        "ledger": HASH,
        "evaluatorDigest": HASH,
        "maxHeadAgeSeconds": AGE_IN_SECONDS,
        "maxAdverseRuns": Integer(),
        "requirePlannedRuns": BOOLEAN,
        "waivers": Array(_WAIVER, 0, 4096, distinct="record"),
    },
)

TYPES = {LEDGER_POLICY: RecordType(LEDGER_POLICY_SHAPE, as_document)}
