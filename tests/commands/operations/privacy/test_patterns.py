"""The numbers here are published examples, and the tokens are made up."""

import base64
import random

import pytest

from kya.commands.operations.privacy.patterns import hits_in, masked
from tests.ledger.format.test_private_keys import KEYS
from tests.ledger.support import key

FILLER = "a1B2c3D4e5" * 9
FOUND = {
    "email": [
        "ada@example.org",
        "zoë.k+x@bücher.example",
        "ada%40example.org",
        "a\uff20example.jp",
    ],
    "iban": ["GB82WEST12345698765432", "DE89 3704 0044 0532 0130 00"],
    "card": ["4111111111111111", "4111 1111 1111 1111", "3782-822463-10005"],
    "national-id-us-ssn": ["536-90-4399", "536 90 4399"],
    "national-id-uk-nino": ["AB123456C", "AB 12 34 56 C"],
    "national-id-es-dni-nie": ["54362315K", "X2482300W"],
    "national-id-fr-insee": ["295109912611193", "2 95 10 99 126 111 93"],
    "national-id-in-aadhaar": ["2341 2341 2346"],
    "ipv4": ["192.0.2.17"],
    "ipv6": ["2001:db8::8a2e:370:7334", "::ffff:192.0.2.1"],
    "home-path": ["/home/ada", "/Users/ada.l", "C:\\Users\\ada", "c:\\\\users\\\\ada"],
    "phone": ["+44 20 7946 0958", "+14155550132", "(415) 555-0132", "415.555.0132", "415-555-0132"],
    "api-token": [
        "AKIA" + "Q2" * 8,
        *(prefix + FILLER[:36] for prefix in ("ghp_", "sk-ant-api03-", "sk-", "hf_", "xoxb-12-")),
        "AIza" + FILLER[:35],
    ],
    "jwt": [f"eyJ{FILLER[:17]}.eyJ{FILLER[:60]}.{FILLER[:86]}"],
    "authorization-header": [f"Bearer {FILLER[:50]}"],
}


def found(text):
    return [(hit.rule, text[hit.offset : hit.offset + hit.length]) for hit in hits_in(text)]


@pytest.mark.parametrize(("rule", "value"), [(r, v) for r in FOUND for v in FOUND[r]])
@pytest.mark.parametrize("around", ["{}", "Use {}, please", "key={}\nnext", '["{}"]', "tel:{}"])
def test_each_kind_is_found_once_and_whole(rule, value, around):
    assert found(around.format(value)) == [(rule, value)]
    assert set(filter(str.isalnum, masked(value))) <= set("Aa9")


@pytest.mark.parametrize("form", KEYS)
def test_a_private_key_is_one_finding(form):
    hits = found(f"before\n{KEYS[form]}, and ada@example.org")
    assert [rule for rule, _ in hits] == ["private-key-material", "email"]


@pytest.mark.parametrize(
    ("text", "hit"),
    [
        ("4111 1111 1111 1111 12 29", ("card", "4111 1111 1111 1111")),
        ("BE68 5390 0754 7034 EUR", ("iban", "BE68 5390 0754 7034")),
        ("postgresql://app:hunter2@db.example/x", ("url-password", "app:hunter2@db.example")),
        ("from 192.0.2.17:8080.", ("ipv4", "192.0.2.17")),
        ("calls/support-desk/customer-callback/415-555-0132", ("phone", "415-555-0132")),
    ],
)
def test_a_neighbour_does_not_hide_a_match(text, hit):
    assert found(text) == [hit]


@pytest.mark.parametrize(
    "text",
    [
        *(
            "4111111111111112",
            "GB82WEST12345698765433",
            "54362315Z",
            "ZZ123456C",
            "0.4111111111111111",
        ),
        *("2026-12-25T18:00:00.000Z", "2026-12-25 18:00:00", "25.12.2026", "1766685600000"),
        *("10.0.19045.3803", "1.2.3", "999.1.1.1", "12345.678901", "1 2 3 4 5 6 7 8 9", "18:00:00"),
        *(
            "std::vector",
            "Face::add",
            "pkg@1.2.3",
            "example.org/home/index",
            "task-runner-" + "a" * 40,
        ),
        *("https://user:${PASSWORD}@localhost", "the bearer of-bad-news-in-this-case"),
        *("41111111-1111-1111-8111-123456789012", key("a").public.pem, key("a").id),
    ],
)
def test_lookalikes_are_left_alone(text):
    assert found(text) == []


def test_digests_and_signatures_raise_no_alarm():
    rng = random.Random(0)
    spellings = (bytes.hex, lambda raw: base64.urlsafe_b64encode(raw).decode().rstrip("="))
    texts = [f"of {spell(rng.randbytes(64))}" for _ in range(2000) for spell in spellings]
    assert [text for text in texts if found(text)] == []
