"""Optional libraries, which are installed as extras."""

from importlib.util import find_spec

from ..ledger.errors import RefusedError


def require_extra(extra: str, *modules: str) -> None:
    if missing := [name for name in modules if not find_spec(name)]:
        raise RefusedError(
            f"this needs {missing[0]}; install kya-ledger again with its extra, "
            f"as in `pip install '.[{extra}]'` in a clone"
        )
