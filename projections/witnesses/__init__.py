"""Which head enough witnesses vouched for, and what the streams held at that head."""

from .cosigned import witness_needs

__all__ = ["witness_needs"]
