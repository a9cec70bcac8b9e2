"""The README's story, done for real on made-up logs: a good night, a bad one, and a customer."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ...ledger.format.canonical import Json
from ...ledger.format.errors import KyaError, RefusedError
from ...ledger.format.times import HOUR, later
from ...ledger.ledger import Ledger
from ...projections.render.changes.terminal import diff_lines
from ...projections.render.text.layout import indented, table
from ...projections.render.text.requirements import HEADINGS, requirement_row
from ...projections.render.text.verdicts import build_of, verdict_words
from ..operations.changes import diff
from ..operations.imports.importer import import_log
from ..operations.new_ledgers import require_unused
from ..operations.policies.drafting import draft_policy
from ..operations.verdicts import check
from .demo_fixture import FILES, leave_fixture
from .demo_logs import write_night

STORY_FOLDER = "story"

_AGENT, _GOOD, _BAD = "support-bot", "4f2c1", "9b7e3"
_ALWAYS_FAIL = ("refunds-08", "refunds-23", "refunds-41", "injection-17")
_BROKEN = tuple(f"refunds-{number}" for number in (11, 12, 19, 27, 30, 34, 46))


class DemoFailedError(KyaError):
    """A step did not do what the story says of it."""


@dataclass(frozen=True)
class Told:
    """`report` and `head` are those of the fixture, and not of the story."""

    lines: list[str]
    report: Json
    head: str


def tell(folder: Path, scratch: Path) -> Told:
    """Leave a ledger and KYA's files in `folder`, and the story's own in a folder within it."""
    place, marks = folder / STORY_FOLDER, scratch / "marks"
    require_unused(folder, FILES)
    if place.exists():
        raise RefusedError(f"{place} already exists; name another folder")
    report, head = leave_fixture(folder, marks)
    place.mkdir()
    with Ledger.create(place / ".kya", origin="synthetic demo", marks=marks) as ledger:
        story = _Story(ledger, place)
        lines = [*story.good_night(), "", *story.bad_night(), "", *story.customer()]
    return Told(lines, report, head)


class _Story:
    """Each step shows a command, and does what that command does."""

    def __init__(self, ledger: Ledger, place: Path) -> None:
        self._ledger, self._place = ledger, place

    def good_night(self) -> Iterator[str]:
        yield "1. A team gates a build on its evals and tests, in five commands."
        yield from ("", "$ kya init")
        yield self._import(_GOOD, _ALWAYS_FAIL, hours_ago=25)
        yield self._draft(self._ledger, "0.85", "kya.toml")
        yield "$ kya pin --out gate.pin"
        self._ledger.pin(self._place / "gate.pin")
        yield from self._check(self._ledger, _GOOD, "kya.toml", "gate.pin", is_reliable=True)

    def bad_night(self) -> Iterator[str]:
        yield "2. The next night's build is worse. The gate stops it, and a diff says what broke."
        yield ""
        yield self._import(_BAD, _ALWAYS_FAIL + _BROKEN, hours_ago=1)
        yield from self._check(self._ledger, _BAD, "kya.toml", "gate.pin", is_reliable=False)
        old, new = f"{_AGENT}@{_GOOD}", f"{_AGENT}@{_BAD}"
        yield from ("", f"$ kya diff {old} {new}")
        compared = diff(self._ledger, old, new)
        _require(compared.regression, "the diff found no regression")
        lines = list(diff_lines(compared.members))
        items = lines[lines.index(f"  {len(_BROKEN)} regressed:") :][: len(_BROKEN) + 1]
        yield from (lines[0], *items)

    def customer(self) -> Iterator[str]:
        yield "3. A customer gets one file, and holds the good build to a higher bar of their own."
        yield from ("", "$ kya head > head.txt", "$ kya export --out evidence.jsonl")
        head = self._ledger.export(bundle := self._place / "evidence.jsonl").head
        (self._place / "head.txt").write_text(f"{head}\n")
        yield "$ export KYA_LEDGER=evidence.jsonl"
        with Ledger(bundle) as theirs:
            yield self._draft(theirs, "0.95", "mine.toml")
            yield "$ kya pin --head head.txt --out mine.pin"
            theirs.pin(self._place / "mine.pin", head=head)
            yield from self._check(theirs, _GOOD, "mine.toml", "mine.pin", is_reliable=False)

    def _import(self, version: str, failing: Iterable[str], hours_ago: int) -> str:
        ran_at = later(self._ledger.clock(), -hours_ago * HOUR)
        write_night(self._place, version, ran_at, set(failing))
        logs = [self._place / "logs", self._place / "junit.xml"]
        import_log(self._ledger, logs, agent=_AGENT, agent_version=version)
        return f"$ kya import logs/ junit.xml --agent {_AGENT} --agent-version {version}"

    def _draft(self, ledger: Ledger, rate: str, policy: str) -> str:
        draft_policy(ledger, _AGENT, pass_rate=rate, out=self._place / policy)
        return f"$ kya policy draft --agent {_AGENT} --pass-rate {rate} --out {policy}"

    def _check(
        self, ledger: Ledger, version: str, policy: str, pin: str, *, is_reliable: bool
    ) -> Iterator[str]:
        build = f"{_AGENT}@{version}"
        yield f"$ kya check --subject {build} --policy {policy} --pin {pin}"
        verdict = check(ledger, build, self._place / policy, pin=self._place / pin)
        answer = verdict.members
        _require(verdict.reliable == is_reliable, f"the verdict was {verdict_words(answer)}")
        yield f"{build_of(answer)}: {verdict_words(answer)}"
        yield from indented(table([HEADINGS, *map(requirement_row, answer["requirements"])]))


def _require(holds: bool, problem: str) -> None:
    if not holds:
        raise DemoFailedError(problem)
