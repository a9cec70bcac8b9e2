"""Read an agent of many builds in part: only the subjects that can bear on a question."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ...ledger.ledger import Ledger
from ...ledger.log.views import Needs, Shortcut, Stream, StreamReader, View
from ...ledger.proofs.streams import agent_stream, subject_stream
from ...projections.evidence.documents import find_manifest
from ...projections.evidence.subjects import Subject
from .cache_files import CacheFile

if TYPE_CHECKING:
    from ...projections.evidence.outline import Outline

# Given the outline, the view so far and the agent, it names subjects until it has all it needs.
Choose = Callable[["Outline", View, str], Iterable[str]]

# An agent with fewer manifests is read whole, which takes no longer.
FEWEST_MANIFESTS = 50


@dataclass(frozen=True)
class Narrowed(Shortcut):
    """`needs`, as if the agent of `about` had only the subjects that `choose` names.

    The view serves to decide. It cannot be exported, since the agent's stream is not whole.
    """

    ledger: Ledger
    about: Subject
    needs: Needs
    choose: Choose

    def __call__(self, view: View) -> Iterable[str]:
        return self.needs(view)

    def read(self, reader: StreamReader) -> View:
        if not (self.ledger.is_whole and (agent := self._agent(reader))):
            return reader.complete(self.needs)
        name = agent_stream(agent)
        file = CacheFile("outlines", reader.view.authority.ledger_id, self.ledger.name, agent)
        if not (saved := file.read()):
            view = reader.complete(lambda _view: [name])
            if view.streams[name].tip.length < FEWEST_MANIFESTS:
                return reader.complete(self.needs)
        from .outlines import outline_at  # most agents need none, and start-up counts

        outline = outline_at(self.ledger, reader, name, file, saved)
        if outline.has_unknown_records or not outline.subjects:
            return reader.complete(self.needs)
        reader.forget(name)
        return self._in_part(reader, outline, agent)

    def _agent(self, reader: StreamReader) -> str | None:
        manifest, exact = self.about.manifest, self.about.digest
        if exact and not manifest:
            manifest = find_manifest(reader.complete(lambda _: [subject_stream(exact)]), exact)
        return manifest["agent"]["id"] if manifest else self.about.agent

    def _in_part(self, reader: StreamReader, outline: "Outline", agent: str) -> View:
        name, read, chosen = agent_stream(agent), reader.view, set[str]()
        exact = [self.about.digest] if self.about.digest else []
        while True:
            reader.read(sorted(set(map(subject_stream, [*exact, *chosen])) - read.streams.keys()))
            events = {
                event
                for subject in chosen
                for event in read.events(subject_stream(subject))
                if name in event.header.streams
            }
            in_order = sorted(events, key=lambda event: event.seq)
            part = Stream.unproven(in_order, outline.tip(len(outline.states)))
            view = replace(read, streams={**read.streams, name: part}, unread=outline.tips)
            if more := set(self.choose(outline, view, agent)) - chosen:
                chosen |= more
            elif missing := set(self.needs(view)) - view.streams.keys():
                reader.read(sorted(missing))
            else:
                return view


def needs_of_build(ledger: Ledger, about: Subject) -> Needs:
    """As `about.needs`, for a command that looks at the named build and at any incident."""

    def choose(outline: "Outline", _view: View, _agent: str) -> set[str]:
        # With the newest, an unknown version is not taken for an unknown agent.
        named = *outline.named_by(about), *outline.troubled(), outline.newest
        return outline.with_their_builds(named)

    is_exact = about.digest or about.version
    return Narrowed(ledger, about, about.needs, choose) if is_exact else about.needs
