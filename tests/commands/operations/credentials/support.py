"""An issuer over the tests' world, and tokens signed without the product's JOSE code."""

import base64
import json

from kya.commands.connectors.credentials.dids import did_of, key_url
from kya.commands.operations.credentials.issuing import issue_attestation, issue_credential
from kya.commands.operations.credentials.publishing import write_status_lists
from kya.commands.operations.credentials.verifying import verify_attestation, verify_credential
from tests.ledger.support import key

URL = "https://example.org/status"
DID = did_of(key("issuer").public)
HEADER = {"alg": "EdDSA", "kid": key_url(key("issuer").public), "typ": "vc+jwt", "cty": "vc"}


def encoded(content):
    raw = content if isinstance(content, bytes) else json.dumps(content).encode()
    return base64.urlsafe_b64encode(raw).rstrip(b"=").decode()


def payload_of(token):
    return json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))


def signed(payload, header=HEADER, by="issuer"):
    body = f"{encoded(header)}.{encoded(payload)}"
    return f"{body}.{encoded(key(by).sign(body.encode()))}"


class Issuer:
    def __init__(self, world, folder):
        self.world, self.folder = world, folder

    def credential(self, policy=None, subject=None, by="issuer", **options):
        world, options = self.world, {"status_url": URL, **options}
        about = subject or world.subject, policy or world.policy
        return issue_credential(world.ledger, *about, key=key(by), **options).signed

    def attestation(self, by="issuer", **options):
        world = self.world
        return issue_attestation(
            world.ledger, world.subject, world.policy, key=key(by), **options
        ).signed

    def publish(self, policy=None, *, url=URL, out=None, by="issuer", **options):
        world, out = self.world, out or self.folder
        return write_status_lists(
            world.ledger, policy or world.policy, url, out, key=key(by), **options
        ).json

    def verify(self, signed, issuers=(DID,), **options):
        verifying = verify_credential if isinstance(signed, str) else verify_attestation
        return verifying(signed, issuers, **{"now": self.world.clock(), **options})

    def as_of_its_head(self, signed, **options):
        return self.verify(signed, allow_unchecked_status=True, **options).codes

    def by_lists(self, token, *lists, **options):
        return self.verify(token, status_lists=lists or [self.folder], **options).codes

    def status(self, token, policy=None):
        """Publish anew, and return what a relying party then finds."""
        self.publish(policy)
        return self.by_lists(token)

    def by_ledger(self, signed, **options):
        options = {"ledger": self.world.ledger, "policy": self.world.policy, **options}
        return self.verify(signed, **options).codes
