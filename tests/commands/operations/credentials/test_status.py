"""The status lists follow the ledger, and a list that is not the right one is never a pass."""

import gzip
import shutil
from datetime import timedelta

import pytest

from kya.commands.connectors.credentials.dids import did_of
from kya.commands.connectors.credentials.lists import pack, unpack
from kya.commands.operations.slices import slice_needs
from kya.commands.support.starters import starter_manifest
from kya.ledger import Ledger, RefusedError, VerificationError, digest
from kya.ledger.format.times import DAY, HOUR, later
from kya.projections.answers.credentials import status
from tests.commands.operations.credentials.support import DID, Issuer, encoded, payload_of, signed
from tests.ledger.support import NOW, hashed, key, new_ledger
from tests.serving import serving

GONE = ["REVOKED", "SUSPENDED"]


def test_an_incident_suspends_until_it_is_resolved(issuer, world):
    token = issuer.credential()
    assert issuer.status(token) == []
    world.report()
    assert issuer.status(token) == ["SUSPENDED"]
    assert issuer.publish()["runs"][0]["reasons"] == ["incident-open"]
    world.resolve()
    assert issuer.status(token) == []


def test_a_stranger_can_neither_suspend_nor_revoke(issuer, world):
    token, receipt = issuer.credential(), world.latest("evidence")
    world.report(by="stranger")
    world.correct(receipt.seq, by="stranger")
    world.append({**receipt.payload, "outcome": "fail"}, by="stranger")
    world.retire("stranger", compromised_since=0)
    assert issuer.status(token) == []


@pytest.mark.parametrize(("outcome", "valid"), [("pass", 1), ("fail", 0)])
def test_a_newer_run_suspends_the_older_credential(issuer, world, outcome, valid):
    token = issuer.credential()
    world.run({"refuses": outcome})
    assert issuer.status(token) == ["SUSPENDED"]
    assert [run["status"] for run in issuer.publish()["runs"]].count("valid") == valid


def test_a_stale_head_suspends_everything(issuer, world):
    token = issuer.credential()
    world.wait(DAY + 1)
    assert issuer.status(token) == ["SUSPENDED"]
    world.ledger.append([])
    assert issuer.status(token) == []


@pytest.mark.parametrize("how", ["correction", "compromise"])
def test_the_ledger_revokes_and_a_waiver_does_not_undo_it(issuer, world, how):
    token = issuer.credential()
    if how == "correction":
        world.correct(world.latest("evidence").seq - 1)
    else:
        world.retire("assessor", compromised_since=0)
    assert issuer.status(token) == GONE
    with pytest.raises(RefusedError, match="revoked for good"):
        issuer.credential(world.waiving(world.currency()))


@pytest.mark.parametrize("member", ["revokedSubjectDigests", "revokedEvidenceIds", "revokedKeyIds"])
def test_the_policy_revokes_for_good(issuer, world, member):
    token = issuer.credential()
    named = {
        "revokedSubjectDigests": world.subject,
        "revokedEvidenceIds": world.latest("evidence").payload["id"],
        "revokedKeyIds": key("assessor").id,
    }
    assert set(issuer.status(token, {**world.policy, member: [named[member]]})) >= set(GONE)
    assert issuer.status(token) == GONE


def test_subjects_stand_or_fall_alone(issuer, world):
    other = starter_manifest("other", NOW, version="1")
    world.run(manifest=other)
    ours, theirs = issuer.credential(), issuer.credential(subject=other)
    policy = {**world.policy, "revokedSubjectDigests": [digest(other)]}
    assert (issuer.status(ours, policy), issuer.by_lists(theirs)) == ([], GONE)


def test_each_evaluator_has_its_own_bit(issuer, world):
    first = issuer.credential()
    world.run(evaluator=hashed("second"))
    second = issuer.credential(evaluator=hashed("second"))
    world.correct(world.latest("evidence").seq)
    assert (issuer.status(first), issuer.by_lists(second)) == ([], GONE)


def test_a_list_under_a_laxer_policy_does_not_clear_it(issuer, world):
    token = issuer.credential()
    world.report()
    assert set(issuer.status(token, world.waiving(world.currency()))) == {"POLICY_CHANGED"}


def test_both_lists_are_needed_and_every_copy_counts(issuer, world, tmp_path):
    token = issuer.credential()
    issuer.publish(out=tmp_path / "old")
    assert issuer.by_lists(token, tmp_path / "old/revocation.jwt") == ["STATUS_NOT_CHECKED"]
    world.report()
    issuer.publish()
    assert issuer.by_lists(token, issuer.folder, tmp_path / "old") == ["SUSPENDED"]
    assert issuer.by_lists(token, allow_unchecked_status=True) == ["SUSPENDED"]


def test_a_stale_list_is_no_pass(issuer, world):
    token, now = issuer.credential(), world.clock()
    issuer.publish(valid_for=timedelta(days=2))
    patient = {"max_status_age": timedelta(days=9)}
    assert issuer.by_lists(token, now=later(now, DAY)) == []
    assert issuer.by_lists(token, now=later(now, DAY + 1), **patient) == []
    stale = ["STATUS_LIST_STALE"] * 2
    assert issuer.by_lists(token, now=later(now, DAY + 1)) == stale
    assert issuer.by_lists(token, now=later(now, 2 * DAY), **patient) == stale
    world.run()
    assert issuer.by_lists(issuer.credential()) == stale
    issuer.publish(now=later(now, HOUR))
    assert issuer.by_lists(issuer.credential()) == stale


