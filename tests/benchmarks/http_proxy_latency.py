"""What `kya record --url` adds to a tool call: the same calls, with and without the proxy.

python -m tests.benchmarks.http_proxy_latency [CALLS]
"""

import json
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from http.client import HTTPConnection
from tempfile import TemporaryDirectory

from tests.benchmarks.proxy_latency import KYA, calls_recorded

# It answers at once and in one write, so that the proxy's share is all that there is to see.
SERVER = r"""
import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    def do_POST(self):
        call = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body = json.dumps({"jsonrpc": "2.0", "id": call["id"], "result": {"content": []}})
        head = f"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
        self.wfile.write(f"{head}\r\n\r\n{body}".encode())
server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(f"http://127.0.0.1:{server.server_port}/mcp", flush=True)
server.serve_forever()
"""


@contextmanager
def listening(command):
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().split()[-1]
        finally:
            process.terminate()


def round_trips(url, calls, pause):
    """Return each call's milliseconds. Every call has SQL of its own to parse."""
    times, connection = [], HTTPConnection(url.split("/")[2])
    for number in range(calls):
        sql = f"SELECT region, sum(amount) FROM shop.orders WHERE id > {number} GROUP BY 1"
        params = {"name": "query", "arguments": {"sql": sql}}
        call = {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}
        began = time.perf_counter()
        connection.request("POST", "/mcp", json.dumps(call).encode())
        assert json.load(connection.getresponse())["id"] == number
        times.append((time.perf_counter() - began) * 1000)
        time.sleep(pause)
    connection.close()
    return times[1:]  # the first waits for start-up


def main(calls=1000):
    cases = {
        "2 ms apart": (0.002, []),
        "back to back": (0, []),
        "--fail-closed": (0, ["--fail-closed"]),
    }
    with TemporaryDirectory() as folder, listening([sys.executable, "-c", SERVER]) as server:
        ledger = f"{folder}/ledger"
        subprocess.run([*KYA, "init", ledger], check=True, capture_output=True)
        for version, (name, (pause, flags)) in enumerate(cases.items()):
            about = ["--ledger", ledger, "--subject", f"bot@{version}"]
            claim = [*KYA, "claim", *about, "--reads-with", "query"]
            subprocess.run(claim, check=True, capture_output=True)
            direct = statistics.median(round_trips(server, calls, pause))
            with listening([*KYA, "record", *about, *flags, "--url", server, "--port=0"]) as proxy:
                through = round_trips(proxy, calls, pause)
            assert calls_recorded(ledger, version) == calls
            added = statistics.median(through) - direct
            slowest = statistics.quantiles(through, n=100)[-1]
            print(f"{name:14} adds {added:.2f} ms at the median; 99% take under {slowest:.2f} ms")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
