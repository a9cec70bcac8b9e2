"""Published files behind a host that has habits of its own."""

from contextlib import closing

import pytest

from kya.commands.operations.transparency.publishing import publish
from kya.ledger import StorageError
from kya.ledger.exchange.published import Published
from kya.ledger.machine.addresses import Address
from tests.ledger.support import grow, new_ledger, receipt
from tests.witnessing import Quiet, web_server


def test_a_home_page_in_place_of_a_missing_file_is_no_alarm(tmp_path):
    site = tmp_path / "site"

    class OnePageHost(Quiet):
        def do_GET(self):  # noqa: N802
            file = site / self.path[1:]
            self.send_response(200)
            self.end_headers()
            self.wfile.write(file.read_bytes() if file.is_file() else b"\n<!DOCTYPE html><p>Hello")

    with (
        new_ledger(tmp_path / "ledger") as ledger,
        web_server(OnePageHost) as url,
        closing(Published(Address.of(url))) as published,
    ):
        grow(ledger)
        publish(ledger, site)
        size = published.checkpoint([]).size
        before = list(published.events(0, size, size))

        (site / f"records/000.p/{size}").unlink()
        with pytest.raises(StorageError, match="copy the checkpoint last"):
            list(published.events(0, size, size))

        ledger.append([receipt(number) for number in range(100, 356)])
        publish(ledger, site)
        assert list(published.events(0, size, size)) == before
