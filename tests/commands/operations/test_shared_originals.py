"""KYA_ORIGINALS: a shared folder, and a bucket on a real S3 server on loopback."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path
from uuid import uuid4

import pytest

from tests.commands.operations.imports.made_logs import NOW, imported, junit

__all__ = ["imported"]

fsspec = pytest.importorskip("fsspec")

_PORTS = ("master", "volume", "filer", "s3")
_KEY, _SECRET = "dummy-key", "dummy-secret"


def free_ports(count):
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [each.getsockname()[1] for each in sockets]


@pytest.fixture(scope="module")
def s3_server(tmp_path_factory):
    if not shutil.which("weed"):
        pytest.skip("needs seaweedfs")
    folder, ports = tmp_path_factory.mktemp("s3"), free_ports(8)
    identity = {"name": "ci", "credentials": [{"accessKey": _KEY, "secretKey": _SECRET}]}
    (folder / "s3.json").write_text(
        json.dumps({"identities": [{**identity, "actions": ["Admin"]}]})
    )
    flags = [f"-{name}.port={port}" for name, port in zip(_PORTS, ports[:4], strict=True)]
    flags += [f"-{name}.port.grpc={port}" for name, port in zip(_PORTS, ports[4:], strict=True)]
    flags += [
        "-ip=127.0.0.1",
        "-ip.bind=127.0.0.1",
        "-s3.port.iceberg=0",
        "-master.telemetry=false",
    ]
    flags += [
        "-dir=.",
        "-s3",
        "-s3.config=s3.json",
        "-master.volumeSizeLimitMB=8",
        "-volume.max=99",
    ]
    flags += ["-master.raftHashicorp", "-volume.minFreeSpace=0"]
    with (
        (folder / "log").open("wb") as log,
        subprocess.Popen(["weed", "server", *flags], cwd=folder, stdout=log, stderr=log) as server,
    ):
        try:
            for _ in range(900):
                with socket.socket() as probe:
                    if server.poll() is not None or not probe.connect_ex(("127.0.0.1", ports[3])):
                        break
                time.sleep(0.1)
            assert server.poll() is None, (folder / "log").read_text()[-2000:]
            yield f"http://127.0.0.1:{ports[3]}"
        finally:
            server.kill()


@pytest.fixture
def bucket(kya, s3_server, monkeypatch, tmp_path):
    settings = {
        "AWS_ENDPOINT_URL": s3_server,
        "AWS_ENDPOINT_URL_S3": s3_server,
        "AWS_ACCESS_KEY_ID": _KEY,
        "AWS_SECRET_ACCESS_KEY": _SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": str(tmp_path / "none"),
        "AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "none"),
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    for name in "AWS_PROFILE", "AWS_SESSION_TOKEN":
        monkeypatch.delenv(name, raising=False)
    name = uuid4().hex
    fsspec.filesystem("s3", skip_instance_cache=True).mkdir(name)
    monkeypatch.setenv("KYA_ORIGINALS", f"s3://{name}/logs")
    return f"s3://{name}/logs"


@pytest.fixture
def folder(kya, monkeypatch, tmp_path):
    (tmp_path / "share").mkdir()
    monkeypatch.setenv("KYA_ORIGINALS", str(tmp_path / "share"))
    return str(tmp_path / "share")


@pytest.fixture(params=["folder", "bucket"])
def store(request):
    return request.getfixturevalue(request.param)


def files_of(store):
    return fsspec.url_to_fs(store, use_listings_cache=False, skip_instance_cache=True)[0]


def test_a_log_outlives_its_runner_until_it_is_erased(kya, store, imported, monkeypatch):
    result = imported(junit("run.xml", {"a": "pass"}))
    original, rejudge = result["original"], ("campaign", "rejudge", result["campaign"])
    assert [Path(each).name for each in files_of(store).find(store)] == [original]
    assert list(Path(".kya/originals").glob("[!.]*")) == []
    assert kya("audit", "--json").json["originals"] == 1
    kya("export", "--out", "bare.jsonl")
    kya(*rejudge, "--ledger", "bare.jsonl")
    kya("export", "--with-originals", "--out", "full.jsonl")
    kya("mirror", ".kya", "copy")
    with monkeypatch.context() as patch:
        patch.delenv("KYA_ORIGINALS")
        kya(*rejudge, code=2)
        kya(*rejudge, "--ledger", "full.jsonl")
        kya(*rejudge, "--ledger", "copy")
        assert "no file was here" in kya("erase", original, "--reason", "asked", *NOW).out
    assert kya("erase", original, "--reason", "asked", *NOW, "--json").json["deleted"]
    assert files_of(store).find(store) == []
    assert "erased" in kya(*rejudge, code=2).out


def test_a_log_that_was_altered_there_is_tampering(kya, store, imported):
    result = imported(junit("run.xml", {"a": "fail"}))
    files_of(store).pipe(f"{store}/{result['original']}", b"other")
    kya("audit", code=3)
    kya("campaign", "rejudge", result["campaign"], code=3)


def test_originals_from_before_it_was_set_are_still_read(kya, imported, monkeypatch):
    result = imported(junit("run.xml", {"a": "pass"}))
    Path("share").mkdir()
    monkeypatch.setenv("KYA_ORIGINALS", "share")
    kya("campaign", "rejudge", result["campaign"])
    assert list(Path("share").iterdir()) == []


def refuses_to_commit(kya):
    head = kya("head").out
    said = kya("import", junit("next.xml", {"b": "pass"}, hour=13), "--agent", "bot", *NOW, code=1)
    assert "KYA_ORIGINALS" in said.err and kya("head").out == head
    assert list(Path(".kya/originals").glob("[!.]*")) == []


def test_a_refused_upload_commits_nothing(kya, bucket, imported, monkeypatch):
    result = imported(junit("run.xml", {"a": "pass"}))
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    refuses_to_commit(kya)
    kya("campaign", "rejudge", result["campaign"], code=1)
    head = kya("head").out
    kya("erase", result["original"], "--reason", "asked", *NOW, code=1)
    assert kya("head").out == head


def test_a_mistyped_bucket_is_no_empty_one(kya, bucket, imported, monkeypatch):
    result = imported(junit("run.xml", {"a": "pass"}))
    monkeypatch.setenv("KYA_ORIGINALS", "s3://mistyped")
    assert "no bucket mistyped" in kya("campaign", "rejudge", result["campaign"], code=1).err


def test_a_share_that_is_not_mounted_is_not_made(kya, folder, imported):
    Path(folder).rmdir()
    refuses_to_commit(kya)
    assert not Path(folder).exists()


@pytest.mark.parametrize(("mode", "expected"), [(0o700, 0o600), (0o775, 0o640)])
def test_only_the_folders_group_may_read(folder, imported, mode, expected):
    Path(folder).chmod(mode)
    original = imported(junit("run.xml", {"a": "pass"}))["original"]
    assert Path(folder, original).stat().st_mode & 0o777 == expected


@pytest.mark.parametrize("given", ["memory://logs", "s3://key:hunter2@bucket", "s3://"])
def test_an_address_that_would_lose_or_leak_is_refused(kya, imported, monkeypatch, given):
    monkeypatch.setenv("KYA_ORIGINALS", given)
    said = kya("head", code=1).err
    assert "KYA_ORIGINALS is a folder" in said and "hunter2" not in said
