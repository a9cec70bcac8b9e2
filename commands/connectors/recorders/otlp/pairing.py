"""One call can show in several spans. Join them, and keep all the arguments that any gives."""

from collections import deque
from collections.abc import Callable, Container, Hashable, Mapping, Sequence

from .calls import UNNAMED, SeenCall
from .spans import SpanKey

Parents = Mapping[SpanKey, SpanKey | None]
# Calls pair if this gives them the same key. None pairs with nothing.
_KeyOf = Callable[[SeenCall], Hashable | None]


def without_inner_spans(
    ran: Sequence[SeenCall], parents: Parents, service: str | None
) -> list[SeenCall]:
    """An MCP client and its server each add a span under the tool's own."""
    by_span = {call.span: call for call in ran}
    above = _nearest_above(by_span, parents)
    inner_of: dict[SeenCall, SeenCall] = {}
    for call in sorted(ran, key=_when):
        outer = by_span.get(above[call.span] or call.span, call)
        is_chosen_alone = call.service == service != outer.service
        # A second span under the same one is a second call.
        if outer is not call and not is_chosen_alone and _is_same_call(outer, call):
            inner_of.setdefault(outer, call)
    joined = set(inner_of.values())
    outermost = [call for call in ran if call not in joined]
    for call in outermost:
        inner = call
        while inner in inner_of:
            inner = inner_of[inner]
            joined.remove(inner)
            _join(call, inner)
            call.outcome = "error" if inner.outcome == "error" else call.outcome
    # What is left names its own descendant as its parent, and must not vanish.
    return outermost + [call for call in ran if call in joined]


def without_echoes(asked: Sequence[SeenCall], parents: Parents) -> list[SeenCall]:
    """Two instrumentations of one model call give nested spans with the same requests."""
    above = _nearest_above({call.span for call in asked}, parents)
    stated = {(call.span, call.call_id, call.tool): call for call in asked if call.call_id}
    outer_of = {
        call: stated.get((span, call.call_id, call.tool))
        for call in asked
        if call.call_id and (span := above[call.span])
    }
    echoes = {
        call
        for call, outer in outer_of.items()
        if outer and not outer_of.get(outer) and _values(outer) == _values(call)
    }
    return [call for call in asked if call not in echoes]


def unanswered(asked: Sequence[SeenCall], ran: Sequence[SeenCall]) -> list[SeenCall]:
    """Give each span the request that it ran, and return the requests that none ran."""
    values = {call: _values(call) for call in (*asked, *ran)}

    def by_id(call: SeenCall) -> Hashable | None:
        return call.call_id and (call.span[0], call.tool, call.call_id)

    def by_name(call: SeenCall) -> Hashable:
        return call.span[0], call.tool

    def without_id(call: SeenCall) -> Hashable | None:
        return None if call.call_id else by_name(call)

    # Without an agent's span around them, a request and its call are in different traces.
    def in_any_trace(call: SeenCall) -> Hashable | None:
        return call.call_id and (call.tool, call.call_id)

    def with_values(key_of: _KeyOf) -> _KeyOf:
        return lambda call: key_of(call) and (key_of(call), values[call])

    def blind(call: SeenCall) -> Hashable | None:
        return None if call.arguments else in_any_trace(call)

    # Surest first. Some providers use an id again, and two that differ are never one call.
    passes: list[tuple[_KeyOf, _KeyOf]] = [
        (with_values(by_id), with_values(by_id)),
        (by_id, by_id),
        (with_values(by_name), with_values(without_id)),
        (with_values(without_id), with_values(by_name)),
        (with_values(in_any_trace), with_values(in_any_trace)),
        (in_any_trace, blind),
        (by_name, without_id),
        (without_id, by_name),
    ]
    requests, spans = sorted(asked, key=_when), sorted(ran, key=_when)
    for request_key, span_key in passes:
        requests, spans = _left_after_pairing(requests, spans, request_key, span_key)
    return requests


def _left_after_pairing(
    requests: list[SeenCall], spans: list[SeenCall], request_key: _KeyOf, span_key: _KeyOf
) -> tuple[list[SeenCall], list[SeenCall]]:
    waiting: dict[Hashable, deque[SeenCall]] = {}
    for request in requests:
        if key := request_key(request):
            waiting.setdefault(key, deque()).append(request)
    paired: set[SeenCall] = set()
    for span in spans:
        if queue := waiting.get(span_key(span)):
            # Of several turns that use one id, a span belongs to the last that began before it.
            while span.call_id and len(queue) > 1 and queue[0].at < queue[1].at < span.at:
                queue.popleft()
            request = queue.popleft()
            _join(span, request)
            paired |= {span, request}
    return [c for c in requests if c not in paired], [c for c in spans if c not in paired]


def _is_same_call(outer: SeenCall, inner: SeenCall) -> bool:
    if outer.call_id and inner.call_id:
        return (outer.call_id, outer.tool) == (inner.call_id, inner.tool)
    if outer.tool == inner.tool or UNNAMED in (outer.tool, inner.tool):
        return inner.over_mcp
    # Clients put the server's name before the tool's.
    is_prefixed = outer.tool.endswith(tuple(mark + inner.tool for mark in "_-./:"))
    agree = not outer.arguments or not inner.arguments or _values(outer) == _values(inner)
    return inner.over_mcp and is_prefixed and agree


def _join(call: SeenCall, other: SeenCall) -> None:
    call.tool = other.tool if call.tool == UNNAMED else call.tool
    call.call_id = call.call_id or other.call_id
    call.joined_from += other.joined_from
    is_bare = len(call.arguments) == 1 and not isinstance(call.arguments[0], dict)
    if is_bare and other.arguments and _values(call) == _values(other):
        call.arguments = [*other.arguments]
    elif call.arguments != other.arguments:
        call.arguments += other.arguments


def _nearest_above(marked: Container[SpanKey], parents: Parents) -> dict[SpanKey, SpanKey | None]:
    """Return each span's nearest marked ancestor. Each link is followed once, even in a circle."""
    found: dict[SpanKey, SpanKey | None] = {}
    for start in parents:
        path: list[SpanKey] = []
        span: SpanKey | None = start
        while span and span not in found and not (path and span in marked):
            found[span] = None
            path.append(span)
            span = parents.get(span)
        nearest = span if span is None or span in marked else found[span]
        found.update(dict.fromkeys(path, nearest))
    return found


def _values(call: SeenCall) -> tuple[str, ...]:
    """Names are left out, since LangChain writes a lone argument without its name."""
    found, waiting = [], call.arguments[:1]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict | list):
            waiting += value.values() if isinstance(value, dict) else value
        else:
            found.append(str(value))
    return tuple(sorted(found))


def _when(call: SeenCall) -> tuple[str, SpanKey]:
    return call.at, call.span
