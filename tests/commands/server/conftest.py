import json
from contextlib import ExitStack

import pytest
import urllib3

from tests.ledger.support import grow, new_ledger
from tests.postgres import cluster, database  # noqa: F401 - fixtures
from tests.serving import grant, serving


class Client:
    def __init__(self, url, pool):
        self.url, self._pool = url, pool

    def get(self, path, **headers):
        return self._pool.request("GET", self.url + path, headers=headers)

    def post(self, path, body, **headers):
        encoded = json.dumps(body) if isinstance(body, dict) else body
        headers = {"Content-Type": "application/json", **headers}
        return self._pool.request("POST", self.url + path, body=encoded, headers=headers)

    def append(self, *records, **terms):
        return self.post("/v1/records", {"records": records, **terms})


@pytest.fixture
def ledger(tmp_path):
    """Twelve events, after which the assessor may write."""
    with new_ledger(tmp_path / "ledger") as opened:
        grow(opened)
        grant(opened, "assessor")
        yield opened


@pytest.fixture
def serve(ledger):
    """serve(**settings) starts a server on `ledger`, or on another, and returns a client."""
    with ExitStack() as stack:

        def start(served=ledger, **settings):
            url = stack.enter_context(serving(served, **settings))
            return Client(url, stack.enter_context(urllib3.PoolManager(retries=False, maxsize=16)))

        yield start
