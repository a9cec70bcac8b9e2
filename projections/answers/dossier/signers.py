"""The names of keys."""

from collections.abc import Iterable

from ....ledger.log.views import View
from ...evidence.policy import Policy


def signer_names(view: View, policies: Iterable[Policy]) -> dict[str, str]:
    """Return names by key id. The reader's own name for a key comes before the ledger's."""
    named = dict(view.authority.granted)
    for policy in policies:
        keys = policy.document.get("trustedKeys", ())
        named |= {key["id"]: key["name"] for key in keys if key.get("name")}
    return {key_id: name for key_id, name in sorted(named.items()) if name}
