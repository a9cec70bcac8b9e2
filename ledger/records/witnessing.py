from ..shapes import ANYTHING
from .filing import RecordType

WITNESS_DEMAND = ANYTHING
TYPES: dict[str, RecordType] = {}
