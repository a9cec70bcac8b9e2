"""Recognise a private key in text, so that none enters a history that cannot be edited."""

import re

_BODY = "[A-Za-z0-9+/]"

# A header alone is no key: a check may well be titled after one. No form reaches past a quote,
# so in JSON a match lies within one string.
PRIVATE_KEY = re.compile(
    "|".join(
        [
            rf'-----BEGIN [A-Z0-9 ]{{0,32}}PRIVATE KEY(?: BLOCK)?-----[^"]{{0,200}}?{_BODY}{{40}}',
            rf"MC4CAQAwBQYDK2VwBCIEI{_BODY}{{43}}",  # Ed25519 in PKCS #8, without its header
            rf"b3BlbnNzaC1rZXktdjEA{_BODY}{{20}}",  # OpenSSH's, likewise
            rf'Private-Lines: [0-9]{{1,3}}[^"]{{1,8}}?{_BODY}{{40}}',  # PuTTY's
        ]
    )
)
PRIVATE_KEY_HINTS = (
    b"PRIVATE KEY",
    b"MC4CAQAwBQYDK2VwBCIEI",
    b"b3BlbnNzaC1rZXktdjEA",
    b"Private-Lines: ",
)


def holds_private_key(record: bytes) -> bool:
    """Take canonical JSON. The hints spare nearly every record the slower pattern."""
    return any(map(record.__contains__, PRIVATE_KEY_HINTS)) and bool(
        PRIVATE_KEY.search(record.decode())
    )
