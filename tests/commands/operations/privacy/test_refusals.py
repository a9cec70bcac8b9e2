"""No command signs a secret."""

import json
from pathlib import Path

import pytest

from kya import commands
from kya.commands.support.starters import starter_manifest
from kya.ledger import RefusedError, sign
from kya.ledger.records.result_tables import RESULT_TABLE
from tests.commands.operations.privacy.test_masking import TOKEN
from tests.ledger.support import NOW, hashed, key

URL = "postgresql://app:hunter2@db.example/x"


@pytest.mark.parametrize("secret", [TOKEN, URL, '{"api_key": "hunter2"}', f"BEARER {TOKEN[4:]}"])
@pytest.mark.parametrize(
    "words",
    [
        ("correct", "2", "--reason", "it ran with {}"),
        ("key", "grant", "ledger", "--name", "{}"),
        ("append", "secret.json"),
    ],
)
def test_a_command_refuses_a_secret_and_does_not_repeat_it(kya, words, secret):
    kya("init")
    kya("append", ".kya/manifest.json")
    Path("secret.json").write_text(json.dumps(starter_manifest("bot", NOW, version=secret)))
    head = kya("head").out
    said = kya(*(word.format(secret) for word in words), code=1).err
    assert "holds a secret" in said
    assert "hunter2" not in said
    assert TOKEN[4:] not in said
    assert kya("head").out == head


def test_an_original_may_hold_a_secret_and_an_id_may_not(world):
    world.run()
    commands.report_incident(world.ledger, world.subject, "high", f"it printed {TOKEN}")
    kept = world.ledger.originals.digests()
    with pytest.raises(RefusedError, match=r"payload\.id of a .* holds a secret"):
        world.report(TOKEN)
    assert world.ledger.originals.digests() == kept


def test_digests_keys_and_talk_about_secrets_are_signed():
    payload = {
        "schema": "example/v1",
        "texts": [hashed(1), key("a").public.pem, "the bearer of a password", "https://a:***@b"],
        "results": {"leak_secret": "not-tested"},
        "proof": {"signature": f"a-hf_{'b' * 34}-c"},
    }
    assert sign(payload, key("a"))["payload"] == payload


def test_the_hashes_in_a_result_table_may_happen_to_look_like_a_token():
    marks = f"a-hf_{'b' * 35}-c"
    assert sign({"schema": RESULT_TABLE, "executions": marks}, key("a"))
    with pytest.raises(RefusedError, match="holds a secret"):
        sign({"schema": RESULT_TABLE, "ids": [marks]}, key("a"))
    with pytest.raises(RefusedError, match="holds a secret"):
        sign({"schema": "example/v1", "executions": marks}, key("a"))
