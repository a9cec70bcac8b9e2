"""Keep a live run in the ledger, without holding the agent up."""

import functools
import inspect
import logging
import secrets
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Self, TypeVar, cast, overload

from ...ledger.canonical import Json, digest
from ...ledger.envelopes import sign
from ...ledger.errors import KyaError
from ...ledger.keys import SigningKey
from ...ledger.ledger import Ledger
from ...ledger.records.runtime import SOURCE_CLASS, TRACE_SHAPE
from ...ledger.shapes import checked
from ..arguments import Document
from ..runtime.claims import find_subject
from .arguments import SqlReading
from .trace import Trace, observer_of, part

Tool = TypeVar("Tool", bound=Callable[..., Any])

_FLUSH_SECONDS = 1.0
_MAX_UNSENT_PARTS = 1000
_log = logging.getLogger("kya")


class Recorder:
    """One run of a subject's tools. Use it in a `with` block, which opens and closes the run.

    Calls are committed in the background, and those that cannot be are a gap. With
    `fail_closed`, each is on disk before its tool runs, or else the call raises.
    """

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
        fail_closed: bool = False,
        key: SigningKey | None = None,
    ) -> None:
        ledger.require_writable()
        self._ledger, self._key = ledger, key or ledger.keys.load()
        self._trace = Trace(
            SqlReading(sql_dialect, sql_arguments, dataset_arguments, text_arguments)
        )
        self._fail_closed = fail_closed
        checked(SOURCE_CLASS, source_class, "the source class")
        self._observer = observer_of(surface, source_class, source=source)
        manifest, self._unsent = find_subject(ledger, subject, self._key)
        self.subject, self.run = digest(manifest), f"run-{secrets.token_hex(8)}"
        checked(
            TRACE_SHAPE, part(self.subject, self.run, self._observer, ledger.clock(), {}), "run"
        )
        self.head: str | None = None
        self._sending, self._stop = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._keep_flushing, daemon=True)
        self._is_failing = False

    def __enter__(self) -> Self:
        self._queue([{}])
        if self._fail_closed:
            self._flush()
        self._thread.start()
        return self

    def __exit__(self, *_exception: object) -> None:
        self._stop.set()
        self._thread.join()
        self._flush(closing=True, strict=self._fail_closed)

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
        # Outside the `with` block nothing else would commit it.
        if self._fail_closed or not self._thread.is_alive():
            self._flush(strict=self._fail_closed)
        outcome = "cancelled"
        try:
            yield
            outcome = "ok"
        except Exception:
            outcome = "error"
            raise
        finally:
            self._trace.end(number, outcome)

    def _keep_flushing(self) -> None:
        self._flush(strict=False)
        while not self._stop.wait(_FLUSH_SECONDS):
            self._flush(strict=False)

    def _queue(self, parts: list[Json]) -> None:
        about = self.subject, self.run, self._observer, self._ledger.clock()
        self._unsent += [sign(part(*about, members), self._key) for members in parts]

    def _flush(self, *, closing: bool = False, strict: bool = True) -> None:
        with self._sending:
            self._queue(self._trace.take()[: max(0, _MAX_UNSENT_PARTS - len(self._unsent))])
            self._queue([self._trace.closing()] if closing else [])
            try:
                if self._unsent:
                    self.head = self._ledger.append(self._unsent).head
                self._unsent, self._is_failing = [], False
            except KyaError as error:
                if strict:
                    raise
                if closing or not self._is_failing:
                    fate = "is incomplete in the ledger" if closing else "goes on; will try again"
                    _log.warning("kya: %s. The run %s %s.", error, self.run, fate)
                self._is_failing = True
