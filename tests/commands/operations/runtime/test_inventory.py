import hashlib
import json
import os
from datetime import timedelta

import pytest

from kya.commands.operations.runtime.inventory import Declared, inspect, probe
from kya.ledger.format.canonical import digest
from kya.ledger.format.errors import RefusedError
from tests.commands.connectors.agents.doubles import bare_machine, script

NOW = "2026-01-02T03:04:05.000Z"


@pytest.fixture
def programs(tmp_path, monkeypatch):
    return bare_machine(tmp_path, monkeypatch)


def test_probe_reports_each_program(programs):
    body = (
        "print('banner\\n\\x1b[1m9.9\\n 2.1.0 (Claude Code)\\r' * (sys.argv[1:] == ['--version']))"
    )
    script(programs / "claude", body)
    assert probe() == [
        {
            "id": "claude",
            "status": "available",
            "version": "2.1.0 (Claude Code)",
            "quality": "unmeasured",
        },
        {"id": "codex", "status": "not-installed", "version": None, "quality": "unmeasured"},
    ]


@pytest.mark.parametrize(
    "body",
    ["print('1.2'); sys.exit(1)", "print('none')", "print('1.2' * 60)", "print('1.2\\n' * 2000)"],
)
def test_a_bad_version_is_a_failed_probe(programs, body):
    script(programs / "codex", body)
    assert (probe()[1]["status"], probe()[1]["version"]) == ("probe-failed", None)


def test_probe_prefers_path_and_then_the_newest_node(programs, tmp_path):
    for node in ("9.0.0", "22.1.0", "22.0.9"):
        folder = tmp_path / f"home/.nvm/versions/node/v{node}/bin"
        script(folder / "codex", f"print({node!r}, os.environ['PATH'].startswith({str(folder)!r}))")
    assert probe()[1]["version"] == "22.1.0 True"
    script(programs / "codex", "print('0.1')")
    assert probe()[1]["version"] == "0.1"


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    (folder / ".claude").mkdir(parents=True)
    for name in ("mcp.json", "CLAUDE.md", ".claude/settings.json", "agent.py"):
        (folder / name).write_text(f"private words of {name}")
    return folder


def system(folder, *include):
    return inspect(folder, NOW, Declared(), include)["manifest"]["system"]


def test_inspect_hashes_the_known_files_in_order(project):
    result = inspect(project, NOW, Declared())
    files = result["inventory"]["files"]
    content = b"private words of CLAUDE.md"
    assert [file["path"] for file in files] == ["CLAUDE.md", ".claude/settings.json", "mcp.json"]
    assert files[0] == {
        "path": "CLAUDE.md",
        "bytes": 26,
        "digest": hashlib.sha256(content).hexdigest(),
    }
    manifest = result["manifest"]
    assert manifest["system"]["artifactDigest"] == digest(files)
    assert manifest["system"]["configDigest"] == digest(files[1:])
    assert manifest["agent"]["id"] == "agent:local-inventory"
    assert manifest["expiresAt"] == "2026-01-03T03:04:05.000Z"
    assert result["inventory"]["errors"] == []
    assert "private words" not in json.dumps(result)


def test_files_that_cannot_be_hashed_are_listed(project, tmp_path):
    (tmp_path / "outside").write_text("x")
    (project / "package.json").symlink_to(tmp_path / "outside")
    os.mkfifo(project / "AGENTS.md")
    (project / "CLAUDE.md").write_bytes(b"x" * 65_537)
    (project / "mcp.json").write_bytes(b"x" * 65_536)
    (project / ".codex").symlink_to(".codex")
    inventory = inspect(project, NOW, Declared())["inventory"]
    assert [file["path"] for file in inventory["files"]] == [".claude/settings.json", "mcp.json"]
    assert [(error["path"], error["reason"].split(":")[0]) for error in inventory["errors"]] == [
        ("package.json", "it leads outside the folder"),
        ("AGENTS.md", "it is not a regular file"),
        ("CLAUDE.md", "it is larger than 65,536 bytes"),
        (".codex/config.toml", "it cannot be read"),
    ]


def test_an_included_file_binds_the_manifest_however_it_is_spelled(project):
    before = system(project, "agent.py")
    assert before == system(project, "./agent.py", str(project / "agent.py"), "CLAUDE.md")
    (project / "agent.py").write_text("changed")
    assert system(project, "agent.py")["artifactDigest"] != before["artifactDigest"]
    assert system(project, "agent.py")["configDigest"] == before["configDigest"]


@pytest.mark.parametrize("name", ["absent.py", ".claude", ".."])
def test_an_included_file_that_cannot_be_hashed_is_refused(project, name):
    with pytest.raises(RefusedError, match=f"--include {name}"):
        system(project, name)


def test_declared_names_reach_the_manifest(project):
    declared = Declared("helpdesk", "2", "small", "loop", "3", "team:support", timedelta(days=7))
    manifest = inspect(project, NOW, declared)["manifest"]
    assert manifest["agent"] == {"id": "helpdesk", "name": "helpdesk", "version": "2"}
    assert manifest["principal"] == {"id": "team:support"}
    names = [manifest["system"][name] for name in ("model", "harness", "harnessVersion")]
    assert (names, manifest["expiresAt"][:10]) == (["small", "loop", "3"], "2026-01-09")


def test_bad_input_is_refused(project):
    with pytest.raises(RefusedError, match="not a folder"):
        inspect(project / "absent", NOW, Declared())
    with pytest.raises(RefusedError, match=r"system\.model"):
        inspect(project, NOW, Declared(model=""))
