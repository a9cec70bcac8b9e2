"""A real PostgreSQL server from Debian's package, on a free port, in a folder of its own."""

import itertools
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest

PASSWORD = "s3cret-pw"
_NUMBERS = itertools.count()


def programs():
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    return found[-1] and Path(found[-1]).resolve().parent


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Cluster:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.data = folder / "data"

    def url(self, database, user="owner", password=PASSWORD):
        return f"postgresql://{user}:{password}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        name = f"ledger{next(_NUMBERS)}"
        sql(self.url("postgres"), f"CREATE DATABASE {name}")
        return self.url(name)

    def new_role(self, url):
        """Return a new role's name, and its URL for the same database."""
        name = f"role{next(_NUMBERS)}"
        sql(url, f"CREATE ROLE {name} LOGIN PASSWORD '{PASSWORD}'")
        return name, url.replace("//owner:", f"//{name}:")

    def initialise(self):
        (self.folder / "password").write_text(PASSWORD)
        login = ["-U", "owner", "-A", "password", "--pwfile", self.folder / "password"]
        self.run("initdb", "-D", self.data, "--no-sync", "--no-locale", "-E", "UTF8", *login)

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''"
        self.run("pg_ctl", "start", "-w", "-D", self.data, "-l", self.folder / "log", "-o", options)

    def crash(self):
        """Stop with no checkpoint, so that the next start has to replay the log."""
        self.run("pg_ctl", "stop", "-w", "-D", self.data, "-m", "immediate")

    def run(self, program, *arguments):
        command = [programs() / program, *arguments]
        done = subprocess.run(command, cwd="/", capture_output=True, text=True, **_unprivileged())
        assert done.returncode == 0, done.stdout + done.stderr


@contextmanager
def running(replica_of=None):
    if not programs():
        pytest.skip("needs PostgreSQL's server programs (Debian: postgresql)")
    with tempfile.TemporaryDirectory(prefix="kya-pg-") as name:
        if owner := _unprivileged():
            shutil.chown(name, owner["user"])
        cluster = Cluster(Path(name))
        if replica_of:
            primary = replica_of.url("postgres")
            cluster.run("pg_basebackup", "-d", primary, "-D", cluster.data, "-RN", "-c", "fast")
        else:
            cluster.initialise()
        cluster.start()
        try:
            yield cluster
        finally:
            if (cluster.data / "postmaster.pid").exists():
                cluster.crash()


@pytest.fixture(scope="session")
def cluster():
    with running() as started:
        yield started


@pytest.fixture
def database(cluster):
    """The URL of a database without a ledger."""
    url = cluster.url("postgres")
    sql(url, "DROP SCHEMA IF EXISTS kya CASCADE")
    return url


def sql(url, statement):
    with psycopg.connect(url, autocommit=True) as db:
        cursor = db.execute(statement)
        return cursor.fetchall() if cursor.description else None


def _unprivileged():
    """PostgreSQL will not run as root."""
    if os.getuid():
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
