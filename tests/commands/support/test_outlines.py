"""An agent of many builds is read in part. What was saved for that can cost time, and no more."""

import shutil
import stat
from dataclasses import dataclass
from pathlib import Path

import pytest

from kya import commands
from kya.commands.operations.periods import report_on_period
from kya.commands.operations.runs.planned_runs import RunWriter
from kya.ledger import Ledger, VerificationError
from kya.ledger.format.errors import ForkError
from kya.ledger.format.times import DAY, HOUR, later
from kya.ledger.log.views import StreamReader
from kya.ledger.proofs.streams import EMPTY, stream_key, subject_stream
from tests.commands.ui.support import showing
from tests.ledger.support import NOW, edit_database, forging, key, new_ledger, remove_ledger
from tests.logs import inspect_log, junit_log
from tests.outlines import either_way, reading
from tests.serving import serving

BUILDS = 30


@dataclass
class Team:
    folder: Path
    builds: int = 0

    def clock(self):
        return later(NOW, (self.builds - BUILDS) * DAY)

    def open(self, location=None):
        return Ledger(location or self.folder / "ledger", clock=self.clock)

    def ship(self, scores="CCCC"):
        self.builds += 1
        at, reports = later(self.clock(), -HOUR), self.folder / "reports"
        reports.mkdir(exist_ok=True)
        junit_log(reports / "TEST-a.xml", at)
        other = junit_log(reports / "TEST-b.xml", at)
        other.write_text(other.read_text().replace('"app"', '"lib"'))
        logs = [inspect_log(self.folder / "log.json", at, scores), reports]
        with self.open() as ledger:
            commands.import_log(ledger, logs, agent="bot", agent_version=f"v{self.builds}")

    def check(self, location=None):
        with self.open(location) as ledger:
            build, policy = f"bot@v{self.builds}", self.folder / "kya.toml"
            return commands.check(ledger, build, policy, pin=self.folder / "pin")

    def report_on_the_first_build(self):
        with self.open() as ledger:
            return commands.report_incident(ledger, "bot@v1", "high", "It refunded twice.")


@pytest.fixture(scope="module")
def _a_month(tmp_path_factory):
    team = Team(tmp_path_factory.mktemp("month"))
    new_ledger(team.folder / "ledger", clock=team.clock).close()
    for _ in range(BUILDS):
        team.ship()
    with team.open() as ledger:
        commands.draft_policy(ledger, "bot", pass_rate=0.75, out=team.folder / "kya.toml")
        ledger.pin(team.folder / "pin")
    return team.folder


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def team(_a_month, tmp_path, cache):
    made = Team(shutil.copytree(_a_month, tmp_path / "team"), BUILDS)
    assert made.check().reliable
    return made


@pytest.fixture
def subjects_read(monkeypatch):
    names, proven = set(), StreamReader._proven

    def counted(reader, asked, opened):
        names.update(name for name in asked if name.startswith(subject_stream("")))
        return proven(reader, asked, opened)

    monkeypatch.setattr(StreamReader, "_proven", counted)
    return names


def saved_files(cache):
    files = [path for path in cache.rglob("*") if path.is_file()]
    assert files
    return files


def test_a_night_reads_a_few_builds_however_many_there_are(team, subjects_read, monkeypatch):
    monkeypatch.setattr("kya.commands.ui.agents.BUILDS_PER_PAGE", 2)
    team.ship()
    assert team.check().reliable
    with team.open() as ledger:
        RunWriter(ledger=ledger, key=ledger.keys.load(), agent="bot", version="v31").announce("run")
        assert commands.diff(ledger, "bot@v30", "bot@v31").json["tasks"]
        with showing(ledger, [team.folder / "kya.toml"]) as site:
            assert "bot@v30" in site.get("/agent?id=bot").text
    assert 0 < len(subjects_read) <= 12


def test_an_incident_on_a_build_that_was_not_read_stops_the_gate(team):
    team.report_on_the_first_build()
    assert either_way(team.check).triggers == ["related-incident"]


def test_a_build_that_was_cleared_is_counted_once_a_rerun_falls_short(team):
    assert team.check().json["otherBuildsFellShort"] == 0
    log = inspect_log(team.folder / "rerun.json", team.clock(), "IIII")
    with team.open() as ledger:
        commands.import_log(ledger, log, agent="bot", agent_version="v20")
    assert either_way(team.check).json["otherBuildsFellShort"] == 1


