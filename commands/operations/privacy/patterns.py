"""What personal data looks like in text, and the search for that and for secrets.

Every pattern is anchored or bounded, so that the time taken stays linear in the text.
"""

import ipaddress
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from stdnum import iban, luhn
from stdnum.es import dni, nie
from stdnum.fr import nir
from stdnum.in_ import aadhaar
from stdnum.us import ssn

from ....ledger.format.secret_patterns import CREDENTIAL_RULES, PRIVATE_KEY_RULE, SecretRule
from ...support.masking import HOME_PATH

SECRET, PERSONAL, STRUCTURE = "secret", "personal", "structure"


class Hit(NamedTuple):
    rule: str
    category: str
    offset: int
    length: int


def _whole(text: str) -> int:
    return len(text)


@dataclass(frozen=True)
class _Rule:
    """`needs` is a quick test of the text. `takes` says how much of a match is the real thing.

    A rule without a category only hides its matches from the rules after it.
    """

    name: str
    category: str | None
    needs: str
    pattern: str
    takes: Callable[[str], int] = _whole


def _secret(rule: SecretRule) -> _Rule:
    return _Rule(rule.name, SECRET, f"(?i){'|'.join(map(re.escape, rule.hints))}", rule.pattern)


def _if(test: Callable[[str], object]) -> Callable[[str], int]:
    return lambda text: len(text) if test(text) else 0


def _longest_start(test: Callable[[str], bool]) -> Callable[[str], int]:
    """A number in groups may run on into the next one, as a card does into its expiry."""

    def takes(text: str) -> int:
        ends = [group.end() for group in re.finditer(r"\w+", text)]
        return next((end for end in reversed(ends) if test(text[:end])), 0)

    return takes


def _is_card(text: str) -> bool:
    digits = re.sub("[ -]", "", text)
    return 13 <= len(digits) <= 19 and luhn.is_valid(digits)


def _is_iban(text: str) -> bool:
    return 15 <= len(text.replace(" ", "")) <= 34 and iban.is_valid(text, check_country=False)


def _is_address(text: str) -> bool:
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return False
    return any(map(str.isdigit, text))  # `::` and `Face::add` are code


_DATE = re.compile(
    r"(?:19|20)\d\d([-. ])[01]?\d\1[0-3]?\d(?!\d)|[0-3]?\d([-. ])[0-3]?\d\2(?:19|20)\d\d(?!\d)"
)


def _is_phone(text: str) -> bool:
    groups = re.findall(r"\d+", text)
    if not 8 <= sum(map(len, groups)) <= 15:
        return False
    if "." in text and not re.fullmatch(r"(?:\+\d{1,3}[. ])?\d{2,4}(?:\.\d{2,4}){2,4}", text):
        return False  # a version, or a decimal
    marked = text.startswith("+") or bool(re.search(r"\(\d+\)", text))
    return marked or (len(groups) > 2 and min(map(len, groups[1:])) > 1 and not _DATE.match(text))


def _is_opaque(token: str) -> bool:
    """A slug or a path is words and numbers, and may well hold a telephone number."""
    words = re.split("[-_/+=]", token)
    return any(len(word) > 7 and not (word.isalpha() or word.isdigit()) for word in words)


_START, _END = r"(?<![A-Za-z0-9])", r"(?![A-Za-z0-9])"
_DIGITS = r"\d\d"
_HEXTET = "[0-9A-Fa-f]{0,4}"
_QUAD = r"\d{1,3}(?:\.\d{1,3}){3}"

