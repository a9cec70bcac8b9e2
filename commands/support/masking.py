"""Take secrets and home folders out of text that another program wrote, before it is recorded."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import count

from ...ledger.format.secret_patterns import Secret, secrets_in

HOME_PATH = (
    r"(?:(?<![\w.~])|(?<=\\[nrt]))/(?:home|Users)/\w[\w.-]{0,63}"
    r"|(?i:\b[a-z]:[\\/]{1,4}users[\\/]{1,4})\w[\w.-]{0,63}(?:(?: [\w.-]{1,32}){1,3}(?=\\))?"
)
_MASK, _HOME = "***", "~"
_TAG_DIGITS = 8


def mask(text: str) -> str:
    """Put *** for each secret and ~ for each home folder. Mask a text before cutting it short.

    The result is the same for every user, and stays the same when a secret is replaced.
    """
    return _masked(text, lambda _secret: _MASK)


def mask_ids(ids: Iterable[str]) -> dict[str, str]:
    """Map each id that needs a mask to a masked id that no other has. The order does not matter.

    A random token leaves a short digest, so its id does not depend on the other ids. A digest would
    let anyone confirm a guess at a password or a user's name, so ids that differ only in those are
    numbered instead: the second ends in ` #2`.
    """
    alike: defaultdict[str, set[str]] = defaultdict(set)
    taken: set[str] = set()
    for given in ids:
        if (masked := _masked_id(given)) != given:
            alike[masked].add(given)
        elif _MASK in given or _HOME in given:
            taken.add(given)
    renamed: dict[str, str] = {}
    for masked in sorted(alike):
        numbered = _numbered(masked)
        for given in sorted(alike[masked]):
            renamed[given] = next(name for name in numbered if name not in taken)
            taken.add(renamed[given])
    return renamed


def _numbered(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name} #{number}" for number in count(2))


def _masked_id(given: str) -> str:
    def tagged(secret: Secret) -> str:
        if secret.rule.guessable:
            return _MASK
        token = given[secret.start : secret.end].encode(errors="surrogatepass")
        return _MASK + hashlib.sha256(token).hexdigest()[:_TAG_DIGITS] + _MASK

    return _masked(given, tagged)


def _masked(text: str, cover: Callable[[Secret], str]) -> str:
    if secrets := secrets_in(text):
        pieces, position = [], 0
        for secret in secrets:
            pieces += [text[position : secret.start], cover(secret)]
            position = secret.end
        text = "".join([*pieces, text[position:]])
    if "/home/" in text or "users" in text.lower():
        return re.sub(HOME_PATH, _HOME, text)
    return text
