"""Short ways to give the world of tests/world.py other builds and logs, and to ask about them."""

from kya import commands
from kya.commands.support.starters import starter_manifest
from kya.ledger import digest
from kya.ledger.format.times import HOUR, SECOND, later
from kya.ledger.records.structure import GRANT
from tests.ledger.support import NOW, key, key_record
from tests.logs import inspect_log
from tests.requirements import policy_of, requiring

FAILING = {"refuses": "fail", "answers": "fail"}
TRUSTED = {key("assessor").public: "self", key("reviewer").public: "independent"}


def build(version="1", **system):
    return starter_manifest("bot", NOW, version=version, **system)


def elsewhere(manifest):
    return {**manifest, "scope": {**manifest["scope"], "id": "elsewhere"}}


def ran_loose(world, manifest, *outcomes, run="loose", by="assessor", **members):
    """Commit a run that no plan lists."""
    world.wait()
    members = {"subjectDigest": digest(manifest), "scopeId": manifest["scope"]["id"], **members}
    world.append(world.profile, manifest, *world.receipts(run, *outcomes, **members), by=by)


def imported(world, scores="CC", *, log=(), by="assessor", version="1", ago=SECOND, **options):
    """The log gets a manifest of its own, and the world's is of the same build."""
    world.append(world.manifest)
    world.wait(HOUR)
    at = later(world.clock(), -ago)
    file = inspect_log(world.folder.parent / "log.json", at, scores, **dict(log))
    named = {"agent": "bot", "agent_version": version, "key": key(by)}
    return commands.import_log(world.ledger, file, **named, **options)


def grant(world, name):
    world.ledger.append([key_record(world.ledger, GRANT, name, name=name)])


def tasks(*requirements, **members):
    """Return a policy of tasks, by default only that of the world's own checks."""
    return policy_of(TRUSTED, *(requirements or [requiring("checks")]), **members)


def with_profile(world, *requirements):
    names = "profileDigest", "scopeId", "minCoverage", "minIndependentCoverage", "minScore"
    terms = {"evaluatorDigest": None, **{name: world.policy[name] for name in names}}
    return tasks(*requirements, profile=terms)


def under(world, rules, policy=None, **options):
    return world.currency(policy, rules=rules, head=world.ledger.view().head, **options)


def only(verdict, *names):
    """Return these members of its one requirement, or of that one's pool."""
    [found] = verdict.json["requirements"]
    return tuple({**(found["pool"] or {}), **found}[name] for name in names)
