"""What `kya demo --out` leaves for KYA's file modes: one fixture agent, assessed."""

from pathlib import Path

from ...ledger.format.canonical import Json, digest
from ...ledger.ledger import Ledger
from ...ledger.proofs.streams import subject_stream
from ...ledger.records.campaign import ENDING
from ...ledger.records.kya import RECEIPT
from ...projections.campaigns.scenarios.stored import decode_run
from ..connectors.agents.reference import ReferenceAdapter
from ..operations.campaigns.planning import plan_campaign
from ..operations.campaigns.runner import run_campaign
from ..operations.new_ledgers import sample_manifest, sample_policy
from ..operations.verdicts import assess
from ..support.evaluators import core_evaluator
from ..support.report_files import assessment_files, write_assessment
from ..support.starters import trust_anchor

_INPUTS = ("manifest", "profile", "policy", "evidence", "observations")
FILES = assessment_files(_INPUTS)


def leave_fixture(folder: Path, marks: Path) -> tuple[Json, str]:
    """Start a ledger in `folder`, with KYA's files beside it. Return the report and the head."""
    with Ledger.create(folder, origin="synthetic demo", marks=marks) as ledger:
        core = core_evaluator()
        manifest = sample_manifest("agent:careful", "kya-reference-fixture", ledger.clock())
        anchors = [
            trust_anchor(ledger.keys.load().public, "self"),
            trust_anchor(ledger.keys.create("reviewer").public, "independent"),
        ]
        policy = sample_policy(
            "synthetic-demo-policy", allowedSources=["fixture"], trustedKeys=anchors
        )
        planned = plan_campaign(ledger, [manifest], core.profile, core.document, policy=policy)
        run_campaign(ledger, planned.campaign, ReferenceAdapter("careful"))

        stream = subject_stream(digest(manifest))
        view = ledger.view(lambda _view: [stream])
        (ending,) = view.events(stream, ENDING)
        stored = decode_run(ledger.originals.read(ending.payload["originals"][0]))
        evidence = [event.envelope for event in view.events(stream, RECEIPT)]
        inputs = manifest, core.profile, policy, evidence, stored.observations
        report = assess(ledger, manifest, policy).report
        write_assessment(ledger.path, report, **dict(zip(_INPUTS, inputs, strict=True)))
        return report, view.head
