"""The witness protocol, status by status, and a witness that audits."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import urllib3

from kya.commands.operations.transparency.checkpoints import signed_checkpoint, verifier_key
from kya.commands.operations.transparency.publishing import publish
from kya.commands.operations.transparency.witness import Witness
from kya.commands.operations.transparency.witness_folder import WitnessFolder, origin_hash
from kya.ledger import sign
from kya.ledger.format.canonical import sha256
from kya.ledger.format.errors import RefusedError
from kya.ledger.log.forks import ForkProof
from kya.ledger.machine.files import read_json
from kya.ledger.proofs.checkpoints import Checkpoint
from kya.ledger.proofs.notes import MAX_NOTE_CHARACTERS, parse_signatures
from kya.ledger.proofs.receipts import AddCheckpoint
from tests.ledger.support import Clock, forging, grow, key, new_ledger, receipt
from tests.serving import serving
from tests.witnessing import checkpoint_of, new_witness, static_site, witness_serving

ORIGIN = "example.org/ledger"


@pytest.fixture
def ledger(tmp_path):
    with new_ledger(tmp_path / "ledger") as opened:
        grow(opened)
        yield opened


@pytest.fixture
def folder(tmp_path, ledger):
    return new_witness(tmp_path / "w", ledger)


def request(ledger, old, head=None):
    checkpoint, tree = signed_checkpoint(ledger, ledger.view(head=head))
    return AddCheckpoint(old, tree.consistency(old), checkpoint)


def offer(folder, asked):
    """Each request meets a new process's witness, so that only what is on disk counts."""
    with closing(Witness(WitnessFolder(folder.path))) as witness:
        return witness.add_checkpoint(asked.encode().encode())


def size_of(folder):
    return folder.log(origin_hash(ORIGIN)).size


def test_it_cosigns_growth_and_remembers_it(ledger, folder):
    old = ledger.view().head
    answer = offer(folder, request(ledger, 0))
    cosigned = checkpoint_of(ledger).with_signatures(parse_signatures(answer.text))
    assert (answer.status, cosigned.cosigned_by(folder.key).audited) == (200, None)
    assert offer(folder, request(ledger, 10)).status == 200
    ledger.append([receipt(6)])
    conflict = offer(folder, request(ledger, 0))
    assert (conflict.status, conflict.text, conflict.media_type) == (
        409,
        "10\n",
        "text/x.tlog.size",
    )
    assert offer(folder, request(ledger, 10)).status == 200
    assert offer(folder, request(ledger, 10, old)).status == 409
    assert offer(folder, AddCheckpoint(12, [], checkpoint_of(ledger, old))).status == 400
    assert (size_of(folder), folder.fork_proofs()) == (12, [])


@pytest.mark.parametrize(
    ("status", "old", "proof", "origin", "size", "signer"),
    [
        (404, 0, [], "example.org/other", 10, "ledger"),
        (403, 0, [], ORIGIN, 10, "stranger"),
        (400, 11, [], ORIGIN, 10, "ledger"),
        (409, 5, [], ORIGIN, 10, "ledger"),
        (422, 0, [bytes(32)], ORIGIN, 10, "ledger"),
        (422, 0, [], ORIGIN, 0, "ledger"),
    ],
)
def test_a_bad_request_gets_its_status_and_changes_nothing(
    folder, status, old, proof, origin, size, signer
):
    checkpoint = Checkpoint.signed(origin, size, bytes(32), key(signer))
    assert offer(folder, AddCheckpoint(old, proof, checkpoint)).status == status
    assert folder.log(origin_hash(ORIGIN)).latest is None


def test_it_starts_from_the_empty_tree(ledger, folder):
    empty = Checkpoint.signed(ORIGIN, 0, sha256(b""), key("ledger"))
    assert offer(folder, AddCheckpoint(0, [], empty)).status == 200
    assert offer(folder, request(ledger, 0)).status == 200


def test_it_refuses_a_fork_and_keeps_the_proof(tmp_path, ledger, folder):
    ledger.append([receipt(6)])
    assert offer(folder, request(ledger, 0)).status == 200
    with new_ledger(tmp_path / "twin") as twin:
        grow(twin)
        twin.append([receipt(7)])
        assert offer(folder, request(twin, 12)).status == 422
        twin.append([])
        assert offer(folder, request(twin, 12)).status == 422
    (path,) = folder.fork_proofs()
    ForkProof.from_json(read_json(path), "it").verify(keys=[verifier_key(ledger.view())])
    assert size_of(folder) == 12


def test_of_racing_branches_only_one_is_cosigned(folder):
    branches = [Checkpoint.signed(ORIGIN, 5 + n, bytes([n]) * 32, key("ledger")) for n in range(8)]
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda each: offer(folder, AddCheckpoint(0, [], each)), branches))
    statuses = [answer.status for answer in answers]
    assert sorted(statuses) == [200] + [409] * 7
    assert size_of(folder) == 5 + statuses.index(200)


