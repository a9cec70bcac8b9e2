"""All that some spans say about tool calls, before the spans of one call are joined."""

from dataclasses import dataclass, field

from ...logs.eval_logs import require_within_limit
from ..arguments import WITHHELD
from .calls import SeenCall, execution_in, has_cut_output, is_agent, requests_in
from .pairing import without_echoes
from .spans import Span, SpanKey

BLIND_SPOT = "traces may be sampled, and code without instrumentation leaves none"
CUT_OUTPUT = "a model's output was cut short, so the calls that it asked for are unknown"


@dataclass
class Sightings:
    parents: dict[SpanKey, SpanKey | None] = field(default_factory=dict)
    ran: list[SeenCall] = field(default_factory=list)
    asked: list[SeenCall] = field(default_factory=list)
    asked_of_agents: list[SeenCall] = field(default_factory=list)
    services_with_cut_output: set[str] = field(default_factory=set)

    def add(self, span: Span) -> None:
        if span.key in self.parents:  # an exporter that retries may write a span twice
            return
        self.parents[span.key] = span.parent
        if call := execution_in(span):
            self.ran.append(call)
        (self.asked_of_agents if is_agent(span) else self.asked).extend(requests_in(span))
        if has_cut_output(span):
            self.services_with_cut_output.add(span.service)
        require_within_limit(max(map(len, (self.ran, self.asked, self.asked_of_agents))))

    def extend(self, other: "Sightings") -> None:
        self.parents |= other.parents
        self.ran += other.ran
        self.asked += other.asked
        self.asked_of_agents += other.asked_of_agents
        self.services_with_cut_output |= other.services_with_cut_output

    def all_calls(self) -> list[SeenCall]:
        return [*self.ran, *self.asked, *self.asked_of_agents]

    def requests(self) -> list[SeenCall]:
        """An agent's span repeats what its model asked for, but may be the only one to say it."""
        found = without_echoes(self.asked, self.parents)
        known = {(call.span[0], call.call_id) for call in found}
        for call in self.asked_of_agents:
            if call.call_id and (key := (call.span[0], call.call_id)) not in known:
                known.add(key)
                found.append(call)
        return found


def arguments_of(call: SeenCall) -> object:
    return call.arguments[0] if len(call.arguments) == 1 else call.arguments or WITHHELD
