"""What fuzzing has found, as plain tests. They need no atheris."""

import io
import json

import pytest

from kya.commands.connectors.logs.inspect_ai.files import zipfile
from tests.torture.fuzz.seeds import lean, members_of
from tests.torture.fuzz.targets import TARGETS, Bench

LOG = lean("inspect-mixed.json")
VAST_NUMBERS = {"digits": b"9" * 5000, "exponent": b"1e999999999", "no decimal": b"1e" + b"9" * 30}


@pytest.fixture
def bench(tmp_path, monkeypatch):
    monkeypatch.delenv("KYA_HEAD_MARKS", raising=False)
    return Bench(tmp_path)


def with_epoch(log, number):
    assert b'"epoch": 1' in log
    return log.replace(b'"epoch": 1', b'"epoch": ' + number, 1)


@pytest.mark.parametrize("kind", VAST_NUMBERS)
def test_a_vast_number_is_refused_before_the_streaming_parser_meets_it(bench, kind):
    assert not TARGETS["inspect-json"].read(bench, with_epoch(LOG, VAST_NUMBERS[kind]))
    assert "it holds a number" in bench.said


@pytest.mark.parametrize("kind", VAST_NUMBERS)
def test_a_vast_number_in_a_zip_is_refused(bench, kind):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, member in json.loads(members_of("inspect-killed.eval")).items():
            text = json.dumps(member).encode()
            is_sample = name.startswith("samples/")
            archive.writestr(name, with_epoch(text, VAST_NUMBERS[kind]) if is_sample else text)
    assert not TARGETS["inspect-zip"].read(bench, packed.getvalue())
    assert "cannot import" in bench.said


@pytest.mark.parametrize("before_the_cut", [1, 300])
def test_a_vast_number_is_seen_across_two_reads(bench, before_the_cut):
    start = b'{"padding":'
    log = start.ljust(65536 - before_the_cut) + b"9" * 601 + b"," + LOG[1:]
    assert not TARGETS["inspect-json"].read(bench, log)
    assert "it holds a number" in bench.said


def test_digits_in_a_string_and_every_float_are_read(bench):
    extra = b'{"note": "%s 1e99999", "least": 5e-324, "most": 1.7e+308,' % (b"9" * 5000)
    assert TARGETS["inspect-json"].read(bench, extra + LOG[1:])
