"""What the keys of a policy have said of their own and each other's ties to operators."""

from ....ledger.log.views import View
from ....ledger.records.disclosure import DISCLOSURE, assessor_stream
from ...evidence.policy import Policy
from .forms import SignedDisclosure


def disclosures(view: View, policy: Policy) -> list[SignedDisclosure]:
    """These are statements as signed. Standing is a question for a standing policy."""
    return [
        {
            "seq": event.seq,
            "at": event.payload["issuedAt"],
            "key": event.key_id,
            "id": event.payload["id"],
            "kind": event.payload["kind"],
            "assessorKeyId": event.payload["assessorKeyId"],
            "operatorDigest": event.payload["operatorDigest"],
            "relationships": list(event.payload["relationships"]),
            "refId": event.payload["refId"],
            "expiresAt": event.payload["expiresAt"],
        }
        for key_id in sorted(policy.roles)
        for event in view.events(assessor_stream(key_id), DISCLOSURE)
        if event.key_id in policy.roles
    ]
