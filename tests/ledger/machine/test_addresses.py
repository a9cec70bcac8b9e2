"""No command prints a password or a token, however its URL was mistyped."""

import pytest

from kya.ledger.machine.addresses import Address
from tests.postgres import free_port

SECRET = "hunter2"


@pytest.mark.parametrize(
    ("given", "kind", "shown"),
    [
        ("evidence/a:b", "path", "evidence/a:b"),
        (" HTTPS://example.org/ledger/\n", "server", "https://example.org/ledger"),
        ("postgresql:///evidence", "database", "postgresql:///evidence"),
        ("postgres://kya:p%40ss@db:5/evidence", "database", "postgres://kya@db:5/evidence"),
        (
            "postgresql://db/x?password=a&sslmode=require&ssl%70assword=b",
            "database",
            "postgresql://db/x?sslmode=require",
        ),
    ],
)
def test_an_address_is_shown_without_its_secrets(given, kind, shown):
    address = Address.of(given)
    assert (address.kind, str(address)) == (kind, shown)
    assert "p%40ss" not in repr(address)


@pytest.mark.parametrize(
    "url",
    [
        *(
            f"postgresql://kya:{password}@HERE/x"
            for password in (SECRET, f"a@{SECRET}", f"a/{SECRET}", f"%{SECRET}", f"a {SECRET}")
        ),
        f"postgresql://kya:a#{SECRET}@HERE/x",
        f"postgresql://HERE/x?password={SECRET}",
        f"postgresql://HERE/x?password=a&{SECRET}",
        f"postgresql://HERE/x?password=a&{SECRET}=b",
        f"postgresql://HERE/x?pasword={SECRET}",
        f"postgresql+psycopg://kya:{SECRET}@HERE/x",
        f"postgresql:/kya:{SECRET}@HERE/x",
        f"host=HERE password={SECRET}",
        f"http://kya:{SECRET}@HERE",
        f"http://HERE/?token={SECRET}",
    ],
)
def test_no_refusal_shows_the_password(kya, url):
    url = url.replace("HERE", f"127.0.0.1:{free_port()}")
    kya("init", "here")
    for words in (("head", "--ledger", url), ("init", url), ("mirror", "here", url)):
        ran = kya(*words, "--json", code=1)
        assert SECRET not in ran.out + ran.err
