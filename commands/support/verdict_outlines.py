"""Choose what a verdict reads of an agent, and save what it found for the next one."""

import orjson

from ...ledger.format.times import millis
from ...ledger.ledger import Ledger
from ...ledger.log.views import View
from ...projections.evidence.outline import Outline
from ...projections.verdict.at_stake import Clearance, clearances_in, subjects_at_stake
from ...projections.verdict.case import Case
from ...projections.verdict.question import Question
from .cache_files import CacheFile
from .outlines import Place, growth_since


class VerdictOutline:
    """One question's use of an outline, at the head of `view`."""

    def __init__(
        self, ledger: Ledger, outline: Outline, view: View, agent: str, question: Question
    ) -> None:
        self.head = view.head
        self._outline, self._agent, self._question = outline, agent, question
        names = view.authority.ledger_id, ledger.name, agent, question.policy.digest
        self._file = CacheFile("clearances", str(question.rules.number), *names)
        self._saved = self._file.read()
        self._clearances = self._unchanged(ledger, view)

    def subjects_at_stake(self, view: View, now: str) -> set[str]:
        cleared = {subject for each in self._holding_at(now) for subject in each.subjects}
        return subjects_at_stake(self._outline, view, self._agent, self._question, now, cleared)

    def save(self, case: Case) -> None:
        kept = [each for each in self._holding_at(case.now) if each.subjects[0] not in case.agent]
        found = (each for each in clearances_in(case, self._outline) if each.since < each.until)
        content = orjson.dumps([Place.of(case.view), [*kept, *found]], default=list)
        if content != self._saved:
            self._file.write(content)

    def _holding_at(self, now: str) -> list[Clearance]:
        instant = millis(now)
        return [each for each in self._clearances if each.since <= instant < each.until]

    def _unchanged(self, ledger: Ledger, view: View) -> list[Clearance]:
        if not self._saved:
            return []
        place, clearances = orjson.loads(self._saved)
        if not (growth := growth_since(Place(*place), ledger, view, self._outline)):
            return []
        saved = map(Clearance._make, clearances)
        return [each for each in saved if growth.streams.isdisjoint(each.streams)]
