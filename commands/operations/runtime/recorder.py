"""Keep a live run in the ledger, without holding the agent up."""

import functools
import inspect
import secrets
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Self, TypeVar, cast, overload

from ....ledger.format.canonical import Json, digest
from ....ledger.format.envelopes import sign
from ....ledger.format.errors import KyaError
from ....ledger.format.keys import SigningKey
from ....ledger.format.shapes import checked
from ....ledger.ledger import Ledger
from ....ledger.records.runtime import SOURCE_CLASS, TRACE_SHAPE
from ...connectors.recorders.arguments import SqlReading
from ...connectors.recorders.trace import Trace, observer_of, part
from ...support.arguments import Document
from .claims import find_subject
from .courier import Courier
from .outbox import deliver_waiting

Tool = TypeVar("Tool", bound=Callable[..., Any])

_FLUSH_SECONDS = 1.0


class Recorder:
    """One run of a subject's tools. Use it in a `with` block, which opens and closes the run.

    Calls are committed in the background, and those that cannot be wait on disk. With
    `fail_closed`, each is in the ledger before its tool runs, or else the call raises.
    """

    _blind_spots: tuple[str, ...] = ()

    def __init__(
        self,
        ledger: Ledger,
        subject: Document,
        *,
        source_class: str = "producer_reported",
        source: str = "runtime",
        surface: str = "python",
        sql_dialect: str | None = None,
        sql_arguments: Sequence[str] = (),
        dataset_arguments: Sequence[str] = (),
        text_arguments: Sequence[str] = (),
        sql_functions: Sequence[str] = (),
        plain_resources: Sequence[str] = (),
        fail_closed: bool = False,
        key: SigningKey | None = None,
    ) -> None:
        ledger.require_writable()
        self._ledger, self._key = ledger, key or ledger.keys.load()
        arguments = sql_arguments, dataset_arguments, text_arguments
        reading = SqlReading(sql_dialect, *arguments, sql_functions, plain_resources)
        self._trace = Trace(reading)
        self.fails_closed = fail_closed
        checked(SOURCE_CLASS, source_class, "the source class")
        self._observer = observer_of(
            surface, source_class, *self._blind_spots, source=source, reading=reading
        )
        found = find_subject(ledger, subject, self._key)
        self.subject, self.run = digest(found.manifest), f"run-{secrets.token_hex(8)}"
        opening = part(self.subject, self.run, self._observer, ledger.clock(), {})
        checked(TRACE_SHAPE, opening, "run")
        self._courier = Courier(ledger, found, self.run)
        self._signing, self._stop = threading.Lock(), threading.Event()
        # Apart, so that a ledger that hangs keeps no call from reaching the disk.
        self._keeper = threading.Thread(target=self._keep_calls, daemon=True)
        self._sender = threading.Thread(target=self._send_calls, daemon=True)
        self._kept = threading.Event()

    @property
    def head(self) -> str | None:
        """A head that holds all that this recorder has sent."""
        return self._courier.head

    def __enter__(self) -> Self:
        self._courier.add([self._signed({})])
        if self.fails_closed:
            self._courier.send()
        self._courier.keep()
        self._keeper.start()
        self._sender.start()
        return self

    def __exit__(self, *_exception: object) -> None:
        self._stop.set()
        self._keeper.join()
        self._sign_calls()
        self._courier.add([self._signed(self._trace.closing())])
        self._courier.keep()
        self._kept.set()
        self._sender.join()
        if self.fails_closed:
            self._courier.send()
        else:
            self._courier.try_to_send(is_last=True)

    @overload
    def tool(self, function: Tool, /) -> Tool: ...
    @overload
    def tool(
        self, /, *, name: str | None = None, read_only: bool | None = None
    ) -> Callable[[Tool], Tool]: ...
    def tool(
        self, function: Any = None, /, *, name: str | None = None, read_only: bool | None = None
    ) -> Any:
        """Decorate a function, plain or async, so that each call of it is recorded."""
        if function is None:
            return functools.partial(self.tool, name=name, read_only=read_only)
        tool, signature = name or function.__name__, inspect.signature(function)
        self._trace.offer([tool])

        def recorded(*args: Any, **kwargs: Any) -> Any:
            bound = signature.bind(*args, **kwargs)
            bound.apply_defaults()
            return self.call(tool, bound.arguments, read_only=read_only)

        def plain(*args: Any, **kwargs: Any) -> Any:
            with recorded(*args, **kwargs):
                return function(*args, **kwargs)

        async def awaited(*args: Any, **kwargs: Any) -> Any:
            with recorded(*args, **kwargs):
                return await function(*args, **kwargs)

        wrapper = awaited if inspect.iscoroutinefunction(function) else plain
        return cast(Any, functools.wraps(function)(wrapper))

    @contextmanager
    def call(
        self,
        tool: str,
        arguments: Mapping[str, Any] | None = None,
        *,
        read_only: bool | None = None,
    ) -> Iterator[None]:
        """Record the block as one call. An exception makes it an error, and passes through."""
        number = self._trace.call(tool, arguments, self._ledger.clock(), read_only)
        if self.fails_closed:
            self._commit()
        elif not self._keeper.is_alive():  # outside the `with` block nothing else would commit it
            self._sign_calls()
            self._courier.keep()
            self._courier.try_to_send(is_last=True)
        outcome = "cancelled"
        try:
            yield
            outcome = "ok"
        except Exception:
            outcome = "error"
            raise
        finally:
            self._trace.end(number, outcome)

    def _commit(self) -> None:
        """Return once every call so far is in the ledger, or raise."""
        self._sign_calls()
        self._courier.send()

    def _keep_calls(self) -> None:
        while not self._stop.wait(_FLUSH_SECONDS):
            self._sign_calls()
            self._courier.keep()
            self._kept.set()

    def _send_calls(self) -> None:
        self._courier.try_to_send()
        with suppress(KyaError):  # what an earlier run left stays for the next chance
            deliver_waiting(self._ledger)
        while not self._stop.is_set():
            self._kept.wait()
            self._kept.clear()
            if not self._stop.is_set():
                self._courier.try_to_send()

    def _sign_calls(self) -> None:
        with self._signing:
            self._courier.add(list(map(self._signed, self._trace.take()[: self._courier.room])))

    def _signed(self, members: Json) -> Json:
        about = self.subject, self.run, self._observer, self._ledger.clock()
        return sign(part(*about, members), self._key)
