"""Where a ledger is: a path, a server or a database. An address may hold a password."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

from ..format.errors import RefusedError

Location = str | os.PathLike[str]
Kind = Literal["path", "server", "database"]

# The default ledger, and the default place for the files that go with a server or a database.
DEFAULT_FOLDER = ".kya"

_SCHEMES: dict[str, Kind] = {
    "http": "server",
    "https": "server",
    "postgres": "database",
    "postgresql": "database",
}
_URL = re.compile(r"\s*([A-Za-z][A-Za-z0-9+.:-]*)://(.*?)\s*", re.DOTALL)
_MISTYPED = re.compile(r"^\s*(?:https?|postgres(?:ql)?):|\bpassword\s*=", re.IGNORECASE)
_SECRET_PARAMETER = re.compile("password|secret|_key$", re.IGNORECASE)


@dataclass(frozen=True)
class Address:
    """Only `full` may hold a password. `shown` is the same place, and safe to print."""

    kind: Kind
    full: str = field(repr=False)
    shown: str

    @classmethod
    def of(cls, location: Location) -> "Address":
        """No refusal here repeats the location."""
        text = os.fspath(location)
        url = _URL.fullmatch(text)
        if not url:
            if _MISTYPED.search(text):
                raise RefusedError("a URL is spelled postgresql://USER@HOST/NAME or https://HOST")
            return cls("path", text, text)
        scheme, rest = url[1].lower(), url[2]
        if scheme not in _SCHEMES:
            raise RefusedError("a ledger's URL starts with http://, https:// or postgresql://")
        if _SCHEMES[scheme] == "database":
            return cls("database", f"{scheme}://{rest}", f"{scheme}://{_without_secrets(rest)}")
        if re.search("[@?#]", rest):
            raise RefusedError(
                "a server's URL holds no user, password or query; give a token in KYA_TOKEN"
            )
        base = f"{scheme}://{rest.rstrip('/')}"
        return cls("server", base, base)

    @property
    def is_published(self) -> bool:
        """Whether it is what `kya publish` wrote: that folder, or the URL of its checkpoint."""
        if self.kind == "path":
            return Path(self.full, "checkpoint").is_file() and Path(self.full, "tile").is_dir()
        return self.kind == "server" and self.full.endswith("/checkpoint")

    def __str__(self) -> str:
        return self.shown


def _without_secrets(rest: str) -> str:
    credentials, at, place = rest.rpartition("@")
    # libpq would take part of such a password for a host or a database, and quote it in errors.
    if re.search("[@/?]", credentials):
        raise RefusedError(
            "in a database's URL, write an @, / or ? of a name or password as %40, %2F or %3F"
        )
    place, _, query = place.partition("?")
    parameters = [entry.partition("=") for entry in query.split("&") if entry]
    if not all(equals for _, equals, _ in parameters):
        raise RefusedError("in a database's URL, write an & of a name or password as %26")
    kept = "&".join("".join(p) for p in parameters if not _SECRET_PARAMETER.search(unquote(p[0])))
    return credentials.partition(":")[0] + at + place + (f"?{kept}" if kept else "")
