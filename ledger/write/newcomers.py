"""A key in the ledger's own folder is granted in the commit of its first record.

So no head shows a colleague's bad news as a stranger's.
"""

from collections.abc import Callable, Iterator, Mapping

from ..format.canonical import Json
from ..format.errors import RefusedError
from ..log.authority import Authority
from ..proofs.streams import LEDGER_STREAM
from ..records.structure import GRANT, HANDOVER
from .intake import Checked


class Newcomers:
    """The keys that one commit has to grant. `own_keys` names the folder's keys by id."""

    def __init__(self, authority: Authority, own_keys: Callable[[], Mapping[str, str]]) -> None:
        self._authority = authority
        self._own_keys = own_keys
        self._authors: set[str] = set()

    def note(self, record: Checked) -> None:
        """Take a record that the commit adds."""
        if LEDGER_STREAM not in record.streams:
            self._authors.add(record.key_id)
        elif record.type == HANDOVER and self._due():  # nothing but a seal may follow it
            raise RefusedError(
                f"{record.where}: a handover cannot share a commit with the first record of a key "
                "in the ledger's folder; append the other records first"
            )

    def grants(self) -> Iterator[Json]:
        """Yield the payloads. Each is made for the keys as the one before it left them."""
        for key_id, name in self._due():
            yield self._authority.key_record(GRANT, key_id, name=name)

    def _due(self) -> list[tuple[str, str]]:
        known = self._authority.granted, self._authority.retired
        unknown = {key_id for key_id in self._authors if not any(key_id in each for each in known)}
        own = self._own_keys() if unknown else {}
        return [(key_id, own[key_id]) for key_id in sorted(unknown.intersection(own))]
