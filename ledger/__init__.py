"""The signed, append-only store. It knows each record's shape and streams, never its meaning."""

from .machine.public_names import PublicNames

_names = PublicNames(__name__, __file__)
__getattr__, __dir__ = _names.find, _names.listed
