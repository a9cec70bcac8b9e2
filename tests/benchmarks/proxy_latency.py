"""What `kya record` adds to a tool call: the same calls, with and without the proxy.

python tests/benchmarks/proxy_latency.py [CALLS]
"""

import json
import statistics
import subprocess
import sys
import time
from tempfile import TemporaryDirectory

KYA = [sys.executable, "-m", "kya.commands.cli"]
# It answers at once, so that the proxy's share is all that there is to see.
SERVER = """
import json, sys
for line in sys.stdin.buffer:
    reply = {"jsonrpc": "2.0", "id": json.loads(line)["id"], "result": {"content": []}}
    print(json.dumps(reply), flush=True)
"""


def round_trips(command, calls, pause):
    """Return each call's milliseconds. Every call has SQL of its own to parse."""
    times = []
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        for number in range(calls):
            sql = f"SELECT region, sum(amount) FROM shop.orders WHERE id > {number} GROUP BY 1"
            params = {"name": "query", "arguments": {"sql": sql}}
            call = {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}
            began = time.perf_counter()
            server.stdin.write(json.dumps(call).encode() + b"\n")
            server.stdin.flush()
            assert json.loads(server.stdout.readline())["id"] == number
            times.append((time.perf_counter() - began) * 1000)
            time.sleep(pause)
    return times[1:]  # the first waits for start-up


def calls_recorded(ledger, version):
    policy = f"{ledger}/agents/bot/policy.json"
    asked = ["detect", "--subject", f"bot@{version}", "--policy", policy, "--json"]
    found = subprocess.run([*KYA, *asked, "--ledger", ledger], capture_output=True)
    return sum(run["counts"]["ok"] for run in json.loads(found.stdout)["runs"])


def main(calls=3000):
    server = [sys.executable, "-c", SERVER]
    cases = {
        "2 ms apart": (0.002, []),
        "back to back": (0, []),
        "--fail-closed": (0, ["--fail-closed"]),
    }
    with TemporaryDirectory() as folder:
        ledger = f"{folder}/ledger"
        subprocess.run([*KYA, "init", ledger], check=True, capture_output=True)
        for version, (name, (pause, flags)) in enumerate(cases.items()):
            about = ["--ledger", ledger, "--subject", f"bot@{version}"]
            claim = [*KYA, "claim", *about, "--reads-with", "query"]
            subprocess.run(claim, check=True, capture_output=True)
            direct = statistics.median(round_trips(server, calls, pause))
            through = round_trips([*KYA, "record", *about, *flags, "--", *server], calls, pause)
            assert calls_recorded(ledger, version) == calls
            added = statistics.median(through) - direct
            slowest = statistics.quantiles(through, n=100)[-1]
            print(f"{name:14} adds {added:.2f} ms at the median; 99% take under {slowest:.2f} ms")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
