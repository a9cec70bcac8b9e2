"""Keys as people keep them: PEM or OpenSSH files, and a ledger's own `keys` folder."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from io import FileIO
from pathlib import Path

from ..format.canonical import sha256
from ..format.errors import RefusedError
from ..format.keys import PublicKey, SigningKey
from ..format.shapes import ShapeError
from .addresses import Location
from .files import make_private_folder, prepare_secret_file, read_text, writing

DEFAULT_KEY = "assessor"

# Asked only if the key is encrypted. None means that there is no way to ask.
Passphrase = Callable[[], str | None]

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
_NOT_ED25519 = "is not an Ed25519 key; make one with `kya key new NAME` or `ssh-keygen -t ed25519`"


def parse_signing_key(text: str, label: str, passphrase: Passphrase = lambda: None) -> SigningKey:
    """Load a private key made by openssl, ssh-keygen or us. `label` names it in errors."""
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    if "PRIVATE KEY-----" not in text:
        if "PUBLIC KEY" in text or text.lstrip().startswith("ssh-"):
            raise RefusedError(f"{label} is a public key; signing needs its private half")
        raise RefusedError(f"{label} is not a private key in PEM or OpenSSH form")
    is_ssh = "OPENSSH PRIVATE KEY" in text
    load = serialization.load_ssh_private_key if is_ssh else serialization.load_pem_private_key
    data, secret = text.strip().encode() + b"\n", None
    try:
        try:
            key = load(data, None)
        except TypeError:  # how cryptography says "encrypted"
            if not (secret := passphrase()):
                raise RefusedError(f"{label} is encrypted; set KYA_KEY_PASSPHRASE") from None
            key = load(data, secret.encode())
    except UnsupportedAlgorithm:
        raise RefusedError(f"{label} {_NOT_ED25519}") from None
    except ValueError:
        cause = "the passphrase is wrong" if secret else "it is damaged or cut short"
        raise RefusedError(f"cannot read {label}: {cause}") from None
    if not isinstance(key, Ed25519PrivateKey):
        raise RefusedError(f"{label} {_NOT_ED25519}")
    return SigningKey(key.private_bytes_raw())


def load_signing_key(path: Location, passphrase: Passphrase = lambda: None) -> SigningKey:
    """Read a PEM or OpenSSH file. `passphrase` is called only if the key is encrypted."""
    return parse_signing_key(read_text(Path(path)), str(path), passphrase)


def load_public_key(path: Location) -> PublicKey:
    """Read a PEM or OpenSSH file."""
    return parse_public_key(read_text(Path(path)), str(path))


def parse_public_key(text: str, label: str) -> PublicKey:
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    text = text.strip()
    if "PRIVATE KEY-----" in text:
        raise RefusedError(f"{label} is a private key; give its public half (`kya key public`)")
    is_pem = "-----BEGIN" in text
    load = serialization.load_pem_public_key if is_pem else serialization.load_ssh_public_key
    try:
        key = load(text.encode())
    except (ValueError, UnsupportedAlgorithm):
        raise RefusedError(f"{label} is not a public key in PEM or OpenSSH form") from None
    if not isinstance(key, Ed25519PublicKey):
        raise RefusedError(f"{label} {_NOT_ED25519}")
    try:
        return PublicKey.from_raw(key.public_bytes_raw())
    except ShapeError as error:
        raise RefusedError(f"{label}: {error}") from None


def save_key(key: SigningKey, path: Path) -> None:
    """Write the private key, with mode 0600 and ignored by git, and its public half as `.pub`."""
    from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

    public = path.with_suffix(".pub")
    if public == path:
        raise RefusedError(f"{path} is the name for the public half; end it with .key")
    if taken := next(filter(Path.exists, (path, public)), None):  # never advise removing a key
        raise RefusedError(f"{taken} already exists; choose another name")
    prepare_secret_file(path)
    with writing(public) as public_file, writing(path, private=True) as private_file:
        private_file.write(
            key.private.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        )
        public_file.write(key.public.pem.encode())


class KeyFolder:
    """The named keys that lie beside a ledger."""

    def __init__(self, folder: Path, passphrase: Passphrase = lambda: None) -> None:
        self.folder = folder
        self._passphrase = passphrase
        self._last_named: tuple[dict[str, bytes | None], dict[str, str]] = {}, {}

    def path(self, name: str) -> Path:
        if not _NAME.fullmatch(name):
            raise RefusedError(f"a key's name has only letters, digits, _ and -; got {name!r}")
        return self.folder / f"{name}.key"

    def __contains__(self, name: str) -> bool:
        return bool(_NAME.fullmatch(name)) and self.path(name).exists()

    def prepare(self) -> None:
        make_private_folder(self.folder)

    def create(self, name: str) -> SigningKey:
        key, path = SigningKey.generate(), self.path(name)
        self.prepare()
        save_key(key, path)
        return key

    def load(self, name: str = DEFAULT_KEY) -> SigningKey:
        return load_signing_key(self.path(name), self._passphrase)

    def public_keys(self) -> dict[str, PublicKey]:
        return {path.stem: load_public_key(path) for path in sorted(self.folder.glob("*.pub"))}

    def names(self) -> dict[str, str]:
        """Name, by id, the keys whose private half is here.

        Each append by a stranger asks, so the files are parsed only when their bytes have changed.
        """
        (before, names), files = self._last_named, _key_file_digests(self.folder)
        if files != before:
            paths = sorted(self.folder.glob("*.key"), reverse=True)
            names = {key_id: path.stem for path in paths if (key_id := _id_of(path))}
            self._last_named = files, names
        return dict(names)

    def find(self, key_id: str) -> SigningKey | None:
        """Return the private half of a key, if it is here."""
        paths = (path for path in sorted(self.folder.glob("*.key")) if _id_of(path) == key_id)
        keys = (load_signing_key(path, self._passphrase) for path in paths)
        return next((key for key in keys if key.id == key_id), None)


def _key_file_digests(folder: Path) -> dict[str, bytes | None]:
    try:
        entries = list(os.scandir(folder))
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return {}
    return {each.name: _digest_of(each) for each in entries if each.name.endswith((".key", ".pub"))}


def _digest_of(entry: os.DirEntry[str]) -> bytes | None:
    with suppress(OSError):
        if entry.is_file():
            with FileIO(entry.path) as file:
                return sha256(file.readall())
    return None


def _id_of(private: Path) -> str | None:
    """Tell which key a file holds without a prompt. A stray file must not hide the others."""
    for public in private.with_suffix(".pub"), Path(f"{private}.pub"):  # ours, and ssh-keygen's
        with suppress(RefusedError):
            return load_public_key(public).id
    with suppress(RefusedError):
        return load_signing_key(private).id
    return None
