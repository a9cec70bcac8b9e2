"""FROZEN: a dossier as the first release drew it. It is never written, only compared.

Parts that have not changed since are shared with today's page. Before rewording one of those, copy
it here: the tests over `vectors/rules-1` fail until the old pages are drawn again to the letter.
"""

from collections.abc import Iterator

from ...answers.dossier.blind_spots import STANDING
from ...answers.dossier.conclusions import Dossier, Refutation
from ...answers.dossier.forms import KyaDossier, LedgerDossier, PastIncident, ScoredCampaign
from ...answers.dossier.frozen_words import BLIND_SPOTS
from ...evidence.rules import rules_numbered
from ..html import blocks as b
from ..text.layout import first_few
from . import checks_page, drift_page, page, past_page, verdict_page
from .assessment_page import dimensions, objections, synthetic
from .page_checks import Edition
from .words import aside, campaign_link, count, counts, moment, table_or

_STYLE = "dd4260bc135c16cbf0912a1d646be58c2f8494db955745ca7976d86031317601"
_NO_DRIFT = "No key of the policy has recorded this version's calls, so drift is unknown."
_NO_COST = b.Section("Cost", [b.Paragraph("No cost or time was reported."), checks_page.NO_BILL])
_NO_CONTROLS = b.Section(
    "Controls", [b.Paragraph("No control run was supplied."), checks_page.CONTROLS_SCOPE]
)
_NO_DISCLOSURES = b.Section(
    "Disclosures", [b.Paragraph("No key of the policy has disclosed its ties.")]
)


def first_edition(dossier: Dossier) -> Edition | None:
    """Return None for a dossier that the first release could not have made."""
    kya, ledger = dossier.kya, dossier.ledger
    if not kya or (ledger and not rules_numbered(ledger["rules"]).commits_to_words):
        return None
    lead, sections = list(_lead(dossier, kya)), list(_sections(dossier, kya))
    name, answer = kya["assessment"]["agentName"], verdict_page.answer(dossier)
    return Edition(b.Page("Dossier", name, lead, sections, answer), _STYLE)


def _lead(dossier: Dossier, kya: KyaDossier) -> Iterator[b.Block]:
    if ledger := dossier.ledger:
        version = ledger["manifest"]["agent"]["version"]
        place = f"Version {version}, at event {ledger['headSeq']}, as of {moment(ledger['at'])}."
        is_pinned = ledger["completeness"] == "checked"
        yield b.Paragraph(place if is_pinned else f"{place} {verdict_page.UNPINNED}")
    else:
        yield verdict_page.from_frozen_files(kya)
    yield from synthetic(kya["assessment"])
    yield from map(_contradiction, dossier.contradictions)
    yield from verdict_page.alarms(ledger) if ledger else ()
    yield from objections(kya["assessment"])
    yield verdict_page.tiles(dossier, kya)


def _contradiction(found: Refutation) -> b.Notice:
    if found.kind != "judged-otherwise":
        return verdict_page.contradiction(found)
    _, _, detail, _ = BLIND_SPOTS["contradictory-originals"]
    return verdict_page.alarm("contradicted", f"{detail} {first_few(found.about)}")


def _sections(dossier: Dossier, kya: KyaDossier) -> Iterator[b.Section]:
    ledger, items = dossier.ledger, dict(_item_results(dossier.ledger))
    yield dimensions(kya["assessment"])
    if ledger:
        yield past_page.over_time(ledger, _incident_tone)
        yield past_page.scores(ledger["campaigns"], _interval, in_percent=False)
    yield checks_page.failures(kya, items)
    yield checks_page.passes(kya, ledger["originals"] if ledger else (), items)
    if ledger:
        yield past_page.attempts(ledger, kya["assessment"], None)
        yield _incidents(ledger)
        yield drift_page.drift(ledger["drift"], _NO_DRIFT)
    yield next(checks_page.cost(dossier, _campaign), _NO_COST)
    yield next(checks_page.controls(kya), _NO_CONTROLS)
    if ledger:
        found = ledger["disclosures"]
        yield _NO_DISCLOSURES if found == [] else past_page.disclosures(found, {})
    yield _blind_spots(kya)
    yield page.rests_on(dossier)
    yield b.Section("Reproduce", _reproduce(ledger) if ledger else page.checking_files(kya))


def _item_results(ledger: LedgerDossier | None) -> Iterator[tuple[str, b.Inline]]:
    for entry in ledger["campaigns"]["items"] if ledger and ledger["campaigns"] else ():
        found = dict(entry["counts"])
        summary = f"{count(found.pop('planned'), 'item')}: {counts(found)}"
        unpassed = first_few(entry["firstUnpassed"])
        yield entry["checkId"], (summary, aside(unpassed and f"Not passed: {unpassed}"))


def _interval(score: ScoredCampaign) -> str:
    return f"[{score['ci95']['low']}, {score['ci95']['high']}], {count(score['items'], 'item')}"


def _campaign(score: ScoredCampaign) -> b.Inline:
    about = b.Aside(f"all attempts, version {score['version']}")
    return campaign_link(score["name"], score["campaign"]), about


def _incident_tone(row: PastIncident) -> b.Tone:
    if row["kind"] != "report":
        return past_page.incident_tone(row)
    return "warn" if row["state"] == "noted" else "bad"


def _incidents(ledger: LedgerDossier) -> b.Section:
    rows = [past_page.incident_row(ledger, row) for row in ledger["incidents"][::-1]]
    columns = ("When", "Record", "State", "Signer")
    table = table_or("No key of the policy has reported an incident.", columns, rows)
    ignored = past_page.set_aside(ledger["setAside"]["incidents"], "incident record")
    return b.Section("Incidents and appeals", [table, *ignored])


def _blind_spots(kya: KyaDossier) -> b.Section:
    checks: dict[tuple[str, str, str], list[str]] = {}
    for spot in sorted(kya["blindSpots"], key=lambda spot: spot["id"] in STANDING):
        words = spot["title"], spot["detail"], spot["nextEvidence"]
        checks.setdefault(words, []).extend(spot["checkIds"])
    rows = [
        (title, (detail, aside(first_few(names))), wanted)
        for (title, detail, wanted), names in checks.items()
    ]
    table = b.Table(("Blind spot", "What is unknown", "What would settle it"), rows)
    return b.Section("Blind spots", [table, b.Items(kya["limitations"])])


def _reproduce(ledger: LedgerDossier) -> list[b.Block]:
    where = "In this dossier's folder, with ", b.Code("KYA_LEDGER"), " naming a copy of the ledger:"
    return [b.Paragraph(where), *page.ledger_commands(ledger)]
