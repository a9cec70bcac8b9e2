"""`kya-ledger.policy/v1`: a KYA policy, and what a relying party also demands of the ledger."""

from ..shapes import BOOLEAN, HASH, Array, Integer, Object, OneOf, Text
from .filing import RecordType, as_document
from .kya import AGE_IN_SECONDS, KYA_POLICY_SHAPE
from .runtime import RUNGS, SOURCE_CLASS
from .witnessing import WITNESS_DEMAND
from .writeback import URN

LEDGER_POLICY = "kya-ledger.policy/v1"

_WAIVER = Object({"record": HASH, "reason": Text(512)})
_OBSERVER = Object({"keyId": HASH, "class": SOURCE_CLASS}, {"routingEnforcedBy": Text(256)})

LEDGER_POLICY_SHAPE = Object(
    {"schema": OneOf(LEDGER_POLICY), "policy": KYA_POLICY_SHAPE},
    optional={
        "ledger": HASH,
        "evaluatorDigest": HASH,
        "maxHeadAgeSeconds": AGE_IN_SECONDS,
        "maxAdverseRuns": Integer(),
        "requirePlannedRuns": BOOLEAN,
        "observers": Array(_OBSERVER, 0, 256, distinct="keyId"),
        "minRung": OneOf(*RUNGS),
        "requireVerifiedRuntime": BOOLEAN,
        "approvers": Array(HASH, 0, 256, distinct=True),
        "writebackTargets": Array(URN, 0, 1024, distinct=True),
        "witnesses": WITNESS_DEMAND,
        "waivers": Array(_WAIVER, 0, 4096, distinct="record"),
    },
)

TYPES = {LEDGER_POLICY: RecordType(LEDGER_POLICY_SHAPE, as_document)}
