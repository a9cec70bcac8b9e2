"""What a dossier cannot show, in words for a reader who knows neither KYA nor the ledger."""

from collections.abc import Sequence

from ...answers.dossier.conclusions import Unknown
from ..html import blocks as b
from ..text.layout import first_few
from .words import aside

# By id: the question, why the dossier cannot answer it, and what to ask for.
_QUESTIONS = {
    "unplanned": (
        "Were bad runs left out?",
        "The runs were recorded after they finished, so a tester could have kept one back.",
        "Runs that are announced in the ledger before they start.",
    ),
    "self-tested": (
        "Would someone else get the same results?",
        "Only the agent's own makers ran these tasks.",
        "A run by an independent tester.",
    ),
    "not-graded-again": (
        "Were the answers graded correctly?",
        "Each grade is the test tool's own. Nobody graded the answers again for this dossier.",
        "The original logs, to read a sample yourself.",
    ),
    "size-is-own-word": (
        "Did every test run?",
        "The test report lists only the tests that it ran.",
        "A policy that states the least number of tests.",
    ),
    "unmeasured": (
        "How would it do on the checks without a result?",
        "These checks neither passed nor failed, and earn nothing.",
        "A run in which they are answered.",
    ),
    "unsupported-pass-claims": (
        "Did these checks really pass?",
        "The tester signed these passes, but the agent's answers were not graded again.",
        "The agent's original answers, and the program that graded them.",
    ),
    "original-coverage": (
        "What did the agent answer?",
        "Its original answers to these checks were not at hand.",
        "The original answers.",
    ),
    "contradictory-originals": (
        "Why does the signed result differ?",
        "Grading the original answers again did not give the result that the tester signed.",
        "A correction from the tester, and a new run.",
    ),
    "fixture-generalization": (
        "How would a real agent do?",
        "The answers came from a stand-in that exists to try out the tests.",
        "A run against the real agent.",
    ),
    "incident-completeness": (
        "Has anything gone wrong unreported?",
        "Only incidents that somebody recorded can count.",
        "Monitoring by someone other than the agent's operator.",
    ),
    "actual-effects": (
        "What did the agent really do?",
        "Tests judge what the agent or its test tool reported, and not what changed in the world.",
        "Recordings made at the tools that the agent calls.",
    ),
    "served-identity": (
        "Is this the system that you will get?",
        "The version and the model are as the tester stated them.",
        "A signed statement from the host or the model's provider.",
    ),
    "issuer-independence": (
        "Are independent testers really independent?",
        "A tester counts as independent because the policy says so.",
        "Each tester's statement of its ties to the operator, confirmed by others.",
    ),
    "public-contamination": (
        "Had it seen the test items before?",
        "An agent may have been trained or tuned on any item that is published.",
        "Items that were kept secret until the run.",
    ),
    "predictive-calibration": (
        "Will it do as well in real use?",
        "These results have not been compared with what happens after release.",
        "Results and later incidents from real deployments.",
    ),
    "billing-verification": (
        "What does it really cost?",
        "Any cost is as the run reported it.",
        "The provider's bill for the same requests.",
    ),
}
_LIMITS = (
    "A signature shows who recorded a result, and not that the run was honest. "
    "Prompts and answers are left out, since they may be private. "
    "Anyone can edit this page, so have it checked as the last section says."
)


def blind_spots(unknowns: Sequence[Unknown]) -> b.Section:
    rows = []
    for each in unknowns:
        question, why, wanted = _QUESTIONS[each.id]
        rows.append((question, (why, aside(first_few(each.about))), wanted))
    table = b.Table(("Open question", "Why this cannot answer it", "What to ask for"), rows)
    return b.Section("Blind spots", [table, b.Paragraph(b.Aside(_LIMITS))])