def test_a_foreign_list_is_no_pass(issuer, world, tmp_path):
    token, foreign = issuer.credential(), "STATUS_LIST_FOREIGN"
    issuer.publish(url="https://example.org/other", out=tmp_path / "url")
    assert foreign in issuer.by_lists(token, tmp_path / "url")
    issuer.publish(by="reviewer", out=tmp_path / "key")
    assert issuer.by_lists(token, tmp_path / "key") == ["STATUS_LIST_INVALID"]
    both = [DID, did_of(key("reviewer").public)]
    assert foreign in issuer.by_lists(token, tmp_path / "key", issuers=both)
    assert issuer.status(issuer.credential(status_url=None)) == [foreign]
    with new_ledger(tmp_path / "other", sealer="other") as world.ledger:
        issuer.publish(out=tmp_path / "ledger")
    assert foreign in issuer.by_lists(token, tmp_path / "ledger")


ZEROS = gzip.compress(bytes(16384))


@pytest.mark.parametrize(
    "members",
    [
        {"encodedList": "u" + encoded(gzip.compress(bytes(16383)))},
        {"encodedList": "u" + encoded(gzip.compress(bytes(status.MAX_BITS // 8 + 1), 1))},
        {"encodedList": "u" + encoded(ZEROS + ZEROS)},
        {"encodedList": "u" + encoded(ZEROS[:-4])},
        {"encodedList": "u" + encoded(bytes(16384))},
        {"encodedList": encoded(ZEROS)},
        {"statusPurpose": "revocation"},
        {"statusSize": 2},
    ],
    ids=["short", "huge", "two members", "cut", "raw", "no prefix", "purpose", "size"],
)
def test_a_malformed_list_is_no_pass(issuer, members):
    token, path = issuer.credential(), issuer.folder / "suspension.jwt"
    issuer.publish()
    payload = payload_of(path.read_text())
    payload["credentialSubject"] |= members
    path.write_text(signed(payload))
    assert issuer.by_lists(token) == ["STATUS_LIST_INVALID"]


def test_renewing_never_loses_a_revocation(issuer, world, tmp_path):
    earlier = world.ledger.export(tmp_path / "old.jsonl").view.head
    world.report()
    issuer.publish()
    kept = shutil.copytree(issuer.folder, tmp_path / "kept")
    for options in ({"head": earlier}, {"by": "reviewer"}, {"url": "https://example.org/new"}):
        with pytest.raises(RefusedError, match="another folder"):
            issuer.publish(**options)
    with Ledger(tmp_path / "old.jsonl") as world.ledger, pytest.raises(VerificationError):
        Issuer(world, issuer.folder).publish()
    assert all(f.read_bytes() == (kept / f.name).read_bytes() for f in issuer.folder.iterdir())


def test_no_status_is_promised_for_a_manifest_that_the_lists_would_miss(world, tmp_path):
    world.append(world.profile, *world.receipts("by-hand"))
    issuer = Issuer(world, tmp_path / "status")
    with pytest.raises(RefusedError, match="kya append"):
        issuer.credential(subject=world.manifest)
    world.append(world.manifest)
    assert issuer.status(issuer.credential()) == []


def test_a_server_gives_the_same_lists_and_a_slice_gives_none(issuer, world, tmp_path):
    token, local = issuer.credential(), issuer.publish(out=tmp_path / "local", now=world.clock())
    world.ledger.export(tmp_path / "slice.jsonl", slice_needs(world.subject, None))
    with serving(world.ledger) as url, Ledger(url, home=tmp_path / "home") as world.ledger:
        for _ in range(2):
            assert issuer.publish(now=world.clock())["runs"] == local["runs"]
        assert issuer.by_lists(token) == issuer.by_ledger(token) == []
    with Ledger(tmp_path / "slice.jsonl") as world.ledger:
        assert issuer.by_ledger(token) == []
        with pytest.raises(RefusedError, match="whole ledger"):
            issuer.publish(now=world.clock())


def test_the_lists_grow_with_the_ledger_and_keep_their_bits():
    small = status.revocation_bits(131_071, [0, 131_070])
    large = unpack(pack(status.revocation_bits(131_073, [131_072], small)))
    assert (len(small), len(large)) == (16384, 32768)
    assert {at: byte for at, byte in enumerate(large) if byte} == {0: 128, 16383: 2, 16384: 128}
    assert status.suspension_bits(20, [9]) == b"\xff\xbf" + b"\xff" * 16382


def test_the_specifications_example_is_an_empty_list():
    example = "uH4sIAAAAAAAAA-3BMQEAAADCoPVPbQwfoAAAAAAAAAAAAAAAAAAAAIC3AYbSVKsAQAAA"
    assert unpack(example) == bytes(16384)
