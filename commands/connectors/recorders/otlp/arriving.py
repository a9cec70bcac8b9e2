"""Tool calls in spans that arrive batch by batch, in any order and perhaps twice.

The spans of recent traces are kept, and paired afresh as a file's would be. A call that is on
record keeps its number when a later span turns out to be part of it.
"""

from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from .....ledger.format.errors import RefusedError
from ..trace import Trace
from .calls import SeenCall, SpanOutcome
from .pairing import unanswered, without_inner_spans
from .sightings import CUT_OUTPUT, Sightings, arguments_of
from .spans import Span

# Exporters send every five seconds, so by then a call's other spans have mostly come.
WAIT_SECONDS = 10.0
_KEPT_SPANS, _KEPT_CHARACTERS = 20_000, 64 << 20
_REMEMBERED_SPANS = 200_000


@dataclass
class _OnRecord:
    number: int
    tool: str
    arguments: object
    outcome: SpanOutcome | None = None


@dataclass
class _ArrivingTrace:
    seen: Sightings = field(default_factory=Sightings)
    characters: int = 0
    # When its newest spans are to be recorded. It is None once they have been.
    due: float | None = None
    on_record: dict[SeenCall, _OnRecord] = field(default_factory=dict)
    accounted_for: set[SeenCall] = field(default_factory=set)


class ArrivingSpans:
    def __init__(self, trace: Trace, service: str | None) -> None:
        self._trace, self._service = trace, service
        self._traces: OrderedDict[str, _ArrivingTrace] = OrderedDict()
        self._known: OrderedDict[int, None] = OrderedDict()
        self._spans = self._characters = 0
        self.services: set[str] = set()

    def add(self, spans: Iterable[Span], now: float, latest_time: str) -> None:
        """Take a whole batch, or refuse it and take nothing."""
        batch: dict[str, Sightings] = {}
        for span in spans:
            if hash(span.key) not in self._known:
                batch.setdefault(span.key[0], Sightings()).add(span)
        for call in (call for seen in batch.values() for call in seen.all_calls()):
            if call.at > latest_time:
                raise RefusedError(f"a span is dated {call.at}, which is ahead of the clock")
        for trace_id, seen in batch.items():
            self._keep(trace_id, seen, now)
        while len(self._known) > _REMEMBERED_SPANS:
            self._known.popitem(last=False)
        if self._spans > _KEPT_SPANS or self._characters > _KEPT_CHARACTERS:
            self.record()
            while self._spans > _KEPT_SPANS // 2 or self._characters > _KEPT_CHARACTERS // 2:
                _, oldest = self._traces.popitem(last=False)
                self._spans -= len(oldest.seen.parents)
                self._characters -= oldest.characters

    def record(self, now: float = float("inf")) -> None:
        """Put in the trace the calls that are due by `now`."""
        due = [each for each in self._traces.values() if each.due is not None and each.due <= now]
        if not due:
            return
        for each in due:
            each.due = None
        seen = Sightings()
        for each in self._traces.values():
            if each.due is None:
                seen.extend(each.seen)
        # Pairing changes the calls that it joins, so it gets copies.
        ran = without_inner_spans(_copies(seen.ran), seen.parents, self._service)
        ran, asked = (
            [call for call in calls if self._service in (None, call.service)]
            for calls in (ran, _copies(seen.requests()))
        )
        for call in sorted([*ran, *unanswered(asked, ran)], key=lambda call: call.at):
            if any(each not in self._home(each).accounted_for for each in call.joined_from):
                self._record(call)
        if any(self._service in (None, name) for name in seen.services_with_cut_output):
            self._trace.fault(CUT_OUTPUT)

    def _keep(self, trace_id: str, seen: Sightings, now: float) -> None:
        kept = self._traces.setdefault(trace_id, _ArrivingTrace())
        self._traces.move_to_end(trace_id)
        kept.seen.extend(seen)
        characters = sum(len(str(call.arguments)) for call in seen.all_calls())
        kept.characters += characters
        self._characters += characters
        self._spans += len(seen.parents)
        self._known.update(dict.fromkeys(map(hash, seen.parents)))
        self.services.update(call.service for call in seen.all_calls())
        if None in seen.parents.values():  # the root ends last
            kept.due = now
        elif kept.due is None:
            kept.due = now + WAIT_SECONDS

    def _record(self, call: SeenCall) -> None:
        first, arguments = call.joined_from[0], arguments_of(call)
        earlier = [
            found
            for each in call.joined_from
            if (found := self._home(each).on_record.pop(each, None))
        ]
        kept = next((each for each in earlier if each.tool == call.tool), None)
        if not kept or self._shows_more(call.tool, arguments, kept.arguments):
            kept = _OnRecord(self._trace.call(call.tool, arguments, call.at), call.tool, arguments)
        # A record cannot be taken back. One that is replaced stays as a request, and is no call.
        for each in earlier:
            if each is not kept:
                self._end(each, "not-run")
        self._end(kept, call.outcome)
        self._home(first).on_record[first] = kept
        for sighting in call.joined_from:
            self._home(sighting).accounted_for.add(sighting)

    def _shows_more(self, tool: str, arguments: object, recorded: object) -> bool:
        read = self._trace.reading.members
        return arguments != recorded and read(tool, arguments) != read(tool, recorded)

    def _end(self, call: _OnRecord, outcome: SpanOutcome | None) -> None:
        if outcome and outcome != call.outcome:
            call.outcome = outcome
            self._trace.end(call.number, outcome)

    def _home(self, call: SeenCall) -> _ArrivingTrace:
        return self._traces[call.span[0]]


def _copies(calls: Iterable[SeenCall]) -> list[SeenCall]:
    return [replace(call, arguments=[*call.arguments], joined_from=(call,)) for call in calls]
