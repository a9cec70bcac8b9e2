"""Zip bombs, XML bombs and oversized logs, under a memory cap."""

import json
import struct
from functools import cache
from pathlib import Path

import pytest

from kya.commands.connectors.logs.inspect_ai.files import zipfile
from tests.samples import AFTER_THE_LOGS, SAMPLES
from tests.torture.limits.inputs import costly, endless, nested
from tests.torture.scale import sized

IMPORT = f"import log --agent bot --now {AFTER_THE_LOGS}"
MIB = 1 << 20
METHODS = {
    "zstd": zipfile.ZIP_ZSTANDARD,
    "deflate": zipfile.ZIP_DEFLATED,
    "bzip2": zipfile.ZIP_BZIP2,
}


@cache
def bomb(method):
    """An archive whose header unpacks to 513 MiB of spaces."""
    with (
        zipfile.ZipFile("log", "w", METHODS[method]) as archive,
        archive.open("header.json", "w") as member,
    ):
        for _ in range(513):
            member.write(b" " * MIB)
    return Path("log").read_bytes()


def stating(archive, size):
    """Change the unpacked size that the directory gives for the last member."""
    at = archive.rindex(b"PK\x01\x02") + 24
    return archive[:at] + struct.pack("<I", size) + archive[at + 4 :]


def test_the_cap_leaves_room_for_real_logs(capped):
    for name in ("inspect-mixed.eval", "inspect-mixed.json", "junit-mixed.xml"):
        Path("log").write_bytes((SAMPLES / name).read_bytes())
        assert capped(IMPORT) == (0, "")


def test_a_zip_bomb(refuses):
    Path("log").write_bytes(bomb("zstd"))
    refuses(IMPORT, "larger than 536,870,912 bytes")


@pytest.mark.parametrize("method", sized(["zstd"], list(METHODS)))
def test_a_zip_bomb_that_lies_about_its_size(refuses, method):
    Path("log").write_bytes(stating(bomb(method), 1000))
    refuses(IMPORT, "zip file")


@costly
def test_a_sample_within_the_limit_that_does_not_fit_in_memory(refuses):
    Path("log").write_bytes(stating(bomb("zstd"), 512 * MIB))
    refuses(IMPORT, "out of memory")


def test_a_deep_sample(refuses):
    with zipfile.ZipFile("log", "w") as archive:
        archive.writestr("header.json", nested(MIB))
    refuses(IMPORT, "nested")


@pytest.mark.parametrize(
    "start", ['{"a":', '{"eval":', '{"evalId":1,"results":', '{"resourceSpans":']
)
def test_deep_json(refuses, start):
    Path("log").write_text(start + nested(MIB) + "}")
    refuses(IMPORT, "nested")


def test_a_log_of_one_line_that_never_ends(refuses):
    endless("log", b'{"eval":')
    refuses(IMPORT, "not valid JSON")


def test_xml_entities_that_multiply(refuses):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    doctype = f'<!DOCTYPE testsuite [<!ENTITY e0 "ha">{entities}]>'
    Path("log").write_text(f'{doctype}<testsuite><testcase name="&e12;"/></testsuite>')
    refuses(IMPORT, "DOCTYPE")


@pytest.mark.parametrize("levels", [64, 4 * MIB])
def test_deep_xml(refuses, levels):
    Path("log").write_text("<testsuite>" + "<a>" * levels + "</a>" * levels + "</testsuite>")
    refuses(IMPORT, "more than 64 levels")


def test_xml_that_never_ends(refuses):
    endless("log", b"<testsuite>")
    refuses(IMPORT, "not valid XML")


def test_a_plan_of_too_many_items(refuses):
    log = json.loads((SAMPLES / "inspect-mixed.json").read_text())
    log["eval"]["config"]["epochs"] = 10**12
    Path("log").write_text(json.dumps(log))
    refuses(IMPORT, "more than 1,000,000 items")


@costly
def test_too_many_tests(refuses):
    cases = "".join(f'<testcase name="{number}"/>' for number in range(1_000_001))
    Path("log").write_text(f"<testsuite>{cases}</testsuite>")
    refuses(IMPORT, "more than 1,000,000 items")