_RULES = (
    _secret(PRIVATE_KEY_RULE),
    _Rule("pem", None, "-----", r"-----BEGIN [A-Z0-9 ]{1,48}-----[A-Za-z0-9+/=\s]*(?=-----END)"),
    *map(_secret, CREDENTIAL_RULES),
    _Rule("opaque", None, "", r"(?<![\w+/-])[A-Za-z0-9+/_-]{40,}(?![\w@%\uff20])", _if(_is_opaque)),
    _Rule("uuid", None, "-", r"\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b(?!@)"),
    _Rule(
        "email",
        PERSONAL,
        "@|%40|\uff20",
        r"(?<![\w.+-])[\w.+-]{1,64}(?:@|%40|\uff20)(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,24}(?!\w)",
    ),
    _Rule(
        "iban",
        PERSONAL,
        _DIGITS,
        rf"{_START}[A-Z]{{2}}\d\d(?: ?[A-Z0-9]){{11,30}}{_END}",
        _longest_start(_is_iban),
    ),
    # Before cards: one in ten of these would also pass Luhn's check.
    _Rule(
        "national-id-fr-insee",
        PERSONAL,
        _DIGITS,
        rf"{_START}(?<!\.)[12] ?\d\d ?\d\d ?(?:\d\d|2[AB]) ?\d{{3}} ?\d{{3}} ?\d\d{_END}",
        _if(nir.is_valid),
    ),
    _Rule(
        "card",
        PERSONAL,
        _DIGITS,
        rf"{_START}(?<!\d\.)[2-6]\d{{3}}(?:\d{{9,15}}|(?:[ -]\d{{1,6}}){{2,4}}){_END}(?!\.\d)",
        _longest_start(_is_card),
    ),
    _Rule(
        "national-id-us-ssn",
        PERSONAL,
        _DIGITS,
        rf"{_START}\d{{3}}([ -])\d\d\1\d{{4}}{_END}",
        _if(lambda text: ssn.is_valid(text.replace(" ", "-"))),
    ),
    _Rule(
        "national-id-uk-nino",
        PERSONAL,
        _DIGITS,
        rf"{_START}(?!BG|GB|KN|NK|NT|TN|ZZ)[A-CEGHJ-PR-TW-Z][A-CEGHJ-NPR-TW-Z]"
        rf"(?: ?\d\d){{3}} ?[A-D]{_END}",
    ),
    _Rule(
        "national-id-es-dni-nie",
        PERSONAL,
        _DIGITS,
        rf"{_START}(?:\d|[XYZ]-?)\d{{7}}-?[A-Z]{_END}",
        _if(lambda text: dni.is_valid(text) or nie.is_valid(text)),
    ),
    _Rule(
        "national-id-in-aadhaar",
        PERSONAL,
        _DIGITS,
        rf"{_START}[2-9]\d{{3}} \d{{4}} \d{{4}}{_END}",
        _if(aadhaar.is_valid),
    ),
    _Rule(
        "ipv6",
        PERSONAL,
        f":{_HEXTET}:",
        rf"(?<![\w.])(?:{_HEXTET}:){{2,7}}(?:{_QUAD}|{_HEXTET})(?![\w:])",
        _if(_is_address),
    ),
    _Rule(
        "ipv4",
        PERSONAL,
        r"\d\.\d",
        rf"(?<!\w)(?<!\d\.){_QUAD}(?!\w|\.\d)",
        _if(_is_address),
    ),
    _Rule("home-path", PERSONAL, "/home/|(?i:users)", HOME_PATH),
    _Rule(
        "phone",
        PERSONAL,
        _DIGITS,
        r"(?<![\w.+-])(?<!\d[ :])\+?\(?\d(?:(?:[ .-]|\) ?|[ -]?\()?\d){7,14}(?!\w|[ .:-]\d)",
        _if(_is_phone),
    ),
)
_COMPILED = [(rule, re.compile(rule.needs), re.compile(rule.pattern)) for rule in _RULES]
_SHORTEST = len("::1")


def hits_in(text: str) -> Iterator[Hit]:
    """Yield the matches, rule by rule. An earlier rule claims its span."""
    if len(text) < _SHORTEST:
        return
    for rule, needs, pattern in _COMPILED:
        if not needs.search(text):
            continue
        pieces, position = [], 0
        for match in pattern.finditer(text):
            if length := rule.takes(match[0]):
                if rule.category:
                    yield Hit(rule.name, rule.category, match.start(), length)
                pieces += [text[position : match.start()], "\0" * length]
                position = match.start() + length
        text = "".join([*pieces, text[position:]])


def masked(text: str) -> str:
    """Show only the classes of a match's first characters."""
    return "".join(map(_class_of, text[:24]))


def _class_of(char: str) -> str:
    if char.isalnum():
        return "9" if char.isdigit() else "A" if char.isupper() else "a"
    return char if char in " @.:/\\_-+()" else "*"  # other symbols may be half of a password
