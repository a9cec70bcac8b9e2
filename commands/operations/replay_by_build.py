"""Replay a whole ledger's campaigns a few at a time, in time that is linear in its builds."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from ...ledger.ledger import Ledger
from ...ledger.log.events import Event, Header, open_event
from ...ledger.log.views import Needs, Stream, View
from ...ledger.proofs.streams import agent_stream, campaign_stream, subject_stream
from ...ledger.records.campaign import ENDING_V2, PLAN, subjects_of
from ...projections.answers.replayed_verdicts import (
    AgentBuilds,
    JudgedEndings,
    extended,
)
from ...projections.campaigns.accounts import Account, campaign_needs
from ...projections.evidence.documents import documents_named_by
from ...projections.evidence.outline import concerns_other_builds

# Item results are what fills memory, so a campaign with many shares a batch with few.
_BYTES_AT_ONCE = 2 << 20
_SUBJECTS = subject_stream("")


class AuditedLedger:
    """A whole ledger whose every signature up to `at_head` has just been checked."""

    def __init__(self, ledger: Ledger, at_head: View) -> None:
        self._ledger, self._at_head = ledger, at_head
        self._streams: dict[str, Stream] = {}
        self._sizes: dict[str, int] = {}
        self._troubled: dict[str, None] = {}
        self.plans: list[Event] = []
        self.has_announcements = False
        for stored in ledger.stored_events(at_head):
            header = Header.decode(stored.header)
            for name in header.streams:
                self._sizes[name] = self._sizes.get(name, 0) + len(stored.record)
                if name.startswith(_SUBJECTS) and concerns_other_builds(header.type):
                    self._troubled[name.removeprefix(_SUBJECTS)] = None
            self.has_announcements |= header.type == ENDING_V2
            if header.type == PLAN:
                self.plans.append(open_event(stored))

    def accounts(self) -> Iterator[Account]:
        """Yield every campaign, with those of one subject together."""
        first: dict[str, int] = {}
        for plan in self.plans:
            first.setdefault(subjects_of(plan.claimed)[0], plan.seq)
        in_order = sorted(self.plans, key=lambda plan: first[subjects_of(plan.claimed)[0]])
        for batch in self._batches(in_order):
            wanted = {name for plan in batch for name in plan.header.streams}
            wanted |= documents_named_by(batch)
            self._streams = {}
            self._read(wanted)
            judged: JudgedEndings = {}
            for plan in batch:
                own = self.extend(self._at_head, campaign_needs(plan.record_digest))
                yield replace(Account.of(own, plan.record_digest), judged=judged)

    def builds_of(self, agent: str, now: str) -> AgentBuilds:
        view = self.extend(self._at_head, lambda _view: [agent_stream(agent)])
        known = {name for each in view.events(agent_stream(agent)) for name in each.header.streams}
        troubled = [each for each in self._troubled if subject_stream(each) in known]
        view = self.extend(view, lambda _view: map(subject_stream, troubled))
        return AgentBuilds(view, agent, troubled, now)

    def extend(self, view: View, needs: Needs) -> View:
        return extended(view, needs, self._read)

    def _read(self, names: Iterable[str]) -> Mapping[str, Stream]:
        if not (missing := set(names) - self._streams.keys()):
            return self._streams
        read = self._ledger.view(lambda _view: missing, head=self._at_head.head)
        # An event is in several streams, and must be one object in all of them.
        known = {
            event.seq: event
            for name in {n for e in read.all_events() for n in e.header.streams} - missing
            if name in self._streams
            for event in self._streams[name].events
        }
        for name in missing:
            stream = read.streams[name]
            events = [known.get(event.seq) or event.as_audited() for event in stream.events]
            self._streams[name] = replace(stream, events=events)
        return self._streams

    def _batches(self, plans: Sequence[Event]) -> Iterator[list[Event]]:
        batch, size = list[Event](), 0
        for plan in plans:
            if batch and size >= _BYTES_AT_ONCE:
                yield batch
                batch, size = [], 0
            batch.append(plan)
            size += self._sizes[campaign_stream(plan.record_digest)]
        yield batch
