"""Servers are killed and the database is restarted under load. Nothing acknowledged is lost."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import urllib3

from kya.ledger import canon
from tests.ledger.support import new_ledger, receipt
from tests.postgres import sql
from tests.serving import grant, kya_serve


class Load:
    """Each client sends runs of receipts, and moves to the next server when one fails it."""

    def __init__(self, urls):
        self.urls, self.acknowledged, self.failures = urls, [], 0
        self.stopping = False
        self._changed = threading.Condition()

    def client(self, name):
        pool = urllib3.PoolManager(retries=False, timeout=60)
        turn = itertools.count(name)
        for run in itertools.count():
            records = [receipt(f"{name}-{run}-{number}", name) for number in range(5)]
            while not self._sent(pool, self.urls[next(turn) % len(self.urls)], records):
                if self.stopping:
                    return
            if self.stopping:
                return

    def _sent(self, pool, url, records):
        try:
            response = pool.request("POST", f"{url}/v1/records", json={"records": records})
        except urllib3.exceptions.HTTPError:
            response = None
        with self._changed:
            if response and response.status == 200:
                self.acknowledged.append((url, records, response.json()))
                self._changed.notify_all()
                return True
            assert not response or response.status == 503, response.data
            self.failures += 1
            self._changed.wait(0.05)
        return False

    def wait_for_more_from(self, *urls):
        start = len(self.acknowledged)

        def enough():
            answered = [url for url, _, _ in self.acknowledged[start:]]
            return all(answered.count(url) >= 10 for url in urls)

        with self._changed:
            assert self._changed.wait_for(enough, 120)


@contextmanager
def loaded(ledger, urls):
    load = Load(urls)
    with ThreadPoolExecutor(4) as threads:
        clients = threads.map(load.client, range(4))
        try:
            yield load
        finally:
            load.stopping = True
    list(clients)
    assert load.failures
    # The audit also shows that there is one history, in which no record stands twice.
    events = list(ledger.history(ledger.audit().view))[::-1]
    heads = {event.digest: event.seq for event in events}
    for _, records, answer in load.acknowledged:
        assert [events[seq].stored.record for seq in answer["seqs"]] == list(map(canon, records))
        assert heads[answer["head"]] > max(answer["seqs"])


def test_a_server_on_sqlite_is_killed(ledger):
    with ExitStack() as stack:
        process, url = stack.enter_context(kya_serve(ledger.path, ledger.path))
        with loaded(ledger, urls := [url]) as load:
            load.wait_for_more_from(url)
            process.kill()
            _, urls[0] = stack.enter_context(kya_serve(ledger.path, ledger.path))
            load.wait_for_more_from(urls[0])


def test_two_servers_share_a_database_that_restarts_and_one_is_killed(cluster, database, tmp_path):
    with ExitStack() as stack:
        ledger = stack.enter_context(new_ledger(tmp_path / "home", database=database))
        grant(ledger, "assessor")
        role, as_writer = cluster.new_role(database)
        sql(database, f"CALL kya.grant_writer('{role}')")
        # Each has marks of its own, as on two hosts.
        (doomed, first), (_, second) = (
            stack.enter_context(kya_serve(as_writer, ledger.path, KYA_HEAD_MARKS=tmp_path / name))
            for name in "ab"
        )
        with loaded(ledger, [first, second]) as load:
            load.wait_for_more_from(first, second)
            cluster.crash()
            cluster.start()
            load.wait_for_more_from(first, second)
            doomed.kill()
            load.wait_for_more_from(second)
