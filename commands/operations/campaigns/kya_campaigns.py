"""KYA's own campaign files: verify one, store one whole in a ledger, and verify what is stored."""

from pathlib import Path

from ....ledger.format.canonical import Json, digest
from ....ledger.format.envelopes import sign
from ....ledger.format.errors import RefusedError
from ....ledger.format.keys import SigningKey
from ....ledger.format.shapes import ANYTHING
from ....ledger.ledger import Ledger
from ....ledger.machine.files import read_json
from ....ledger.proofs.streams import campaign_stream
from ....ledger.records.kya_campaign import CAMPAIGN_FILE
from ....ledger.records.universe import STORED_CAMPAIGN
from ....projections.campaigns import kya_files
from ....projections.evidence.results import Result
from ....projections.kya.campaign_files import CampaignFileDemands, verify_campaign_file
from ...support.arguments import Document, File, as_digest, as_document
from ...support.numbered_rules import rules_at


def holds_campaign_file(path: Path) -> bool:
    """Whatever else the file is, its own reader will say what is wrong with it."""
    try:
        document = read_json(path)
    except RefusedError:
        return False
    return isinstance(document, dict) and document.get("schema") == CAMPAIGN_FILE


def verify_file(file: Document, demands: CampaignFileDemands) -> Json:
    return verify_campaign_file(as_document(file, ANYTHING, "campaign file"), demands)


def store(ledger: Ledger, file: Document, *, key: SigningKey | None = None) -> Result:
    """Commit a file whose signatures and chain hold. Whom to trust is left to whoever reads it.

    A copy that disagrees with one already stored is kept too, as evidence. The result, which is
    what `verify_stored` now says, is then not `valid`.
    """
    ledger.require_writable()
    document = as_document(file, ANYTHING, "campaign file")
    if problems := verify_campaign_file(document, kya_files.SIGNATURES_ONLY)["problems"]:
        label = "the campaign file" if isinstance(file, dict) else file
        first = "{code}: {message}".format_map(problems[0])
        raise RefusedError(f"{label} has {len(problems)} problem(s), and the first is {first}")
    record = sign({"schema": STORED_CAMPAIGN, "file": document}, key or ledger.keys.load())
    appended = ledger.append([record])
    plan = digest(document["plan"])
    stored = verify_stored(ledger, plan, kya_files.SIGNATURES_ONLY, head=appended.head)
    return Result({**stored.json, "added": appended.added})


def verify_stored(
    ledger: Ledger,
    plan: str,
    demands: CampaignFileDemands,
    *,
    head: str | None = None,
    pin: File | None = None,
    rules: int | None = None,
) -> Result:
    """Verify the stored file whose plan envelope has this digest."""
    plan = as_digest(plan, "plan")
    view = ledger.view(lambda _view: [campaign_stream(plan)], head=head, pin=pin)
    return kya_files.verify_stored(view, plan, demands, rules_at(head, rules))