def test_following_again_forgets_nothing_and_a_key_gets_no_new_memory(ledger, folder):
    offer(folder, request(ledger, 0))
    folder.follow([verifier_key(ledger.view())], None, None)
    assert size_of(folder) == 10
    (folder.path / "witness.db").unlink()
    with pytest.raises(RefusedError, match="not empty"):
        WitnessFolder.create(folder.path, "w.example")


def test_over_http(ledger, folder):
    with witness_serving(folder, Clock()) as entry, urllib3.PoolManager() as http:
        latest, add = (
            f"{entry['url']}/{origin_hash(ORIGIN)}/checkpoint",
            f"{entry['url']}/add-checkpoint",
        )
        assert http.request("GET", latest).status == 404
        for body in (
            b"",
            b"\xff",
            b"old 01\n\n",
            request(ledger, 0).encode().replace("\n", "\r\n").encode(),
        ):
            assert http.request("POST", add, body=body).status == 400
        assert http.request("POST", add, body=b"x" * (MAX_NOTE_CHARACTERS + 1)).status == 413
        assert http.request("POST", add, body=request(ledger, 0).encode().encode()).status == 200
        again = http.request("POST", add, body=request(ledger, 0).encode().encode())
        assert (again.status, again.headers["Content-Type"]) == (409, "text/x.tlog.size")
        held = Checkpoint.parse(http.request("GET", latest).data.decode())
    assert held.signer_among([verifier_key(ledger.view())])
    assert held.cosigned_by(folder.key)


def audited_by(folder, ledger, answer):
    assert answer.status == 200, answer.text
    cosigned = checkpoint_of(ledger).with_signatures(parse_signatures(answer.text))
    return cosigned.cosigned_by(folder.key).audited


@pytest.mark.parametrize("source", ["ledger", "server", "folder", "site"])
def test_an_auditing_witness_follows_any_source(tmp_path, ledger, source):
    site = tmp_path / "site"
    publish(ledger, site)
    with serving(ledger) as server, static_site(site) as url:
        where = {
            "ledger": ledger.path,
            "server": server,
            "folder": site,
            "site": f"{url}/checkpoint",
        }
        folder = new_witness(tmp_path / "w", ledger, where[source])
        with closing(Witness(folder)) as witness:
            for old in (0, 10, 12):
                answer = witness.add_checkpoint(request(ledger, old).encode().encode())
                assert audited_by(folder, ledger, answer)
                ledger.append([receipt(100 + old)])
                publish(ledger, site)


def test_a_copy_that_lags_is_no_alarm(tmp_path, ledger):
    publish(ledger, tmp_path / "site")
    folder = new_witness(tmp_path / "w", ledger, tmp_path / "site")
    ledger.append([])
    assert offer(folder, request(ledger, 0)).status == 503
    publish(ledger, tmp_path / "site")
    assert audited_by(folder, ledger, offer(folder, request(ledger, 0)))


def test_it_does_not_vouch_for_one_branch_after_auditing_another(tmp_path, ledger):
    with new_ledger(tmp_path / "twin") as twin:
        grow(twin)
        twin.append([receipt(7)])
    ledger.append([receipt(6)])
    assert offer(new_witness(tmp_path / "w", ledger, twin.path), request(ledger, 0)).status == 422


def test_only_an_auditing_witness_catches_a_seal_that_hides_a_record(tmp_path, ledger, folder):
    auditing = new_witness(tmp_path / "auditor", ledger, ledger.path)
    index = ledger.view().seal.payload["index"]
    with forging(ledger) as forger:
        forger.add(receipt(6))
        payload = forger.chain.seal_payload(forger.ledger_id, ledger.clock())
        forger.add(sign({**payload, "index": index}, key("ledger")))
        root = forger.chain.seal_payload(forger.ledger_id, ledger.clock())["root"]
    asked = AddCheckpoint(0, [], Checkpoint.signed(ORIGIN, 12, bytes.fromhex(root), key("ledger")))
    assert offer(folder, asked).status == 200
    assert offer(auditing, asked).status == 422
    assert size_of(auditing) == 0


def test_a_token_goes_only_to_the_log_that_it_is_named_for(tmp_path, ledger, monkeypatch):
    monkeypatch.setenv("KYA_TOKEN", "a" * 16)
    with serving(ledger, token="a" * 16) as url:
        folder = new_witness(tmp_path / "w", ledger, url)
        assert offer(folder, request(ledger, 0)).status == 503
        folder.follow([verifier_key(ledger.view())], url, "KYA_TOKEN")
        assert audited_by(folder, ledger, offer(folder, request(ledger, 0)))
