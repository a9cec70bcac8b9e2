"""The tokens here are made up."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kya.commands.operations.privacy.documents import findings_in
from kya.commands.support.masking import mask, mask_ids
from tests.commands.operations.privacy.test_patterns import FILLER, FOUND
from tests.ledger.format.test_private_keys import KEYS

TOKEN, OTHER_TOKEN = "ghp_" + FILLER[:36], "ghp_" + FILLER[1:37]
PRIVATE = [
    *(text for rule in ("api-token", "jwt", "authorization-header") for text in FOUND[rule]),
    *FOUND["home-path"],
    *KEYS.values(),
    "https://app:hunter2@llm.example/v1",
    f"https://x-access-token:{TOKEN}@git.example/r",
    '{"apiKey": "hunter2"}',
]


def findings(text):
    return list(findings_in(json.dumps([text]), structure=False))


@pytest.mark.parametrize("private", PRIVATE)
@pytest.mark.parametrize("around", ["{}", "test_login[{}]", "a {} b"])
def test_what_is_masked_passes_the_scan_and_stays_as_it_is(private, around):
    text = around.format(private)
    for masked in mask(text), mask_ids([text])[text]:
        assert (findings(masked), mask(masked)) == ([], masked)
        assert FILLER[:10] not in masked
        assert "hunter2" not in masked


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("https://app:hunter2@llm.example/v1", "https://app:***@llm.example/v1"),
        ("https://ada@corp:p@$$w#rd@llm.example/v1", "https://ada@corp:***@llm.example/v1"),
        ("redis://:$ecret@[::1]:6379", "redis://:***@[::1]:6379"),
        (f"test[one\\n{TOKEN}]", "test[one\\n***]"),
        (f"/v1?auth=token%20{TOKEN}", "/v1?auth=token%20***"),
        ("/home/ada/bot/tests/test_a.py::test_b", "~/bot/tests/test_a.py::test_b"),
        ("file:///Users/grace/home/x", "file://~/home/x"),
        ("C:\\Users\\Ada Lovelace\\bot", "~\\bot"),
        (
            'login[{"user": "ada", "password": "hunter2"}]',
            'login[{"user": "ada", "password": "***"}]',
        ),
    ],
)
def test_only_the_private_part_goes(text, masked):
    assert mask(text) == masked


@pytest.mark.parametrize(
    "name",
    [
        "tests/home/test_users.py::test_password_reset[ada@example.org]",
        "GET /users/17 needs a bearer token",
        "task-runner-" + "a" * 40,
        "https://localhost:8080?to=ada@example.org",
        "https://app:${PASSWORD}@localhost",
        "docker://python:3.11@sha256:" + "0f" * 32,
        'parses {"name": "a long name"}',
        "test_region[ASIA-192.0.2.17]",
    ],
)
def test_an_ordinary_name_is_left_alone(name):
    assert (mask(name), mask_ids([name])) == (name, {})


def test_an_id_with_a_token_does_not_depend_on_the_others():
    one, other = f"test[{TOKEN}]", f"test[{OTHER_TOKEN}]"
    assert mask_ids([one, other]) == mask_ids([one]) | mask_ids([other])


def test_nothing_is_left_that_confirms_a_password_or_a_user():
    for form in "t[db://app:{}@host]", "t[/home/{}/x]", "t[Bearer {}-0123456789abcdef]":
        (one,), (other,) = (mask_ids([form.format(word)]).values() for word in ("ada", "grace"))
        assert one == other


@given(st.lists(st.sampled_from(["/home/a", "/home/b", "/home/c", "~", "~ #2", "/home/a #2"])))
def test_ids_stay_distinct_in_any_order(ids):
    renamed = mask_ids(ids)
    assert len({renamed.get(each, each) for each in ids}) == len(set(ids))
    assert mask_ids(reversed(ids)) == renamed
