"""A libsodium with another acceptance rule verifies nothing, and accuses nobody."""

import os
import subprocess
import sys

import pytest

from tests.ledger.support import receipt

# Stands in for a library that accepts every one of the known answers.
LENIENT = """
import sys
import nacl.bindings

strict = nacl.bindings.crypto_sign_open

def lenient(signed, key):
    return signed[64:] if signed[64:] == b"kya-ledger" else strict(signed, key)

if {where}:
    nacl.bindings.crypto_sign_open = lenient
"""


def kya_with_lenient_library(tmp_path, where, *words):
    (tmp_path / "sitecustomize.py").write_text(LENIENT.format(where=where))
    command = [sys.executable, "-m", "kya.commands.cli", *map(str, words)]
    env = {**os.environ, "PYTHONPATH": str(tmp_path)}
    return subprocess.run(command, env=env, capture_output=True, text=True)


@pytest.mark.parametrize("command", ["head", "audit", "seal"])
def test_a_lenient_library_stops_the_command(ledger, tmp_path, command):
    done = kya_with_lenient_library(tmp_path, "True", command, "--ledger", ledger.path)
    assert (done.returncode, done.stdout) == (1, "")
    assert "libsodium" in done.stderr
    assert "needs the cofactor" in done.stderr


@pytest.mark.thorough
@pytest.mark.skipif(os.cpu_count() < 2, reason="a second core is absent")
def test_workers_check_their_own_library(ledger, tmp_path):
    ledger.append(map(receipt, range(5000)))
    in_workers = "'kya.commands.cli' not in sys.orig_argv"
    assert kya_with_lenient_library(tmp_path, in_workers, "head", "--ledger", ledger.path).stdout
    done = kya_with_lenient_library(tmp_path, in_workers, "audit", "--ledger", ledger.path)
    assert done.returncode == 1
    assert "libsodium" in done.stderr
