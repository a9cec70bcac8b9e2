"""Whether a log is new, known, a continuation, or at odds with what was imported before."""

from collections.abc import Iterator
from dataclasses import dataclass

from ...ledger.canonical import Json
from ...ledger.events import Event
from ...ledger.records.campaign import PLAN
from ...ledger.streams import campaign_stream
from ...ledger.views import View
from ...projections.campaigns.accounts import Account
from ...projections.campaigns.attempts import Attempt
from .logs import EvalLog

Key = tuple[str, str, int]


def is_of_series(ending: Event, log: EvalLog) -> bool:
    """Whether an ending names this log's run, or one of its retries."""
    origin = ending.claimed["imported"] or {}
    return (origin.get("format"), origin.get("series")) == (log.format, log.series)


@dataclass(frozen=True)
class Earlier:
    """An attempt that was imported from the same run, or from one of its retries."""

    account: Account
    attempt: Attempt
    ending: Event

    @classmethod
    def of(cls, view: View, ending: Event) -> Iterator["Earlier"]:
        """Yield it, unless the ending broke its campaign's rules."""
        campaign_id = ending.payload["campaign"]
        if view.events(campaign_stream(campaign_id), PLAN):
            account = Account.of(view, campaign_id)
            attempt = account.campaign.attempts.get(ending.payload["attemptId"])
            if attempt and attempt.ending is ending:
                yield cls(account, attempt, ending)

    @property
    def was_dated(self) -> bool:
        return all(receipt.payload["source"] != "declaration" for receipt in self.attempt.receipts)

    def is_run_of(self, log: EvalLog) -> bool:
        return bool(self.ending.payload["imported"]["run"] == log.run)

    def disagreements(self, log: EvalLog) -> list[str]:
        """Return each execution that the log gives another outcome than was recorded."""
        recorded, same_run = self._recorded(), self.is_run_of(log)
        found = []
        for key, item in _by_key({name: check.items for name, check in log.checks.items()}).items():
            old = recorded.get(key)
            if not old or item["outcome"] == old["outcome"]:
                continue
            copied = "execution" in old and old["execution"] == item.get("execution")
            if (same_run or copied) and not self._explains(old, item, log):
                found.append(
                    f"{key[1]} (epoch {key[2]}): {old['outcome']} became {item['outcome']}"
                )
        return found

    def holds_all_of(self, log: EvalLog) -> bool:
        """Whether the log adds nothing: it is this run, at the same point or an earlier one."""
        if not self.is_run_of(log) or (self.attempt.state != "completed" and not log.broke_off):
            return False
        recorded = sum(item["outcome"] != "missing" for item in self._recorded().values())
        return recorded >= sum(item["outcome"] != "missing" for item in log.items())

    def _explains(self, old: Json, new: Json, log: EvalLog) -> bool:
        """An item may be missing from whichever copy was taken before the run ended."""
        if old["outcome"] == "missing":
            return self.attempt.state != "completed"
        return new["outcome"] == "missing" and log.broke_off is not None

    def _recorded(self) -> dict[Key, Json]:
        return _by_key(self.account.items(self.attempt))


def _by_key(items: dict[str, list[Json]]) -> dict[Key, Json]:
    return {(check, item["id"], item["epoch"]): item for check in items for item in items[check]}
