"""The receipts that KYA's assessment is given, so that history can outgrow KYA's limits."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from ...ledger.format import kya_strings as kya
from ...ledger.log.events import Event
from ..kya.screening import AssessmentContext, newest_runs


class Window(NamedTuple):
    """KYA's decision, score and codes over `receipts` equal those over the whole history."""

    receipts: list[Event]
    set_aside: Counter[str]

    @classmethod
    def over(cls, history: Iterable[Event], context: AssessmentContext) -> "Window":
        """Keep the bound receipts of the newest runs, and any that share their ids."""
        bound, set_aside = [], Counter[str]()
        for receipt in history:
            if reason := context.why_unbound(receipt.claimed, receipt.key_id):
                set_aside[reason] += 1
            else:
                bound.append(receipt)
        _, newest = newest_runs(receipt.claimed for receipt in bound)
        ids = {receipt.claimed["id"] for receipt in bound if receipt.claimed["runId"] in newest}
        kept = [receipt for receipt in bound if receipt.claimed["id"] in ids]
        set_aside[kya.OLDER_RUN] = len(bound) - len(kept)
        return cls(kept, +set_aside)
