"""`kya record`, as a process between a client and a server."""

import asyncio
import json
import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from tests.samples import SAMPLES

RECORD = [sys.executable, "-m", "kya.commands.cli", "record", "--subject", "bot@1"]
POLICY = ".kya/agents/bot/policy.json"
CALL = b'{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"query"}}\n'
# Plays the server's half of a capture, and fails if the client's half differs by a byte.
REPLAYER = """
import json, sys
for entry in map(json.loads, open(sys.argv[1], "rb")):
    line = entry["line"].encode() + b"\\n"
    if entry["from"] == "server":
        sys.stdout.buffer.write(line); sys.stdout.flush()
    else:
        assert sys.stdin.buffer.readline() == line
assert sys.stdin.buffer.read() == b""
"""


@pytest.fixture
def detect(kya):
    kya("init")
    kya("claim", "--subject", "bot@1", "--reads-with", "query")
    kya("policy", "observer", POLICY, "assessor", "--routing-enforced-by", "the test")
    return lambda: kya("detect", "--subject", "bot", "--policy", POLICY, "--json", code=None).json


def start(*command, flags=(), **options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*RECORD, *flags, "--", *command], **pipes, **options)


def send(proxy, line):
    proxy.stdin.write(line)
    proxy.stdin.flush()


@pytest.mark.parametrize(
    ("revision", "flags"),
    [("2025-11-25", []), ("2026-07-28", []), ("2026-07-28", ["--fail-closed"])],
)
def test_each_revision_passes_byte_for_byte_and_every_call_is_recorded(detect, revision, flags):
    capture = SAMPLES / f"mcp-{revision}.jsonl"
    with start(sys.executable, "-c", REPLAYER, capture, flags=flags) as proxy:
        for entry in map(json.loads, capture.read_bytes().splitlines()):
            line = entry["line"].encode() + b"\n"
            if entry["from"] == "client":
                send(proxy, line)
            else:
                assert proxy.stdout.readline() == line
        assert (proxy.communicate(), proxy.returncode) == ((b"", b""), 0)
    (run,) = detect()["runs"]
    assert (run["coverage"], run["counts"]) == (
        "observed",
        {"calls": 11, "ok": 7, "error": 3, "other": 1},
    )
    stored = b"".join(path.read_bytes() for path in Path(".kya").rglob("*") if path.is_file())
    assert (b"jane@example.org" in stored, b"sk-demo" in stored) == (False, False)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_between_the_official_client_and_server(detect, mode):
    Path("server.py").write_text(
        "from mcp.server.mcpserver import MCPServer\n"
        "server = MCPServer('echo')\n"
        "@server.tool()\n"
        "def query(text: str) -> str:\n"
        "    return text\n"
        "server.run()\n"
    )
    command, *words = *RECORD, "--text-argument=query.text", "--", sys.executable, "server.py"
    text = "Zoë\u2028" * 30_000

    async def session():
        server = StdioServerParameters(
            command=command, args=words, env={"KYA_HEAD_MARKS": ".marks"}
        )
        async with Client(server, mode=mode) as client:
            return await client.call_tool("query", {"text": text})

    assert asyncio.run(session()).content[0].text == text
    found = detect()
    assert (found["status"], found["runs"][0]["counts"]["ok"]) == ("VERIFIED", 1)


def test_broken_lines_pass_unchanged_and_show_as_a_gap(detect):
    traffic = CALL + b"\xff\xfe not json\r\n\n" + b'{"method":"a","method":"b"}\n' + b'{"cut'
    with start("cat") as proxy:
        assert proxy.communicate(traffic)[0] == traffic
    found = detect()
    assert found["status"] == "UNVERIFIED"
    assert any("from the client could not be read" in gap for gap in found["gaps"])


def test_failing_closed_holds_back_a_line_that_cannot_be_recorded(detect):
    with start("sh", "-c", "cat > received", flags=["--fail-closed"]) as proxy:
        assert b"could not be read" in proxy.communicate(b"not json\n" + CALL)[1]
    assert (
        proxy.returncode,
        b"json" in b"".join(p.read_bytes() for p in Path().glob("received")),
    ) == (1, False)


def test_a_dead_server_ends_the_session_with_its_code_and_shows_as_a_gap(detect):
    with start("sh", "-c", "read line; exit 7") as proxy:
        send(proxy, CALL)
        assert (proxy.stdout.read(), proxy.wait()) == (b"", 7)
    assert "stopped by itself, with exit code 7" in detect()["gaps"][0]


def test_a_server_that_cannot_start_is_named(detect):
    with start("./no-such-server") as proxy:
        assert b"cannot start ./no-such-server" in proxy.communicate()[1]
    assert (proxy.returncode, "did not start" in detect()["gaps"][0]) == (1, True)


@pytest.mark.parametrize(
    ("ending", "status"), [(signal.SIGTERM, "VERIFIED"), (signal.SIGKILL, "UNVERIFIED")]
)
def test_a_signal_closes_the_run_and_a_kill_leaves_it_open(detect, ending, status):
    with start("cat", flags=["--fail-closed"]) as proxy:
        send(proxy, CALL)
        assert proxy.stdout.readline() == CALL
        proxy.send_signal(ending)
        proxy.wait()
    found = detect()
    assert (found["status"], found["runs"][0]["counts"]["calls"]) == (status, 1)


@pytest.mark.parametrize("kill", [os.kill, os.killpg])
@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_no_server_outlives_the_proxy(detect, kill, ending):
    # A launcher, and under it a server that ignores both the end of its input and SIGTERM.
    stubborn = "sh -c 'trap \"\" TERM; echo $$; exec sleep 600' & wait"
    with start("sh", "-c", stubborn, start_new_session=True) as proxy:
        server = int(proxy.stdout.readline())
        try:
            kill(proxy.pid, ending)
            assert proxy.communicate(timeout=60)[1] == b""  # the server holds stderr while it lives
        except subprocess.TimeoutExpired:
            os.kill(server, signal.SIGKILL)
            raise


@pytest.mark.parametrize(("flags", "forwarded"), [([], CALL), (["--fail-closed"], b"")])
def test_a_disk_that_takes_nothing_stops_traffic_only_if_asked(detect, flags, forwarded):
    def forbid_writing():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    with start("cat", flags=flags, preexec_fn=forbid_writing) as proxy:
        out, err = proxy.communicate(CALL)
    assert (out, proxy.returncode, err[:4]) == (forwarded, len(flags), b"kya:")
    assert detect()["status"] == "UNVERIFIED"


def test_the_server_is_not_given_the_keys(detect):
    secrets = {**os.environ, "KYA_KEY": Path(".kya/keys/assessor.key").read_text(), "OTHER": "1"}
    with start("env", env=secrets) as proxy:
        seen = proxy.communicate()[0]
    assert (b"OTHER=1" in seen, b"KYA_" in seen) == (True, False)


def test_the_gate_states_the_status_of_a_build_with_only_a_claim_and_recordings(kya):
    Path("runtime.toml").write_text("[runtime]\nverified = true\n")
    about = "--subject", "bot@1", "--policy", "runtime.toml"
    kya("init")
    kya("claim", "--subject", "bot@1", "--reads-with", "query")
    kya("policy", "observer", "runtime.toml", "assessor", "--role=self", "--routing-enforced-by=x")
    assert "UNVERIFIED" in kya("currency", *about, code=2).out
    with start("cat") as proxy:
        proxy.communicate(CALL)
    kya("pin", "--out", "gate.pin")
    for said in kya("currency", *about).out, kya("check", *about, "--pin", "gate.pin").out:
        assert "VERIFIED" in said.replace("UNVERIFIED", "")
