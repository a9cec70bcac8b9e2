import base64
import shutil
import subprocess

import pytest

from kya.ledger import RefusedError, load_public_key, load_signing_key
from kya.ledger.machine.keyfiles import KeyFolder, parse_signing_key
from tests.ledger.support import key, receipt, reopen

SECRET = "open sesame"
RECIPES = {
    "ssh": ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f"],
    "ssh-encrypted": ["ssh-keygen", "-q", "-t", "ed25519", "-a", "1", "-N", SECRET, "-f"],
    "ssh-rsa": ["ssh-keygen", "-q", "-t", "rsa", "-b", "1024", "-N", "", "-f"],
    "openssl": ["openssl", "genpkey", "-algorithm", "ed25519", "-out"],
    "openssl-encrypted": [
        *("openssl", "genpkey", "-algorithm", "ed25519"),
        *("-aes256", "-pass", f"pass:{SECRET}", "-out"),
    ],
    "openssl-rsa": [
        *("openssl", "genpkey", "-algorithm", "rsa", "-pkeyopt", "rsa_keygen_bits:1024", "-out")
    ],
    "openssl-x25519": ["openssl", "genpkey", "-algorithm", "x25519", "-out"],
}


@pytest.fixture
def make(tmp_path):
    """Run the real tool, and return the paths of the private and the public half."""

    def run(recipe):
        command, private, public = RECIPES[recipe], tmp_path / "id", tmp_path / "id.pub"
        if not shutil.which(command[0]):
            pytest.skip(f"{command[0]} is not installed")
        subprocess.run([*command, private], check=True, capture_output=True)
        if command[0] == "openssl":
            halve = ["openssl", "pkey", "-passin", f"pass:{SECRET}", "-pubout"]
            subprocess.run([*halve, "-in", private, "-out", public], check=True)
        return private, public

    return run


@pytest.mark.parametrize("recipe", ["ssh", "ssh-encrypted", "openssl", "openssl-encrypted"])
def test_keys_that_people_own_sign(make, recipe):
    private, public = make(recipe)
    signature = load_signing_key(private, lambda: SECRET).sign(b"message")
    assert load_public_key(public).verifies(b"message", signature)


@pytest.mark.parametrize("recipe", ["ssh-encrypted", "openssl-encrypted"])
def test_an_encrypted_key_names_the_fix(make, recipe):
    private, _ = make(recipe)
    with pytest.raises(RefusedError, match="is encrypted; set KYA_KEY_PASSPHRASE"):
        load_signing_key(private)
    with pytest.raises(RefusedError, match="the passphrase is wrong"):
        load_signing_key(private, lambda: "guess")


@pytest.mark.parametrize("recipe", ["ssh-rsa", "openssl-rsa", "openssl-x25519"])
def test_other_algorithms_name_the_fix(make, recipe):
    for load, path in zip((load_signing_key, load_public_key), make(recipe), strict=True):
        with pytest.raises(RefusedError, match="not an Ed25519 key; make one"):
            load(path)


@pytest.mark.parametrize("recipe", ["ssh", "openssl"])
def test_the_wrong_half_or_half_a_file_is_named(make, recipe):
    private, public = make(recipe)
    with pytest.raises(RefusedError, match="is a public key"):
        load_signing_key(public)
    with pytest.raises(RefusedError, match="is a private key"):
        load_public_key(private)
    with pytest.raises(RefusedError, match="damaged or cut short"):
        parse_signing_key(private.read_text()[:60], "KYA_KEY")


@pytest.mark.parametrize("recipe", ["ssh", "openssl"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_keys_saved_on_windows_are_the_same_keys(make, recipe, encoding):
    private, public = make(recipe)
    expected = load_public_key(public)
    pasted = private.read_text().replace("\n", "\r\n").strip()
    for path in (private, public):
        path.write_text(path.read_text(), encoding=encoding, newline="\r\n")
    assert load_signing_key(private).public == load_public_key(public) == expected
    assert parse_signing_key(pasted, "KYA_KEY").public == expected


def test_a_small_order_public_key_is_refused_by_file_name(tmp_path):
    spki = base64.b64encode(bytes.fromhex("302a300506032b657003210001") + bytes(31)).decode()
    path = tmp_path / "weak.pub"
    path.write_text(f"-----BEGIN PUBLIC KEY-----\n{spki}\n-----END PUBLIC KEY-----\n")
    with pytest.raises(RefusedError, match=r"weak\.pub: .*small-order"):
        load_public_key(path)


def test_private_keys_are_private_ignored_by_git_and_never_replaced(ledger):
    made = ledger.keys.create("reviewer")
    assert ledger.keys.path("reviewer").stat().st_mode & 0o777 == 0o600
    assert (ledger.keys.folder / ".gitignore").read_text() == "*\n"
    assert repr(made) == f"SigningKey(id={made.id})"
    with pytest.raises(RefusedError, match="already exists"):
        ledger.keys.create("reviewer")
    with pytest.raises(RefusedError, match="a key's name"):
        ledger.keys.create("../outside")
    assert ledger.keys.load("reviewer").id == made.id


def test_stray_files_and_a_lost_public_half_do_not_hide_the_ledger_key(ledger):
    for name in ("aaa.pub", "aaa.key"):
        (ledger.keys.folder / name).write_text("notes")
    (ledger.keys.folder / "ledger.pub").unlink()
    assert ledger.append([receipt(1)]).added == 1


def test_a_ledger_key_encrypted_in_place_still_seals(ledger):
    from cryptography.hazmat.primitives import serialization as s

    encryption = s.BestAvailableEncryption(SECRET.encode())
    pem = key("ledger").private.private_bytes(s.Encoding.PEM, s.PrivateFormat.PKCS8, encryption)
    ledger.keys.path("ledger").write_bytes(pem)
    with pytest.raises(RefusedError, match="is encrypted"):
        ledger.append([receipt(1)])
    with reopen(ledger.path, passphrase=lambda: SECRET) as opened:
        assert opened.append([receipt(1)]).added == 1


def test_a_ledger_key_kept_elsewhere_must_be_the_right_one(ledger):
    ledger.keys.path("ledger").unlink()
    for given in (None, lambda: key("stranger")):
        with reopen(ledger.path, sealing_key=given) as opened:
            with pytest.raises(RefusedError, match="sealing needs the ledger key"):
                opened.append([receipt(1)])
            assert opened.view().seal.seq == 1
    with reopen(ledger.path, sealing_key=lambda: key("ledger")) as opened:
        assert opened.append([receipt(1)]).added == 1


def test_a_folder_names_its_keys_as_they_are_now(tmp_path):
    keys = KeyFolder(tmp_path / "keys")
    assert keys.names() == {}
    first = keys.create("ann")
    assert keys.names() == keys.names() == {first.id: "ann"}
    (keys.folder / "ann.pub").write_text(key("other").public.pem)
    assert keys.names() == {key("other").id: "ann"}
    keys.path("ann").unlink()
    assert keys.names() == {}
