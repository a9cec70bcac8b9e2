"""Files in the user's own cache folder. One that is lost or damaged only costs time."""

from contextlib import suppress

from ...ledger.format.canonical import sha256
from ...ledger.format.errors import KyaError
from ...ledger.machine.files import user_folder, writing

_CHECKSUM_BYTES = 32
# Raise it whenever what is saved changes in form or in meaning.
_FORM = "1"


class CacheFile:
    """Never beside a ledger or a pin: others write and hand out those, and this is believed."""

    def __init__(self, kind: str, *names: str) -> None:
        self._name = sha256("\0".join([_FORM, *names]).encode(errors="surrogatepass"))
        self._path = user_folder("XDG_CACHE_HOME", "~/.cache") / kind / self._name.hex()

    def read(self) -> bytes | None:
        with suppress(OSError):
            if self._path.is_absolute():
                saved = self._path.read_bytes()
                checksum, content = saved[:_CHECKSUM_BYTES], saved[_CHECKSUM_BYTES:]
                return content if checksum == sha256(self._name + content) else None
        return None

    def write(self, content: bytes) -> None:
        if self._path.is_absolute():
            saving = writing(self._path, replace=True, private=True, durable=False)
            with suppress(KyaError), saving as file:
                file.write(sha256(self._name + content) + content)
