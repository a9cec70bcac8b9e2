"""Who may append, how much and how fast, and what shares a commit."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from kya.commands.server.committer import Committer
from kya.commands.server.problems import HttpError
from kya.commands.server.rates import Rates
from kya.ledger import StorageError
from kya.ledger.format.times import DAY, HOUR, later
from kya.ledger.records.structure import GRANT, HANDOVER, RETIREMENT
from kya.ledger.stores.sqlite_tables import SqliteTables
from kya.ledger.write.submissions import Batch, Submission
from tests.ledger.support import NOW, keep_key, key, key_record, receipt, reopen, stream
from tests.serving import grant


def cause(response, status):
    assert response.status == status, response.data
    return response.json()["error"]["message"]


def body(*records, **terms):
    return json.dumps({"records": [receipt("fine"), *records], **terms}).encode()


def claiming(name, record):
    return record | {"proof": record["proof"] | {"keyId": key(name).id}}


BAD = [
    (b"", 400, "not valid JSON"),
    (b'{"records": [', 400, "not valid JSON"),
    (b"\xff\xfe", 400, "not UTF-8"),
    (b"[" * 100_000, 422, "nested"),
    (b"[]", 422, "Expected `object`"),
    (b'{"records": [], "records": []}', 422, "appears twice"),
    (b'{"records": [1e999]}', 422, "beyond"),
    (b'{"records": [], "\\ud800": 1}', 422, "is unknown"),
    (b'{"records": [], "expect": {"ledger": 2}}', 422, "takes no `expect`"),
    (body(None), 422, " object"),
    (body(receipt(9, outcome="great")), 422, "record 2: payload.outcome"),
    (body(receipt(9, observedAt=later(NOW, DAY))), 422, "record 2: payload.observedAt"),
    (body(receipt(9) | {"proof": receipt(8)["proof"]}), 422, "record 2: proof.signature"),
    (body(receipt(9, signer="stranger")), 403, "record 2: its key"),
    (body(receipt(9, signer="ledger")), 403, "is not granted"),
    (body(claiming("assessor", receipt(9, signer="stranger"))), 422, "record 2: proof.keyId"),
    (body(expect={stream(): 0}), 409, "changed since"),
    (body(expect={stream(): -1}), 422, "expect"),
    (body(retry="yes"), 422, "retry"),
    (body(*[receipt(9)] * 250), 413, "over the limit of 200,000 bytes"),
    ([b" " * 150_000] * 2, 413, "over the limit"),  # chunked, so no length is stated
]


@pytest.mark.parametrize("small", [0, 200_000], ids=["split", "whole"])
def test_a_bad_request_gets_its_cause_and_changes_nothing(ledger, serve, monkeypatch, small):
    monkeypatch.setattr("kya.commands.server.limits.SMALL_BODY_BYTES", small)
    client, head = serve(max_body=200_000), ledger.view().head
    seal = body(ledger.view().seal.envelope), 403, "not granted"
    usurper = body(key_record(ledger, GRANT, "x", "assessor", name="x")), 422, "only the ledger key"
    for sent, status, words in [*BAD, seal, usurper]:
        assert words in cause(client.post("/v1/records", sent), status)
    form = {"Content-Type": "text/plain"}
    assert "application/json" in cause(client.post("/v1/records", body(), **form), 415)
    assert ledger.audit().view.head == head
    assert client.post("/v1/records", body()).json()["seqs"] == [12]


def test_a_grant_and_a_retirement_made_elsewhere_bind_at_once(ledger, serve):
    client = serve()
    cause(client.append(receipt(8, signer="partner")), 403)
    with reopen(ledger.path) as elsewhere:
        grant(elsewhere, "partner")
        assert client.append(receipt(8, signer="partner")).status == 200
        elsewhere.append([key_record(elsewhere, RETIREMENT, "partner", compromisedSince=None)])
    assert "was retired" in cause(client.append(receipt(9, signer="partner")), 422)


def test_a_handover_waits_until_the_server_holds_the_new_key(ledger, serve):
    client, handover = serve(), key_record(ledger, HANDOVER, "next", recoveryKeyId=None)
    assert str(ledger.path) not in cause(client.append(handover), 500)
    keep_key(ledger.path, "next")
    assert client.append(handover).json()["head"] == ledger.audit().view.head
    assert ledger.view().seal.key_id == key("next").id


def test_a_key_over_its_rate_waits_and_others_do_not(ledger, serve):
    grant(ledger, "partner")
    client, first = serve(rate=0.001), receipt(8)
    for _ in range(3):  # neither a replay nor a forgery spends the key's allowance
        assert client.append(receipt(1), receipt(2, "b")).status == 200
        cause(client.append(first | {"proof": receipt(9)["proof"]}), 422)
        cause(client.append(first, expect={stream(): 0}), 409)
    assert client.append(first).status == 200
    refused = client.append(receipt(9))
    assert key("assessor").id in cause(refused, 429)
    assert 0 < int(refused.headers["Retry-After"]) <= 1000
    assert client.append(receipt(9, signer="partner")).status == 200


def test_a_bucket_repays_its_debt_and_fills_no_further_than_its_burst():
    now = [0]
    rates = Rates(per_second=10, burst=100, clock=lambda: now[0])

    def wait_after(cost):
        rates.charge({"key": cost})
        with pytest.raises(HttpError) as caught:
            rates.charge({"key": 1})
        return caught.value.wait

    assert wait_after(299) == 20
    now[0] += 20
    assert wait_after(10) == 1
    now[0] += 10_000
    assert wait_after(109) == 1


def test_unsigned_heartbeats_are_few(ledger, serve):
    client = serve()
    assert [client.append().status for _ in range(11)] == [200] * 10 + [429]
    assert ledger.view().seal.seq == 21


def test_a_read_only_server_takes_nothing(ledger, serve):
    client = serve(read_only=True)
    assert "read-only" in cause(client.append(receipt(9)), 403)
    assert (client.append().status, client.get("/v1/head").status) == (403, 200)


def test_a_failed_disk_is_a_503_that_names_no_path_and_can_be_retried(ledger, serve, monkeypatch):
    client = serve()
    with monkeypatch.context() as patch:
        patch.setattr(
            SqliteTables, "insert", lambda *_: (_ for _ in ()).throw(StorageError("/srv"))
        )
        assert "/srv" not in cause(client.append(receipt(9)), 503)
    assert client.append(receipt(9)).json()["seqs"] == [12]


def test_those_that_wait_share_a_commit_but_a_key_record_gets_its_own(ledger):
    records = [receipt(6), receipt(7), key_record(ledger, GRANT, "x", name="x"), receipt(8)]
    committer = Committer(ledger, 0, (sizes := []).append)
    outcomes = [committer.submit(Submission(Batch([record]))) for record in records]
    committer.start()
    committer.stop()
    assert [outcome.result().seqs[0] for outcome in outcomes] == [12, 13, 15, 17]
    assert sizes == [2, 1, 1]


def test_a_commit_waits_for_those_still_being_checked_but_not_for_ever(ledger, monkeypatch):
    committer = Committer(ledger, 0, (sizes := []).append)
    committer.start()
    committer.submit(Submission(Batch([receipt(6)])), coming=5).result(timeout=60)
    monkeypatch.setattr("kya.commands.server.committer._LINGER_SECONDS", 60)
    first = committer.submit(Submission(Batch([receipt(7)])), coming=2)
    with pytest.raises(TimeoutError):
        first.result(timeout=0.2)
    committer.submit(Submission(Batch([receipt(8)])), coming=1)
    committer.stop()
    assert sizes == [1, 2]


def test_concurrent_requests_share_a_seal_and_keep_their_own_answers(ledger, serve, monkeypatch):
    arrived, submit = threading.Semaphore(0), Committer.submit

    def counting(*arguments):
        outcome = submit(*arguments)
        arrived.release()
        return outcome

    monkeypatch.setattr(Committer, "submit", counting)
    client, records = serve(), [receipt(number) for number in range(10, 22)]
    forged = records[0] | {"proof": records[1]["proof"]}
    with ThreadPoolExecutor(13) as threads, reopen(ledger.path)._backend.store.writing():
        answers = threads.map(client.append, [forged, *records])
        assert all(arrived.acquire(timeout=60) for _ in records)
    refused, *answers = answers
    assert "signature" in cause(refused, 422)
    held = {event.seq: event.envelope for event in ledger.history(ledger.audit().view)}
    assert [held[answer.json()["seqs"][0]] for answer in answers] == records
    assert len({answer.json()["head"] for answer in answers}) <= 2


@pytest.mark.parametrize(("age", "seals"), [(HOUR - 1000, 0), (HOUR, 1), (-DAY, 1)])
def test_a_heartbeat_comes_when_the_head_is_due(ledger, serve, age, seals):
    ledger.clock.advance(age)
    client = serve(heartbeat=3600)
    # The committer looks at the head's age before it takes its first append.
    assert client.append(receipt(9, observedAt=later(NOW, -DAY))).json()["seqs"] == [12 + seals]


def test_heartbeats_go_on_while_it_is_idle(ledger, serve):
    serve(heartbeat=0.02)
    for seq in (12, 13):
        ledger.clock.advance(1000)
        for _ in range(3000):
            if ledger.view().seal.seq == seq:
                break
            time.sleep(0.01)
        assert (ledger.view().seal.seq, ledger.view().at) == (seq, ledger.clock())
