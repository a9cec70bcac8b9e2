"""What Prometheus scrapes. Counters are this process's; the head is the ledger's."""

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from ...ledger.format.errors import KyaError
from ...ledger.format.times import SECOND, millis
from ...ledger.log.events import open_event
from ...ledger.log.sources import Source

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


class Metrics:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._registry = here = CollectorRegistry()
        ProcessCollector(registry=here)
        self._requests = Counter("kya_requests", "Requests", ["route", "status"], registry=here)
        self._seconds = Histogram("kya_request_seconds", "Time to answer", ["route"], registry=here)
        self._commits = Counter("kya_commits", "Write transactions", registry=here)
        self._records = Counter("kya_records", "New records committed", registry=here)
        self._up = Gauge("kya_store_up", "Whether the newest seal can be read", registry=here)
        self._events = Gauge("kya_events", "Events in the ledger", registry=here)
        self._sealed = Gauge("kya_head_timestamp_seconds", "The newest seal's time", registry=here)

    def answered(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)

    def committed(self, records: int) -> None:
        self._commits.inc()
        self._records.inc(records)

    def text(self) -> bytes:
        try:
            seal = open_event(self._source.newest_seal())
        except KyaError:
            self._up.set(0)
        else:
            self._up.set(1)
            self._events.set(seal.seq + 1)
            self._sealed.set(millis(seal.at) / SECOND)
        return generate_latest(self._registry)
