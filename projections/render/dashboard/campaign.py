"""One campaign: every planned attempt, whether or not it ever ended."""

from collections import Counter
from typing import cast

from ....ledger.format.canonical import Json
from ....ledger.log.views import View
from ....ledger.records.campaign import subjects_of
from ....ledger.records.kya import Manifest
from ...answers.dossier.scores import campaign_score
from ...campaigns.accounts import Account
from ...campaigns.announcements import Announcements
from ...campaigns.summary import summarize
from ...campaigns.summary_forms import CampaignSummary
from ...evidence.documents import find_manifest
from ..dossier.past_page import intervals
from ..dossier.words import Signers, aside, badge, cite, counts, moment, signer, when
from ..html import blocks as b
from ..text.campaigns import timing_of
from ..text.layout import first_few

ATTEMPTS_PER_PAGE = 100
_SCORED_SUBJECTS = 8


def campaign_page(view: View, campaign_id: str, first: int, names: Signers) -> b.Page:
    account = Account.of(view, campaign_id)
    summary = summarize(account, Announcements(view).cover)
    agents = {name: find_manifest(view, name) for name in subjects_of(account.plan)}
    every = summary["attempts"]
    rows = [_row(entry, agents[entry["subject"]]) for entry in every[first:][:ATTEMPTS_PER_PAGE]]
    starts = {"Previous": max(0, first - ATTEMPTS_PER_PAGE), "Next": first + ATTEMPTS_PER_PAGE}
    links = [
        b.Link(label, "/campaign", {"id": campaign_id, "from": start})
        for label, start in starts.items()
        if start != first and start < len(every)
    ]
    table = b.Table(("Attempt", "Agent", "State", "Checks", "Items", "Last step"), rows)
    scores = [campaign_score(view, campaign_id, name) for name in list(agents)[:_SCORED_SUBJECTS]]
    scored = [score for score in scores if score["problem"] is None]
    problems = [b.Notice("warn", score["problem"]) for score in scores if score["problem"]]
    if len(scores) < len(agents):
        problems.append(
            b.Notice("plain", f"Only the first {len(scores)} subjects are scored here.")
        )
    sections = [
        b.Section("Attempts", [table, b.Pager(links)]),
        b.Section("Scores", [*(intervals(scored) if scored else ()), *problems]),
        b.Section("Plan", [b.Facts(_plan(summary, names))]),
    ]
    state = b.Badge("Closed") if summary["closed"] else b.Badge("Not closed", "warn")
    return b.Page("Campaign", summary["name"], _lead(summary), sections, state)


def _lead(summary: Json) -> list[b.Block]:
    found = summary["counts"]
    remarks = {
        "planned": f"with {found['retried']} retried",
        "completed": "whether or not they passed",
        "errored": "broke off",
        "abandoned": "given up",
        "unaccounted": "never ended",
    }
    figures = [(name.capitalize(), f"{found[name]:,}", words) for name, words in remarks.items()]
    lead: list[b.Block] = [
        b.Notice("bad", ("Conflict at ", cite(conflict["seq"]), f": {conflict['problem']}"))
        for conflict in summary["conflicts"]
    ]
    if summary["setAside"]:
        lead.append(b.Notice("warn", f"Set aside: {summary['setAside']} by keys outside the plan."))
    return [*lead, b.Figures(figures)]


def _row(attempt: Json, manifest: Manifest | None) -> tuple[b.Inline, ...]:
    remarks = [source for source in attempt["sources"] if source != "runtime"]
    remarks += ["after the fact"] * attempt["afterTheFact"]
    remarks += [f"retry of {attempt['retryOf']}"] if attempt["retryOf"] else []
    corrected = tuple(
        b.Aside(("corrected at ", cite(entry["seq"]), f": {entry['reason']}"))
        for entry in attempt["corrections"]
    )
    agent: b.Inline = b.Code(attempt["subject"][:12])
    if manifest:
        name, version = manifest["agent"]["id"], manifest["agent"]["version"]
        query = {"id": name, "subject": attempt["subject"]}
        agent = b.Link(name, "/build", query), b.Aside(f"version {version}")
    unpassed = [check for check, outcome in attempt["checks"].items() if outcome != "pass"]
    step = attempt["ending"] or attempt["start"]
    return (
        (attempt["id"], aside(", ".join(remarks))),
        agent,
        (badge(attempt["state"]), aside(attempt["reason"]), *corrected),
        (counts(Counter(attempt["checks"].values())), aside(first_few(unpassed))),
        counts(attempt["items"] or {}),
        when(step["at"], step["seq"]) if step else "",
    )


def _plan(summary: Json, names: Signers) -> list[tuple[str, b.Inline]]:
    timing = f", {timing_of(cast(CampaignSummary, summary))}" if summary["afterTheFact"] else ""
    events = b.Link(
        "See them in the log, with its receipts and item results",
        "/events",
        {"campaign": summary["campaign"]},
    )
    return [
        ("Planned", (f"{moment(summary['createdAt'])}{timing}, at ", cite(summary["planSeq"]))),
        ("Deadline", moment(summary["deadline"])),
        ("Assessors", tuple((signer(key_id, names), " ") for key_id in summary["assessors"])),
        ("Campaign", b.Code(summary["campaign"])),
        *(
            (n.capitalize(), b.Code(summary[f"{n}Digest"]))
            for n in ("profile", "evaluator", "policy")
        ),
        ("Events", events),
    ]
