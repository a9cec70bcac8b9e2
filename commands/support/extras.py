"""Optional libraries, which are installed as extras."""

from importlib.util import find_spec

from ...ledger.format.errors import RefusedError


def require_extra(extra: str, *modules: str) -> None:
    # It stops at the first, since looking for a module in a missing package raises.
    if missing := next((name for name in modules if not find_spec(name)), None):
        raise RefusedError(
            f"this needs {missing}; install kya-ledger again with its extra, "
            f"as in `pip install '.[{extra}]'` in a clone"
        )
