"""A real dashboard in a thread, and its pages as a reader sees them."""

import html
import json
import re
import shutil
import threading
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

import pytest

from kya.commands.support.starters import trust_anchor
from kya.commands.ui.dashboard import Dashboard
from kya.commands.ui.reopening import Reopener
from kya.commands.ui.server import LOOPBACK, DashboardServer
from kya.ledger import Ledger
from kya.ledger.machine.addresses import Address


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
        self.token = server.dashboard.token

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
    source = ledger and Reopener(Address.of(ledger.name), lambda: ledger)
    with DashboardServer(Dashboard(source, policies, pin, now), 0) as server:
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        try:
            yield Site(server)
        finally:
            server.shutdown()
            thread.join()
            if source:
                source.close()


@contextmanager
def dashboard(*policies):
    with Ledger(".kya") as ledger, showing(ledger, policies) as site:
        yield site


def shows(kya, site, agent, policy):
    """Return `kya currency`'s answer, once both pages give it and name that policy."""
    reliable = kya("currency", "--subject", agent, "--policy", policy, code=None).code == 0
    page, (row,) = site.get(f"/agent?id={agent}"), site.get(f"/?name={agent}").rows
    assert (page.answer[0] == "good") == row[1].startswith("Reliable") == reliable
    assert f"The build {agent}@1 is judged by your policy {policy}." in page.text
    assert f"{agent}@1" in row[0] and str(policy) in row[1]
    return reliable


def saved(path, document):
    path.write_text(json.dumps(document))
    return path


def requirements_file(*requirements, agent="bot", name="kya.toml"):
    """Write a policy that trusts the default key of the ledger in `.kya`."""
    with Ledger(".kya") as ledger:
        key = trust_anchor(ledger.keys.load().public, "self")["publicKey"]
    parts = [f'agent = "{agent}"'] if agent else []
    parts.append(f'[[trust]]\nname = "vendor CI"\nrole = "self"\nkey = """{key}"""')
    Path(name).write_text("\n\n".join([*parts, *(f"[[require]]\n{r}" for r in requirements)]))
    return Path(name)


@contextmanager
def chromium():
    playwright = pytest.importorskip("playwright.sync_api", reason="needs the playwright package")
    if not shutil.which("chromium"):
        pytest.skip("needs Chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"))
