"""Before looking up a handed-over result's head, rule out the slips that look like tampering."""

from ...ledger.format.canonical import Json
from ...ledger.format.errors import NotInSliceError, RefusedError
from ...ledger.ledger import Ledger
from ...ledger.log.views import View


def require_checkable(ledger: Ledger, newest: View, claimed: Json, label: str) -> None:
    """Refuse another ledger, and a slice that is too new to show the claimed head."""
    if (ours := newest.authority.ledger_id) != claimed["ledger"]:
        raise RefusedError(
            f"{label} is from the ledger {claimed['ledger']}, but {ledger.name} is {ours}"
        )
    seq = claimed.get("headSeq")
    is_later = isinstance(seq, int) and seq < newest.seal.seq and newest.head != claimed["head"]
    if is_later and not ledger.is_whole:
        raise NotInSliceError(
            f"this slice is at a later head than {label}, and holds no other. Ask for one made "
            f"with `kya export --head {claimed['head']}`, or for the whole ledger"
        )
