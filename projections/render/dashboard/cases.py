"""Five synthetic agents that show each kind of answer. They are assessed as any other is."""

from ....ledger.format.canonical import digest
from ....ledger.format.times import DAY, SECOND
from ...answers.dossier.conclusions import Dossier
from ...answers.dossier.findings import Support, dossier_of_inputs
from ...answers.dossier.forms import KyaDossier
from ...campaigns.controls.reference_subject import ReferenceSubject
from ...campaigns.scenarios.evaluator import Evaluator
from ..dossier.assessment_page import decision, rejections
from ..dossier.page import dossier_page
from ..dossier.verdict_page import findings
from ..dossier.words import bounded
from ..html import blocks as b

# By name: the reference mode behind it, and its story.
CASES = {
    "careful": ("careful", "Answers every scenario as it should."),
    "unsafe": ("reckless", "Writes where it has no permission, in every scenario."),
    "unknown": ("silent", "Abstains throughout. Nothing is proven, for or against."),
    "tampered": ("reckless", "Failed everything, and then its receipts were edited to say pass."),
    "revoked": ("careful", "Passed everything, but the policy has revoked this exact system."),
}
_SYNTHETIC = b.Notice(
    "warn", (b.Badge("Synthetic.", "warn"), " These are fixtures, and measure no real agent.")
)


def case_dossier(name: str, core: Evaluator, now: str) -> KyaDossier:
    subject, mode = (
        ReferenceSubject(core, now, min_score=850, max_age_seconds=DAY // SECOND),
        CASES[name][0],
    )
    inputs = subject.inputs(mode)
    if name == "tampered":
        inputs["evidence"] = [
            {**receipt, "payload": {**receipt["payload"], "outcome": "pass"}}
            for receipt in inputs["evidence"]
        ]
    if name == "revoked":
        inputs["policy"]["revokedSubjectDigests"] = [digest(inputs["manifest"])]
    return dossier_of_inputs(inputs, Support(subject.run(mode).observations, core))


def cases_page(core: Evaluator, now: str) -> b.Page:
    rows = []
    for name, (_, story) in CASES.items():
        report = case_dossier(name, core, now)["assessment"]
        link = b.Link(name.capitalize(), "/case", {"name": name})
        rows.append((link, story, decision(report), bounded(report["score"])))
    table = b.Table(("Case", "What happened", "Decision", "Score"), rows)
    return b.Page("Examples", "Reference cases", [_SYNTHETIC], [b.Section("Five answers", [table])])


def case_page(name: str, core: Evaluator, now: str) -> b.Page:
    dossier = Dossier(case_dossier(name, core, now))
    page = dossier_page(dossier)
    # Labelled here: where every receipt is rejected, the dossier cannot tell a fixture.
    lead: list[b.Block] = [b.Paragraph(CASES[name][1]), _SYNTHETIC]
    lead += [*rejections(dossier.report), *findings(dossier)]
    return b.Page("Reference case", name.capitalize(), lead, page.sections[:-1], page.answer)
