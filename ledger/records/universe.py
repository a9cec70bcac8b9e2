"""A universe: a named question put to one head, or a fork of an earlier one."""

from .filing import RecordType

TYPES: dict[str, RecordType] = {}
