"""KYA campaign files that a ledger stores whole. Each is verified again whenever it is read."""

from collections.abc import Sequence

from ...ledger.format.canonical import Json
from ...ledger.format.errors import RefusedError
from ...ledger.log.events import Event
from ...ledger.log.views import View
from ...ledger.proofs.streams import campaign_stream
from ...ledger.records.universe import STORED_CAMPAIGN
from ..evidence.results import Result, stamp
from ..evidence.rules import Rules
from ..kya.campaign_files import CampaignFileDemands, verify_campaign_file

STORED_RESULT = "kya-ledger.kya-campaign-result/v1"

SIGNATURES_ONLY = CampaignFileDemands(trust_plan_signer=True)


def verify_stored(
    view: View, plan_digest: str, demands: CampaignFileDemands, rules: Rules
) -> Result:
    """Verify the longest stored copy of one plan's file. The view needs its campaign stream.

    A file alone cannot show that it was cut or rewritten. Here a shorter copy hides nothing,
    and two copies that disagree are both signed by the plan's key: proof of a fork.
    """
    stored = view.events(campaign_stream(plan_digest), STORED_CAMPAIGN)
    if not stored:
        raise RefusedError(
            f"no KYA campaign file with the plan {plan_digest} is stored at this head"
        )
    # Any writer can store a spoiled copy, which must not count against the plan's signer.
    sound = [
        event
        for event in stored
        if verify_campaign_file(event.payload["file"], SIGNATURES_ONLY)["valid"]
    ]
    longest = max(sound or stored, key=lambda event: len(_entries(event)))
    result = verify_campaign_file(longest.payload["file"], demands)
    forks = [
        {
            "code": "forked",
            "message": f"the copies at events {longest.seq} and {other.seq} disagree",
        }
        for other in sound
        if _entries(other) != _entries(longest)[: len(_entries(other))]
    ]
    if forks:
        result |= {"valid": False, "problems": result["problems"] + forks, "summary": None}
    return Result(
        {
            **stamp(STORED_RESULT, view, rules),
            "planDigest": plan_digest,
            "record": longest.record_digest,
            "seq": longest.seq,
            "copies": len(sound),
            "setAside": len(stored) - len(sound),
            **result,
        }
    )


def _entries(event: Event) -> Sequence[Json]:
    entries: list[Json] = event.payload["file"]["entries"]
    return entries
