"""What a file from elsewhere says of itself. None of it was checked against a ledger."""

from ..verdict.forms import VerdictJson


def claims_a_yes(verdict: VerdictJson) -> bool:
    """A file that says yes and lists a trigger is taken to say no."""
    return verdict["reliable"] and not verdict["triggers"]


def claims_all_met(verdict: VerdictJson) -> bool:
    is_met = all(each["status"] == "met" for each in verdict["requirements"])
    return is_met and claims_a_yes(verdict)


def scores_checks(document: object) -> bool:
    """Whether its one requirement is a profile whose score is no stand-in for a pass rate."""
    match document:
        case {"requirements": [{"passRate": None}]}:
            return True
    return False


def admits_contradiction(document: object) -> bool:
    match document:
        case {"unreadableOriginal": str()} | {"campaigns": {"contradictions": [_, *_]}}:
            return True
        case {"dossier": {"blindSpots": [*spots]}} | {"blindSpots": [*spots]}:
            ids = (spot.get("id") for spot in spots if isinstance(spot, dict))
            return "contradictory-originals" in ids
    return False
