"""The world of tests/world.py, with a recorder that its policy takes as an observer."""

import pytest

from kya import commands
from kya.commands.connectors.catalogs.assets import asset
from kya.commands.connectors.recorders.arguments import SqlReading
from kya.commands.connectors.recorders.trace import Trace, observer_of, part
from kya.commands.operations.runtime.catalogs import commit_snapshot
from kya.commands.support.starters import trust_anchor
from tests.ledger.support import key

READ = "query", {"sql": "SELECT * FROM shop.orders"}, True
OLD = "query", {"sql": "SELECT * FROM shop.old_orders"}, True
WRITE = "add_tag", {}, False


def table(name, consumers=(), *, replacement=None, deprecated=False, **more):
    deprecated = deprecated or bool(replacement)
    facts = {"deprecated": deprecated, "replacement": replacement, "consumers": consumers}
    return asset(name, name, owners=["shop"], columns=[], **facts, **more)


SHOP = [
    table("shop.orders", ["shop.report"]),
    table("shop.old_orders", replacement="shop.orders"),
    table("shop.report"),
]


class Watched:
    def __init__(self, world):
        self.world, self.ledger, self.runs = world, world.ledger, 0
        world.policy["trustedKeys"].append(trust_anchor(key("proxy").public, "capture-issuer"))
        self.grant = {"keyId": key("proxy").id, "class": "boundary_observed"}
        self.grant["routingEnforcedBy"] = "the sandbox"
        world.append(world.manifest)

    def policy(self, **members):
        return self.world.demanding(**{"observers": [self.grant], **members})

    def claim(self, by="assessor", subject=None, **terms):
        self.world.wait()
        terms = {"read_tools": ["query"], **terms}
        commands.declare(self.ledger, subject or self.world.manifest, **terms, key=key(by))
        return self

    def snapshot(self, assets=SHOP, failure=None, by="assessor", name="default"):
        self.world.wait()
        commit_snapshot(self.ledger, name, "test", [] if failure else assets, failure, key(by))
        return self

    def parts(self, *calls, stated="boundary_observed", source="runtime", subject=None, spots=()):
        """Return a run's payloads: the opening, one for each call, and the close."""
        self.runs += 1
        trace, members, now = Trace(SqlReading()), [{}], self.world.clock()
        for tool, arguments, hint in calls:
            trace.end(trace.call(tool, arguments, now, hint), "ok")
            members += trace.take()
        observer = observer_of("test", stated, *spots, source=source)
        about = subject or self.world.subject, f"run-{self.runs}", observer, now
        return [part(*about, each) for each in (*members, trace.closing())]

    def record(self, *calls, by="proxy", **options):
        """Return the number of the run's first event."""
        return self.world.append(*self.parts(*calls, **options), by=by).seqs[0]

    def detect(self, policy=None, subject=None, **options):
        about = subject or self.world.subject
        return commands.detect(self.ledger, about, policy or self.policy(), **options)

    def waiving(self, *seqs):
        events = {event.seq: event for event in self.ledger.history(self.ledger.view())}
        waivers = [{"record": events[seq].record_digest, "reason": "known"} for seq in seqs]
        return self.policy(waivers=waivers)


@pytest.fixture
def watched(world):
    return Watched(world)


def findings(found):
    return [(each["severity"], each["kind"], each["name"]) for each in found.findings]


def gaps(found):
    return "\n".join(found.json["gaps"])
