"""The top of a dossier: the verdict, and all that a reader must know before trusting it."""

from collections.abc import Iterator

from ...answers.dossier.conclusions import Dossier, Refutation
from ...answers.dossier.forms import KyaDossier, LedgerDossier
from ...evidence.builds import build_name
from ...verdict.forms import VerdictJson
from ..html import blocks as b
from ..text.dossiers import answer_of
from ..text.layout import first_few
from ..text.remarks import remarks
from ..text.requirements import requirement_label
from ..text.verdicts import verdict_words
from .assessment_page import decision, figures, objections, synthetic
from .tasks_page import requirements_table
from .words import cite, count, in_words, moment

UNPINNED = "Without a pin, a cut or forked history would go unnoticed."
_RECORDS_SHOWN = 5


def answer(dossier: Dossier) -> b.Badge:
    otherwise = "bad" if dossier.ledger or dossier.is_signed_yes else decision(dossier.report).tone
    return b.Badge(answer_of(dossier).capitalize(), "good" if dossier.is_yes else otherwise)


def standing(verdict: VerdictJson) -> b.Badge:
    words = verdict_words(verdict).replace("-", " ").capitalize()
    return b.Badge(words, "good" if verdict["reliable"] else "bad")


def lead(dossier: Dossier) -> Iterator[b.Block]:
    if ledger := dossier.ledger:
        yield b.Paragraph(_in_a_sentence(dossier, ledger))
        yield from requirements_table(ledger.get("requirements", ()), is_yes=dossier.is_yes)
    elif dossier.kya:
        yield from_frozen_files(dossier.kya)
    if dossier.kya:
        yield from synthetic(dossier.kya["assessment"])
    yield from findings(dossier)
    if ledger:
        yield b.Paragraph(b.Aside(place(ledger)))


def findings(dossier: Dossier) -> Iterator[b.Block]:
    yield from map(contradiction, dossier.contradictions)
    if dossier.ledger:
        yield from alarms(dossier.ledger)
    if dossier.kya:
        yield from objections(dossier.kya["assessment"])
    if scored := dossier.scored:
        yield tiles(dossier, scored)


def from_frozen_files(kya: KyaDossier) -> b.Paragraph:
    return b.Paragraph(
        f"As of {moment(kya['assessment']['assessedAt'])}, from frozen files. "
        "They cannot show other attempts, incidents or drift."
    )


def place(ledger: LedgerDossier) -> str:
    version = ledger["manifest"]["agent"]["version"]
    what = f"Build {ledger['build']}" if "build" in ledger else f"Version {version}"
    where = f"{what}, at event {ledger['headSeq']} of the ledger, as of {moment(ledger['at'])}."
    return where if ledger["completeness"] == "checked" else f"{where} {UNPINNED}"


def meaning(ledger: LedgerDossier) -> b.Section:
    until = (ledger["reliable"] and ledger.get("validUntil")) or ""
    lasting = f"Without new runs it lapses on {until[:10]}, and bad news can end it sooner."
    points = [
        "The policy is a file that sets the bar and says whose signed records count. "
        "Whoever made this dossier chose it, so check that its bar is high enough for you.",
        "Reliable means that this one version meets every requirement of that policy, and that "
        "no alarm stands against it, such as a serious open incident or an abandoned run.",
        "A task is a set of test items. The 95% range shows how far its pass rate might differ on "
        "other items of the same kind.",
        "It is no promise about other versions, other tasks or real use, and it is no certificate.",
        f"The answer is for {ledger['at'][:10]}. {lasting if until else ''}".strip(),
    ]
    return b.Section("What “reliable” means", [b.Items(points)])


def _in_a_sentence(dossier: Dossier, ledger: LedgerDossier) -> str:
    build, requirements = build_name({**ledger["manifest"]}), ledger.get("requirements", [])
    short = [requirement_label(each) for each in requirements if each["status"] != "met"]
    said = [f"This is about {build}."]
    if short:
        said.append(f"It has not shown that it meets the bar for {first_few(short)}.")
    elif requirements:
        said.append("It meets the bar for every task that the policy requires.")
    if against := len(ledger["triggers"]) + len(dossier.contradictions):
        said.append(f"{count(against, 'alarm stands', 'alarms stand')} against it.")
    if still_open := dossier.open_reports:
        said.append(f"{count(still_open, 'incident is', 'incidents are')} open.")
    return " ".join(said)


def tiles(dossier: Dossier, kya: KyaDossier) -> b.Figures:
    coverage, failed = kya["coverage"], kya["failureModes"]
    replayed = f"{coverage['verifiedStructuredPasses']} of {coverage['reportedPasses']}"
    critical = sum(entry["critical"] for entry in failed)
    entries = [
        *figures(kya["assessment"]),
        ("Passes replayed", replayed, "judged again from originals"),
        ("Failed checks", f"{len(failed)} of {coverage['plannedChecks']}", f"{critical} critical"),
    ]
    if dossier.ledger:
        reported = f"of {len(dossier.reports):,} reported"
        entries.append(("Open incidents", str(dossier.open_reports), reported))
    return b.Figures(entries)


def contradiction(found: Refutation) -> b.Notice:
    about = first_few(found.about)
    words: dict[str, b.Inline] = {
        "judged-otherwise": f"Judged again, the originals do not give the signed result: {about}.",
        "unreadable-original": f"The run's original does not fit its evaluator: {about}",
        "unbacked": f"The run's original does not back {about}.",
        "log-differs": (
            *("At ", cite(found.seq or 0), f", {found.about[0]}: "),
            f"{first_few(found.about[1:], 3)}.",
        ),
        "item-results": ("At ", cite(found.seq or 0), f", {about}."),
    }
    return alarm("contradicted", words[found.kind])


def alarms(result: LedgerDossier) -> Iterator[b.Notice]:
    for trigger in result["triggers"]:
        records = trigger["records"]
        behind = [b.Aside((cite(each["seq"]), f": {each['reason']}")) for each in records]
        if trigger["id"] == "subject-changed":
            behind = [b.Aside(first_few([change["field"] for change in result["changedFields"]]))]
        if len(behind) > _RECORDS_SHOWN:
            behind[_RECORDS_SHOWN:] = [b.Aside("and more")]
        yield alarm(trigger["id"], (trigger["detail"], *behind))
    for entry in result["waived"]:
        waived = cite(entry["seq"]), f", {entry['reason']}", b.Aside(f"because: {entry['waiver']}")
        yield alarm(f"waived {entry['trigger']}", waived, "warn")
    if tolerated := result["tolerated"]:
        events = first_few([str(entry["seq"]) for entry in tolerated])
        yield alarm("allowed", f"{count(len(tolerated), 'adverse run')}, at event {events}", "warn")
    if (later := result["laterManifests"]) and "build" not in result:
        versions = first_few([entry["version"] for entry in later])
        yield alarm("not covered", f"The agent has later manifests, of version {versions}.", "warn")
    notes = [(b.Badge(f"{label.capitalize()}."), f" {text}") for label, text in remarks(result)]
    yield from (b.Notice("plain", note) for note in notes)
    if unended := result["openAttempts"]:
        yield alarm("not ended", count(unended, "planned attempt"), "plain")


def alarm(name: str, content: b.Inline, tone: b.Tone = "bad") -> b.Notice:
    return b.Notice(tone, (b.Badge(f"{in_words(name).capitalize()}.", tone), " ", content))