@pytest.mark.parametrize(
    "damage",
    [
        Path.unlink,
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:-9]),
        lambda path: path.write_bytes(path.read_bytes().replace(b"incident", b"accident")),
        lambda path: (path.unlink(), path.mkdir()),
    ],
)
def test_a_damaged_cache_changes_no_answer(team, cache, damage):
    team.report_on_the_first_build()
    before = team.check()
    for path in saved_files(cache):
        damage(path)
    assert team.check().json == before.json
    assert before.triggers == ["related-incident"]


def test_a_cache_that_cannot_be_written_changes_no_answer(team, cache):
    before = team.check()
    shutil.rmtree(cache)
    cache.write_text("a file is in the way")
    assert team.check().json == before.json


def test_only_its_owner_can_read_or_change_the_cache(team, cache):
    assert {stat.S_IMODE(path.stat().st_mode) for path in saved_files(cache)} == {0o600}


@pytest.mark.parametrize("more_builds", [0, 1, 2])
def test_an_outline_of_another_branch_hides_no_incident(team, tmp_path, more_builds):
    shutil.copytree(team.folder, backup := tmp_path / "backup")
    team.ship()
    assert team.check().reliable
    remove_ledger(team.folder / "ledger")
    shutil.copytree(backup, team.folder, dirs_exist_ok=True)
    team.builds = BUILDS
    team.report_on_the_first_build()
    for _ in range(more_builds):
        team.ship()
    assert team.check().triggers == ["related-incident"]


@pytest.mark.parametrize("has_cache", [True, False])
def test_a_seal_that_drops_an_old_builds_incident_is_a_fork(team, cache, has_cache):
    team.report_on_the_first_build()
    [trigger] = team.check().json["triggers"]
    with team.open() as ledger:
        incident = next(ledger.history(ledger.view(), trigger["records"][0]["seq"]))
        hidden = stream_key(subject_stream(incident.payload["subjectDigest"]))
        with forging(ledger) as forger:
            forger.chain._unindexed[hidden] = EMPTY
            forger.seal()
        edit_database(
            ledger.path, f"DELETE FROM stream_events WHERE stream = x'{hidden[:16].hex()}'"
        )
    if not has_cache:
        shutil.rmtree(cache)
    with pytest.raises(ForkError, match="no longer begins with"):
        team.check()


def test_an_incident_that_the_database_hides_is_missed_by_no_outline(team):
    team.report_on_the_first_build()
    with team.open() as ledger:
        seq = ledger.view().seal.seq - 1
    edit_database(team.folder / "ledger", f"DELETE FROM stream_events WHERE seq = {seq}")
    with pytest.raises(VerificationError, match="is not as sealed"):
        team.check()


def test_a_server_is_read_in_part_too(team, subjects_read):
    with team.open() as ledger, serving(ledger) as url:
        assert team.check(url).json == team.check().json
        team.report_on_the_first_build()
        subjects_read.clear()
        assert team.check(url).triggers == ["related-incident"]
    assert 0 < len(subjects_read) <= 6


def test_a_history_in_portions_is_the_history_at_once(team, monkeypatch, tmp_path):
    team.report_on_the_first_build()
    with team.open() as ledger:
        stranger = inspect_log(tmp_path / "other.json", team.clock(), "IIII")
        commands.import_log(ledger, stranger, agent="bot", agent_version="v9", key=key("stranger"))

        def answers(out):
            policy, days = team.folder / "kya.toml", ("2026-05-05", "2026-06-01")
            commands.export_tables(ledger, out, "csv", policy=policy)
            return (
                commands.history(ledger, "bot", policy=policy, item="item-00").json,
                report_on_period(ledger, "bot", policy, *days, head=None, pin=None, roots=[]),
                {path.name: path.read_text("utf-8-sig") for path in out.iterdir()},
            )

        with reading(in_part=False):
            history, report, tables = answers(tmp_path / "at-once")
        monkeypatch.setattr("kya.commands.support.portions.VERSIONS_AT_ONCE", 7)
        assert answers(tmp_path / "in-portions") == (history, report, tables)
    assert (len(history["builds"]), history["setAside"], report["setAside"]) == (BUILDS, 2, 2)
    assert len(tables["items.csv"].splitlines()) == 1 + BUILDS * 10
