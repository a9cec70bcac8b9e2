"""Score a campaign, and check or compare the scores that others hand over."""

from pathlib import Path
from typing import Any

from ...ledger.format.canonical import Json
from ...ledger.format.errors import RefusedError
from ...ledger.format.progress import Progress
from ...ledger.ledger import Ledger
from ...ledger.machine.files import read_json, write_json
from ...projections.answers.scores.campaign import (
    Scored,
    compare_scores,
    score_campaign,
    score_needs,
)
from ...projections.answers.scores.forms import (
    ScoreComparisonJson,
    ScoreDifference,
    ScoreVerificationJson,
)
from ...projections.answers.scores.verification import (
    card_in,
    check_claim,
    is_score_result,
    verify_claim,
)
from ...projections.campaigns.accounts import Account
from ...projections.evidence.rules import rules_numbered
from ...projections.kya.cards.card import build_card, incomparable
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


def verify_score(ledger: Ledger, claimed: Json, label: str = "result") -> ScoreVerificationJson:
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


def compare_results(ledger: Ledger, left: Json, right: Json) -> ScoreComparisonJson:
    """Compare two score results, once each is shown to be what the ledger gives."""
    first, second = verify_score(ledger, left, "left"), verify_score(ledger, right, "right")
    comparison: ScoreDifference = {**incomparable(["result-invalid"]), "method": None}
    if first["valid"] and second["valid"]:
        comparison = compare_scores(Scored(left), Scored(right))
    return {"head": ledger.view().head, **comparison, "left": first, "right": second}


def read_score(path: File, *, card_only: bool) -> Any:
    document = read_indented(path)
    return card_in(document, str(path)) if card_only else document


def are_score_results(left: object, right: object) -> bool:
    """Tell two of a ledger's results from two cards, and refuse one of each."""
    if is_score_result(left) != is_score_result(right):
        raise RefusedError("one is a card and one a ledger's result; compare them with --card-only")
    return is_score_result(left)


def card_from_files(manifest: Path, runs: Path, out: Path, progress: Progress) -> Json:
    """KYA's file mode: write the card, and return its summary."""
    card = build_card(read_json(manifest), read_indented(runs), progress=progress)
    write_json(out, card, private=True)
    headline = card["results"]["headline"]
    summary = {name: headline[name] for name in ("score", "ci95")}
    return {"out": str(out.absolute()), **summary, "cardDigest": card["cardDigest"]}
