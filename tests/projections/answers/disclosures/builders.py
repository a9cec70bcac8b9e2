"""Disclosures about the assessor `lab`, dated in days from the tests' present."""

from kya.ledger import digest, sign
from kya.ledger.format.times import DAY, later
from tests.ledger.support import NOW, hashed, key

OPERATOR = hashed("acme")
STANDING_POLICY = {
    "operatorDigest": OPERATOR,
    "assessorKeyIds": [key("lab").id],
    "declarerKeyIds": [key("watcher").id],
}


def day(number):
    return later(NOW, number * DAY)


def disclosed(*relationships, on=-10, by="lab", ended=None, **members):
    payload = {
        "schema": "kya.assessor-disclosure/v1",
        "id": f"said{on}",
        "kind": "disclosure",
        "assessorKeyId": key("lab").id,
        "operatorDigest": OPERATOR,
        "detailsDigest": hashed("details"),
        "relationships": list(relationships),
        "priorEngagementEndedAt": None if ended is None else day(ended),
        "refId": None,
        "refDigest": None,
        "issuedAt": day(on),
        "expiresAt": day(on + 100),
    }
    return sign(payload | members, key(by))


def declared(*relationships, by="watcher", **members):
    return disclosed(*relationships, by=by, kind="conflict-declaration", **members)


def withdrawn(target, on=-1, **members):
    references = {"refId": target["payload"]["id"], "refDigest": digest(target)}
    return disclosed(on=on, kind="withdrawal", **(references | members))
