"""What a secret looks like in text. The scan, the masks and the refusal to sign all go by this.

Every pattern is anchored or bounded, so that the time taken stays linear in the text.
"""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from .errors import RefusedError
from .private_keys import PRIVATE_KEY, PRIVATE_KEY_HINTS


class SecretRule(NamedTuple):
    """Every match holds one of the `hints`, in any case. Its group `secret` is the part to hide.

    A secret is `guessable` if a person may have chosen it.
    """

    name: str
    hints: tuple[str, ...]
    pattern: str
    guessable: bool


class Secret(NamedTuple):
    rule: SecretRule
    start: int
    end: int


_TOKENS = {
    r"(?:AKIA|ASIA)[A-Z2-7]{16}": ("akia", "asia"),  # AWS
    r"gh[pousr]_[A-Za-z0-9]{36,255}": ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"),
    r"github_pat_[A-Za-z0-9_]{40,255}": ("github_pat_",),
    r"glpat-[A-Za-z0-9_-]{20,255}": ("glpat-",),
    r"sk-(?:ant-|proj-|svcacct-|admin-)[A-Za-z0-9_-]{20,255}|sk-[A-Za-z0-9]{32,255}": ("sk-",),
    r"[sr]k_live_[A-Za-z0-9]{20,255}": ("k_live_",),  # Stripe
    r"xox[abeprs]-[0-9][A-Za-z0-9-]{10,255}": ("xox",),  # Slack
    r"AIza[A-Za-z0-9_-]{35}": ("aiza",),  # Google
    r"(?:hf|npm)_[A-Za-z0-9]{34,64}": ("hf_", "npm_"),
    r"pypi-AgE[A-Za-z0-9_-]{50,400}": ("pypi-",),
}
# An escape such as \n or %20 ends in a letter or a digit, and still ends a word.
_AFTER_ESCAPE = r"(?<=\\[nrt])|(?<=%[0-9A-F]{2})"
# A port, a variable or a mask.
_NO_PASSWORD = r"\d{1,5}[?#,;]|\$[{(]|\$[A-Z_][A-Z0-9_]*@|[<{]|\*\*\*|\*+@"

PRIVATE_KEY_RULE = SecretRule(
    "private-key-material",
    tuple(hint.decode().lower() for hint in PRIVATE_KEY_HINTS),
    rf"(?P<secret>(?:{PRIVATE_KEY.pattern})[A-Za-z0-9+/=\s]*(?:-----END [A-Z0-9 ]{{0,48}}-----)?)",
    guessable=False,
)
CREDENTIAL_RULES = (
    SecretRule(
        "api-token",
        tuple(hint for hints in _TOKENS.values() for hint in hints),
        rf"(?:(?<![A-Za-z0-9])|{_AFTER_ESCAPE})(?P<secret>{'|'.join(_TOKENS)})(?![A-Za-z0-9])",
        guessable=False,
    ),
    SecretRule(
        "jwt",
        (".eyj",),
        rf"(?:(?<![\w-])|{_AFTER_ESCAPE})(?P<secret>eyJ[\w-]{{8,}}\.eyJ[\w-]{{8,}}\.[\w-]{{16,}})",
        guessable=False,
    ),
    SecretRule(
        "authorization-header",
        ("bearer ", ": basic "),
        r"(?i:\bbearer|\bauthorization: basic) (?=[\w.~+/-]{0,99}\d)(?P<secret>[\w.~+/-]{16,}=*)",
        guessable=True,
    ),
    SecretRule(
        "url-password",
        ("://",),
        rf'(?<=://)[^\s:/"]{{0,64}}:(?!{_NO_PASSWORD})(?P<secret>[^\s/"]{{1,256}})'
        r"@(?!sha\d+:)[\w.-]*",  # not an image's tag and digest
        guessable=True,
    ),
)
_NAMED_RULE = SecretRule(
    "secret-by-key",
    ('":', '" :'),
    r'"(?P<name>[\w .-]{1,80})"\s{0,8}:\s{0,8}"(?P<secret>(?:[^"\\\n]|\\.){1,4096}+)"',
    guessable=True,
)
_RULES = (PRIVATE_KEY_RULE, *CREDENTIAL_RULES, _NAMED_RULE)
_HINTS = tuple(hint for rule in _RULES for hint in rule.hints)
_ANY_HINT = re.compile("|".join(map(re.escape, _HINTS)))
_HINTS_IN_JSON = tuple(json.dumps(hint)[1:-1].encode() for hint in _HINTS)

# As a signature is, these are random base64url, which now and then looks like a token.
_EXECUTION_MARKS = ("kya-ledger.result-table/v1", "payload", "executions")

_SECRET_NAME = (
    r"(?:^|_)(?:passw(?:or)?d|passphrase|secret|(?:api|access|private|secret)_?key"
    r"|(?:access|auth|api|refresh|session)_?token)$"
)
_PLACEHOLDER = r"[$<{\[].*|\*\*\*.*|\W*|(?i:x+|redacted|none|null)"


def secrets_in(text: str) -> list[Secret]:
    """Return the secrets from left to right. Of two that overlap, the wider one stands for both."""
    lowered = text.lower()
    if not _ANY_HINT.search(lowered):
        return []
    hinted = (rule for rule in _RULES if any(map(lowered.__contains__, rule.hints)))
    matches = (secret for rule in hinted for secret in _matches(rule, text))
    found: list[Secret] = []
    for secret in sorted(matches, key=lambda each: (each.start, -each.end)):
        if not found or secret.start >= found[-1].end:
            found.append(secret)
        elif secret.end > found[-1].end:
            found[-1] = found[-1]._replace(end=secret.end)
    return found


def may_hold_secret(canonical: bytes) -> bool:
    """A quick test of all the strings in canonical JSON at once."""
    return any(map(canonical.lower().__contains__, _HINTS_IN_JSON))


def is_named_secret(name: str, value: str) -> bool:
    """Whether a JSON member's name says that its value is a secret."""
    is_named = re.search(_SECRET_NAME, words_of(name))
    return bool(is_named) and len(value) > 5 and not re.fullmatch(_PLACEHOLDER, value)


@lru_cache(maxsize=4096)
def words_of(name: str) -> str:
    """Spell a member's name in lower case, with _ between its words."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[- .]", "_", name[-80:]).lower()


def _matches(rule: SecretRule, text: str) -> Iterator[Secret]:
    for match in re.finditer(rule.pattern, text):
        if rule is not _NAMED_RULE or is_named_secret(match["name"], match["secret"]):
            yield Secret(rule, *match.span("secret"))


def refuse_secrets(value: Any, kind: str, path: str) -> None:
    if isinstance(value, dict):
        for name, member in value.items():
            refuse_secrets(name, kind, f"a name in {path}")
            if name != "signature" and (kind, path, name) != _EXECUTION_MARKS:
                refuse_secrets(member, kind, f"{path}.{name}")
    elif isinstance(value, list | tuple):
        for index, entry in enumerate(value):
            refuse_secrets(entry, kind, f"{path}[{index}]")
    elif isinstance(value, str):
        for secret in secrets_in(value):
            if secret.rule is not PRIVATE_KEY_RULE:  # which every append refuses, whoever signed
                raise RefusedError(
                    f"{path} of a {kind} record holds a secret ({secret.rule.name}, at character "
                    f"{secret.start + 1}), and nothing can be removed from a ledger; "
                    "take it out, or write *** in its place"
                )
