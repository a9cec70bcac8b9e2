"""The records of scenario runs: the evaluator that judges them, and holdouts."""

from .filing import RecordType

TYPES: dict[str, RecordType] = {}
