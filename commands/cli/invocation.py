"""What most commands share: the ledger, the signing key, the time and the form of the output."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import click

from ...ledger.format.errors import RefusedError
from ...ledger.format.keys import PublicKey, SigningKey
from ...ledger.format.shapes import HASH
from ...ledger.format.times import CLOCK_SKEW, later, system_clock, to_time
from ...ledger.ledger import Ledger
from ...ledger.machine.addresses import DEFAULT_FOLDER, Address
from ...ledger.machine.keyfiles import (
    DEFAULT_KEY,
    KeyFolder,
    load_public_key,
    load_signing_key,
    parse_signing_key,
)
from ..support.extras import require_extra
from . import progress
from .flags import Function, option
from .output import answer_no_unless, command_line, print_json, say
from .values import KEY, WHERE


class Invocation:
    """One run of `kya`. The shared options below fill it in."""

    def __init__(self) -> None:
        self.ledger_flag: str | None = None
        self.key_flag: str | None = None
        self.now: str | None = None
        self.as_json = False
        self._ledger: Ledger | None = None

    @property
    def address(self) -> Address:
        return usable(self.ledger_flag or os.environ.get("KYA_LEDGER") or DEFAULT_FOLDER)

    @property
    def location(self) -> Path:
        """The ledger's folder or bundle. With a URL, the folder for keys and other local files."""
        address = self.address
        home = os.environ.get("KYA_HOME") or DEFAULT_FOLDER
        return Path(address.full if address.kind == "path" else home)

    @property
    def names_a_ledger(self) -> bool:
        return self.address.kind != "path" or self.location.exists()

    @property
    def keys(self) -> KeyFolder:
        return KeyFolder(self.location / "keys", _passphrase)

    def clock(self) -> str:
        """The time to write. A future one would make every later commit look like a reversal."""
        if self.now and self.now > later(system_clock(), CLOCK_SKEW):
            raise RefusedError(f"--now {self.now} is more than five minutes ahead of the clock")
        return self.now or system_clock()

    def ledger(self) -> Ledger:
        """Open the ledger, once. It closes when the command ends."""
        if not self._ledger:
            given = os.environ.get("KYA_LEDGER_KEY")
            self._ledger = self.open(
                partial(self.load_key, given, "KYA_LEDGER_KEY") if given else None
            )
        return self._ledger

    def open(self, sealing_key: Callable[[], SigningKey] | None) -> Ledger:
        ledger = Ledger(
            self.address.full,
            home=self.location,
            token=os.environ.get("KYA_TOKEN", "").strip() or None,
            sealing_key=sealing_key,
            passphrase=_passphrase,
            clock=self.clock,
            marks=os.environ.get("KYA_HEAD_MARKS") or None,
            originals=os.environ.get("KYA_ORIGINALS", "").strip() or None,
            progress=progress.counter("records"),
        )
        return click.get_current_context().with_resource(ledger)

    def key(self) -> SigningKey:
        """Return the key that --key or KYA_KEY names, or else the ledger folder's own."""
        if self.key_flag:
            return self.load_key(self.key_flag, "--key")
        if given := os.environ.get("KYA_KEY"):
            return self.load_key(given, "KYA_KEY")
        self.ledger().require_writable()
        return self.load_key(DEFAULT_KEY, "--key")

    def public_key(self, given: str) -> PublicKey:
        """Take the name of a key in the ledger's folder, or a public key's file."""
        named = self.keys.public_keys()
        if given in named:
            return named[given]
        if not Path(given).is_file():
            raise RefusedError(
                f"{given} is no file, and no key in {self.keys.folder}; "
                "give a .pub file, or a name from `kya key list`"
            )
        return load_public_key(Path(given))

    def key_id(self, given: str) -> str:
        """As `public_key`, where the key's id will do as well."""
        return given.lower() if HASH.matches(given.lower()) else self.public_key(given).id

    def show(self, result: Mapping[str, object], lines: Iterable[str], *, yes: bool = True) -> None:
        """Print the result as JSON or as text, and exit 2 unless the answer is yes."""
        if self.as_json:
            print_json(result)
        else:
            say(lines)
        answer_no_unless(yes)

    def suggest(self, *words: object) -> str:
        """Spell a next command, on the same ledger, without its password."""
        return command_line(*words, *(["--ledger", self.address] if self.ledger_flag else []))

    def load_key(self, given: str, label: str) -> SigningKey:
        if "-----BEGIN" in given or given.startswith("ssh-"):
            return parse_signing_key(given, label, _passphrase)
        if given in self.keys:
            return self.keys.load(given)
        if os.path.exists(given):  # noqa: PTH110 - Path.exists raises on a name that is too long
            return load_signing_key(Path(given), _passphrase)
        # A variable may hold a mangled secret, so its value is never echoed.
        name = "its value" if label.startswith("KYA_") else given
        raise RefusedError(
            f"{label}: {name} is no key file, and no key in {self.keys.folder}; "
            "make one with `kya key new NAME`"
        )


def usable(location: str) -> Address:
    """Return the address, if the libraries that it takes are installed."""
    address = Address.of(location)
    if address.kind == "database":
        require_extra("postgres", "psycopg")
    return address


def _passphrase() -> str | None:
    if secret := os.environ.get("KYA_KEY_PASSPHRASE"):
        return secret
    if sys.stdin and sys.stdin.isatty():
        progress.end()
        return str(click.prompt("Passphrase of the key", hide_input=True, err=True))
    return None


def _shared(
    flag: str, attribute: str, convert: Callable[[Any], Any] = lambda value: value, **settings: Any
) -> Callable[[Function], Function]:
    def store(context: click.Context, _flag: click.Parameter, value: Any) -> None:
        if value == "":  # an unset shell variable must not fall back to the default
            raise click.BadParameter("it is empty.")
        if value:
            setattr(context.ensure_object(Invocation), attribute, convert(value))

    return option(flag, callback=store, expose_value=False, **settings)


ledger_option = _shared(
    "--ledger",
    "ledger_flag",
    type=WHERE,
    help="The ledger: a folder, a bundle, or a site's, server's or database's URL. "
    f"Default: KYA_LEDGER, else {DEFAULT_FOLDER}.",
)
json_option = _shared("--json", "as_json", is_flag=True, is_eager=True, help="Print JSON.")
key_option = _shared(
    "--key",
    "key_flag",
    type=KEY,
    help=f"The signing key's name or file. Default: KYA_KEY, else {DEFAULT_KEY}.",
)
now_option = _shared("--now", "now", to_time)
pass_invocation = click.make_pass_decorator(Invocation, ensure=True)


def reads(command: Callable[..., None]) -> Callable[..., None]:
    """Add --ledger and --json, and pass the Invocation first. Put it right above the function."""
    return ledger_option(json_option(pass_invocation(command)))


def writes(command: Callable[..., None]) -> Callable[..., None]:
    """As `reads`, with --key and --now."""
    return key_option(now_option(reads(command)))
