"""What touches the world. `__init__.pyi` lists the Python API; the rest is private."""

from ..ledger.machine.public_names import PublicNames

_names = PublicNames(__name__, __file__)
__getattr__, __dir__ = _names.find, _names.listed
