"""Plugins that run inside pytest and Inspect. They only report: a `kya` process signs and commits.

Every start of a host imports this file and its plugin, so neither may import anything costly.
"""

import os

# Where `kya run` listens.
SOCKET_VARIABLE = "KYA_RUN_SOCKET"
# Set within a recorded run: a worker, or a harness that a test starts, is no run of its own.
NESTED_VARIABLE = "KYA_RUN_NESTED"


def is_asked() -> bool:
    asked = os.environ.get(SOCKET_VARIABLE) or os.environ.get("KYA_AGENT")
    return bool(asked) and not os.environ.get(NESTED_VARIABLE)
