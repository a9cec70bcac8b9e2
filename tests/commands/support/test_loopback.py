import pytest

from kya.commands.support.loopback import names_loopback


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:9", "127.0.0.1:80", "[::1]", "[::1]:80"])
def test_a_loopback_name_passes_on_any_port(host):
    assert names_loopback([host])


@pytest.mark.parametrize(
    "host",
    ["", "example.org", "localhost.example.org", "localhost:80@example.org", "[::1].example.org"],
)
def test_a_name_that_only_begins_like_one_is_refused(host):
    assert not names_loopback([host])


def test_a_request_has_to_name_exactly_one_host():
    assert not names_loopback([])
    assert not names_loopback(["localhost", "example.org"])
