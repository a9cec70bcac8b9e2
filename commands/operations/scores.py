"""Score a campaign, and check or compare the scores that others hand over."""

from pathlib import Path
from typing import Any

from ...ledger.format.canonical import Json
from ...ledger.ledger import Ledger
from ...ledger.machine.files import read_json
from ...projections.answers.scores.campaign import (
    Scored,
    compare_scores,
    score_campaign,
    score_needs,
)
from ...projections.answers.scores.verification import check_claim, verify_claim
from ...projections.campaigns.accounts import Account
from ...projections.evidence.results import Result
from ...projections.evidence.rules import rules_numbered
from ...projections.kya.cards.card import incomparable
from ..support.arguments import Document, File, as_digest, choose_subject
from ..support.numbered_rules import rules_at
from ..support.received_results import require_checkable

# Indented for reading, a card or a universe is several times its canonical 1 MiB.
_MAX_FILE_BYTES = 8 << 20


def read_indented(path: File) -> Any:
    """Read a file that may pass KYA's size limit by its white space alone."""
    return read_json(Path(path), _MAX_FILE_BYTES)


def score(
    ledger: Ledger,
    campaign: str,
    *,
    subject: Document | None = None,
    head: str | None = None,
    pin: File | None = None,
    rules: int | None = None,
) -> Scored:
    """Score one subject of a campaign. `subject` may be left out if the plan has only one."""
    campaign = as_digest(campaign, "campaign")
    under = rules_at(head, rules)
    view = ledger.view(score_needs(campaign), head=head, pin=pin)
    return score_campaign(
        view, campaign, choose_subject(Account.of(view, campaign), subject), under
    )


def verify_score(ledger: Ledger, claimed: Json, label: str = "result") -> Result:
    """Compute a score result again at its own head, and tell whether it has changed since."""
    check_claim(claimed, label)
    rules = rules_numbered(claimed["rules"])
    needs = score_needs(claimed["campaign"])
    require_checkable(ledger, ledger.view(), claimed, label)
    then, now = ledger.view(needs, head=claimed["head"]), ledger.view(needs)
    recomputed = newest = score_campaign(then, claimed["campaign"], claimed["subject"], rules)
    if now.lengths() != then.lengths():
        newest = score_campaign(now, claimed["campaign"], claimed["subject"], rules)
    return verify_claim(claimed, recomputed, newest)


def compare_results(ledger: Ledger, left: Json, right: Json) -> Json:
    """Compare two score results, once each is shown to be what the ledger gives."""
    checks = {
        "left": verify_score(ledger, left, "left"),
        "right": verify_score(ledger, right, "right"),
    }
    if all(check.json["valid"] for check in checks.values()):
        comparison = compare_scores(Scored(left), Scored(right))
    else:
        comparison = {**incomparable(["result-invalid"]), "method": None}
    sides = {side: check.json for side, check in checks.items()}
    return {"head": ledger.view().head, **comparison, **sides}
