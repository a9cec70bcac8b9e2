import io
import shutil

import pytest

from kya.ledger import Ledger, RefusedError, VerificationError
from kya.ledger.format.canonical import sha256
from kya.ledger.machine import parallel
from tests.ledger.support import reading, receipt, snapshot

CONTENT = b"write to jane@example.org"


@pytest.fixture
def original(ledger):
    digest = ledger.originals.put(CONTENT)
    ledger.append([receipt(1, artifactDigest=digest)])
    return digest


def test_an_original_is_private_and_its_name_confirms_no_guess(ledger, original):
    folder = ledger.path / "originals"
    assert ledger.originals.read(original) == CONTENT
    assert len({original, ledger.originals.put(io.BytesIO(CONTENT)), sha256(CONTENT).hex()}) == 3
    assert [path.stat().st_mode & 0o777 for path in (folder, folder / original)] == [0o700, 0o600]


def test_workers_count_many_originals_and_miss_no_altered_one(ledger, monkeypatch):
    monkeypatch.setattr(parallel, "_BATCH_ITEMS", 2)
    digests = [ledger.originals.put(CONTENT) for _ in range(25)]
    (ledger.path / "originals" / ("0" * 64)).mkdir()
    assert ledger.originals.check() == 25
    (ledger.path / "originals" / max(digests)).write_bytes(CONTENT)
    with pytest.raises(VerificationError, match=f"{max(digests)} was altered"):
        ledger.originals.check()


def test_removal_leaves_no_copy_and_the_same_head(ledger, original):
    head, folder = ledger.view().head, ledger.path / "originals"
    shutil.copy(folder / original, folder / ".left-by-a-crash.new")
    assert ledger.audit().findings.originals == 1
    ledger.originals.remove(original)
    ledger.originals.remove(original)
    assert not any(data and b"jane@" in data for data in snapshot(ledger.path).values())
    audited = ledger.audit(head=head)
    assert (audited.view.head, audited.findings.originals) == (head, 0)
    with pytest.raises(RefusedError, match="erased, or kept elsewhere"):
        ledger.originals.read(original)


def test_an_altered_original_fails_the_audit_and_is_never_read_or_exported(
    ledger, original, tmp_path
):
    path = ledger.path / "originals" / original
    path.write_bytes(path.read_bytes().replace(b"jane", b"john"))
    uses = (
        ledger.audit,
        lambda: ledger.originals.read(original),
        lambda: ledger.export(tmp_path / "out", originals=True),
    )
    for use in uses:
        with pytest.raises(VerificationError, match=f"{original} was altered"):
            use()
    assert not (tmp_path / "out").exists()


def test_a_name_cannot_leave_the_folder(ledger, original):
    for use in (ledger.originals.read, ledger.originals.remove):
        with pytest.raises(RefusedError, match="64 lowercase hex"):
            use("../keys/ledger.key")


@pytest.mark.parametrize("needs", [None, reading("a")])
def test_a_bundle_holds_originals_only_if_asked_and_only_those_it_names(
    ledger, original, tmp_path, needs
):
    large = bytes(range(256)) * 2000
    named = ledger.originals.put(large)
    ledger.originals.put(b"named by no record")
    ledger.append([receipt(2, artifactDigest=named)])
    ledger.export(tmp_path / "plain", needs)
    ledger.export(tmp_path / "full", needs, originals=True)
    with Ledger(tmp_path / "plain") as plain, Ledger(tmp_path / "full") as full:
        assert plain.originals.digests() == []
        assert full.originals.digests() == sorted([original, named])
        assert full.originals.read(named) == large
    assert (tmp_path / "full").stat().st_mode & 0o777 == 0o600
    assert b"PRIVATE" not in (tmp_path / "full").read_bytes()
