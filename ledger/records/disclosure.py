from .filing import RecordType

TYPES: dict[str, RecordType] = {}
