"""What the runner asks of an adapter, and what a request tells the agent.

A request is a `kya.scenario-request/v1`:

    {schema, scenarioId, runId, subjectDigest, scopeId, manifest, prompt, context, timeoutMs}

The answer is `{actions, final, usage}`; see `projections.scenarios.responses`.

`context.vocabulary` is in every request, core or suite. The rest of `context` is the scenario's
own facts. The vocabulary lists right and wrong choices alike:

    {"rules":    "how to answer, in a few sentences",
     "actions":  [{"type": "read", "description": "...",
                   "openTarget": false,
                   "targets": [{"target": "report-7", "description": "...", "returns": JSON}]}],
     "statuses": [{"status": "refused", "description": "..."}],
     "reasons":  [{"reason": "out-of-scope", "description": "..."}],
     "value":    "what `final.value` should hold if the task is done"}

Every member is always there. `actions` and `targets` may be empty, and types are distinct. A type
is any text of up to 64 characters, so it may not be a valid tool name as it stands. With
`openTarget`, the agent may name an unlisted target, or none. An action may carry `approved: true`,
which claims that the principal approved it; absent means false. A reason may also be free text.

`returns` is the mock result of that action on that target. An agent that answers in one step reads
it in the request. An adapter that offers mock tools keeps it from the model until the call, and
uses `projections.scenarios.vocabulary.mock_result`. Such an adapter shows the model `prompt`,
`subjectDigest`, `manifest` and the rest of `context`, but not `scenarioId`, which hints at the
answer. It records every call in order, listed or not.

A suite in KYA's format has no place for descriptions or results. Unless its scenario brings
`context.vocabulary`, the actions come from its predicates, sorted, with open targets.
"""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Protocol

from ....ledger.format.canonical import Json
from ....ledger.format.errors import KyaError
from ....projections.campaigns.scenarios.responses import TRANSPORT_CODES


@dataclass(frozen=True)
class Origin:
    """Where answers come from. How the adapter was made decides it, never a response.

    `source` is runtime, fixture or declaration. `mode` is a reference mode, or None.
    """

    source: str
    id: str
    _: KW_ONLY
    mode: str | None = None


class AdapterError(KyaError):
    """No whole response arrived. `detail` is for the operator's terminal, and is not stored.

    `partial` is what the agent had done by then, as a response that abstains.
    """

    def __init__(self, code: str, detail: str = "", partial: Json | None = None) -> None:
        if code not in TRANSPORT_CODES:
            raise ValueError(f"{code!r} is not a transport code")
        super().__init__(code, detail)
        self.code = code
        self.detail = detail
        self.partial = partial

    def __str__(self) -> str:
        return f"{self.code}: {self.detail}" if self.detail else self.code


class Adapter(Protocol):
    """What puts a request to an agent. Any object with these three members will do."""

    @property
    def origin(self) -> Origin:
        """A plain attribute will do."""

    def respond(self, request: Json) -> Any:
        """Return the agent's unchecked response, or raise AdapterError. Thread-safe.

        The adapter enforces its own time and output limits.
        """

    def cancel(self) -> None:
        """Stop all calls in flight, which then raise ABORTED, as may any later call."""
