"""A real dashboard in a thread, and its pages as a reader sees them."""

import html
import json
import re
import shutil
import threading
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection

import pytest

from kya.commands.ui.dashboard import Dashboard
from kya.commands.ui.server import LOOPBACK, DashboardServer


@dataclass(frozen=True)
class Shown:
    status: int
    html: str

    @property
    def text(self):
        return _text(self.html.partition("<body>")[2] or self.html)

    @property
    def answer(self):
        """The tone and the words of the page's verdict."""
        return re.search(r'class="answer (\w+)">([^<]*)', self.html).groups()

    @property
    def has_green(self):
        return bool(re.search(r'class="[^"]*\bgood\b', self.html))

    @property
    def rows(self):
        found = (re.findall("(?s)<td.*?</td>", row) for row in self.html.split("<tr>"))
        return [list(map(_text, cells)) for cells in found if cells]

    @property
    def links(self):
        found = re.findall(r'<a href="(/[^"]*)"[^>]*>(.*?)</a>', self.html)
        return [(_text(label), html.unescape(address)) for address, label in found]


def _text(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", "", markup)).split())


class Site:
    def __init__(self, server):
        self.url, self.port = server.url, server.server_port

    def get(self, path, status=200, *, method="GET", body=None, headers=None):
        with closing(HTTPConnection(LOOPBACK, self.port, timeout=60)) as connection:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            shown = Shown(response.status, response.read().decode())
        assert status in (None, shown.status), f"{path}: {shown.text}"
        return shown

    def upload(self, content, status=200):
        heading = b'--cut\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
        form = {"Content-Type": "multipart/form-data; boundary=cut"}
        body = heading + content + b"\r\n--cut--\r\n"
        return self.get("/claimed", status, method="POST", body=body, headers=form)

    def crawl(self):
        """Follow one link of each form, and return the paths that were reached."""
        seen, waiting = set(), ["/"]
        while waiting:
            address = waiting.pop()
            if (form := re.sub("=[^&]*", "", address)) not in seen:
                seen.add(form)
                waiting += [link for _, link in self.get(address).links if "at=" not in address]
        return {form.partition("?")[0] for form in seen}


@contextmanager
def showing(ledger, policies=(), pin=None, now=None):
    with DashboardServer(Dashboard(ledger, policies, pin, now), 0) as server:
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        try:
            yield Site(server)
        finally:
            server.shutdown()
            thread.join()


def saved(path, document):
    path.write_text(json.dumps(document))
    return path


@contextmanager
def chromium():
    playwright = pytest.importorskip("playwright.sync_api", reason="needs the playwright package")
    if not shutil.which("chromium"):
        pytest.skip("needs Chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"))
