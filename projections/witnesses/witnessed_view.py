"""The view at a witnessed head, cut from a later view and proven under the witnessed seal.

Recording cosignatures moves the head on, so the newest seal is always the operator's word alone.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from ...ledger.format.errors import ForkError
from ...ledger.log.views import Needs, Stream, View, tip_of
from ...ledger.proofs.index import leaf_node
from ...ledger.proofs.index_nodes import IndexNodes
from ...ledger.proofs.streams import LEDGER_STREAM, stream_key
from ...ledger.records.witnessing import WITNESSED_PREFIX
from .cosigned import Witnessed


@dataclass(frozen=True, kw_only=True)
class _ViewWithNodes(View):
    nodes: frozenset[bytes]


def with_nodes_of(view: View, earlier: View) -> View:
    """Return the view with an earlier one's index nodes, which commits since have replaced."""
    nodes = frozenset(chain(index_nodes_of(view), index_nodes_of(earlier)))
    return _ViewWithNodes(view.seal, view.authority, view.streams, view.pinned, nodes=nodes)


def streams_at_stake(view: View, needs: Needs) -> list[str]:
    """Return the streams that an answer rests on, apart from the cosignatures themselves."""
    names = {LEDGER_STREAM, *needs(view)}
    return sorted(name for name in names if not name.startswith(WITNESSED_PREFIX))


def view_at(view: View, witnessed: Witnessed, names: Iterable[str]) -> View | None:
    """Return None if the nodes at hand do not reach a stream, and raise if they contradict it."""
    seal = witnessed.seal
    if seal.seq >= view.seal.seq:
        raise ForkError(
            f"witnesses cosigned event {seal.seq} of this ledger, which this history does not hold"
        )
    before = {name: view.streams[name].before(seal) for name in names}
    tips = {name: tip_of(events) for name, events in before.items()}
    leaves = (leaf_node(stream_key(name), tip.state) for name, tip in tips.items())
    nodes = IndexNodes(chain(index_nodes_of(view), witnessed.index_nodes(), leaves))
    root = bytes.fromhex(seal.payload["index"])
    streams = {}
    for name, tip in tips.items():
        if proof := nodes.prove(root, stream_key(name)):
            if proof.state_under(root, stream_key(name)) != tip.state:
                raise ForkError(
                    f"the stream {name} is not as witnesses saw it at event {seal.seq}: "
                    "an event of it was dropped, added or changed"
                )
            streams[name] = Stream(before[name], tip, proof)
    if len(streams) < len(tips):
        return None
    return View.under(seal, streams, pinned=view.pinned)


def index_nodes_of(view: View) -> Iterator[bytes]:
    if isinstance(view, _ViewWithNodes):
        yield from view.nodes
    for name, stream in view.streams.items():
        yield from filter(None, stream.proof.nodes(stream_key(name)))
