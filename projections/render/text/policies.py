"""What a policy demands and whom it trusts, in words."""

from collections.abc import Iterator

from ....ledger.format.times import HOUR, SECOND
from ....ledger.records.kya import SOURCES
from ...answers.policy_changes import AcceptedJson
from ...evidence.policy import Policy
from ...evidence.policy_file.values import as_duration
from ...evidence.policy_requirements import TaskRequirement
from .layout import first_few, short, table
from .requirements import number, percent

Row = tuple[str, str | None]


def policy_lines(policy: Policy) -> list[str]:
    waivers = (("waives", f"{record}: {reason}") for record, reason in policy.waivers.items())
    return table([*_demands(policy), *_keys_and_revocations(policy), *_runtime(policy), *waivers])


def accepted_line(change: AcceptedJson) -> str:
    name = f"{change['task']} ({change['scorer']})" if change["scorer"] else change["task"]
    if checks := change["checks"]:
        return f"{name}: took the checks of event {checks['seq']}."
    other, before = change["questions"], change["minItemsBefore"]
    assert other and change["questionsBefore"]
    size = f"stays {before}" if before == other["items"] else f"{before} -> {other['items']}"
    digests = f"{short(change['questionsBefore'])} -> {short(other['questions'])}"
    return f"{name}: took the questions of event {other['seq']} ({digests}); min_items {size}."


def _demands(policy: Policy) -> Iterator[Row]:
    sources = " or ".join(each for each in SOURCES if each in policy.allowed_sources)
    planned = ", planned in advance" if policy.requires_planned_runs else ""
    yield "policy", f"{policy.kya['id']} ({policy.digest})" if policy.is_json else policy.digest
    yield "agent", policy.agent
    yield from (("requires", _requirement(each, policy)) for each in policy.tasks)
    if policy.has_profile:
        least = "score {minScore}, coverage {minCoverage}, independent {minIndependentCoverage}"
        yield "profile", policy.profile
        yield "at least", least.format_map(policy.kya)
    age = f"under {policy.max_evidence_age / HOUR:g} hours old"
    yield "evidence", f"{sources or 'none'}, {age}{planned}"
    yield "history", f"up to {policy.max_adverse_runs} adverse run(s)"
    yield "head", f"up to {policy.max_head_age / HOUR:g} hours old"
    if demand := policy.witnesses:
        auditing = demand.get("auditing", 0)
        yield "witnesses", f"{demand['quorum']} of {len(demand['keys'])}, {auditing} auditing"
        yield from (("witness", f"{each['key']} {each.get('url', '')}") for each in demand["keys"])
    yield "ledger", policy.ledger_id
    yield "evaluator", policy.evaluator


def _requirement(each: TaskRequirement, policy: Policy) -> str:
    score, sure = each.pass_score, each.confidence
    demands = (
        f"{percent(each.pass_rate)} " + ("pass" if score is None else f"score {number(score)}+"),
        sure and f"{percent(sure)} sure",
        each.min_items > 1 and f"{each.min_items} items or more",
        each.total_items > 1 and f"{each.total_items} items in all",
        each.questions and f"questions {short(each.questions)}",
        each.must_pass and f"must pass {first_few([one.text for one in each.must_pass], 3)}",
        each.may_skip and f"may skip {first_few([one.text for one in each.may_skip], 3)}",
        each.by and f"by {each.by} keys",
        each.max_age != policy.max_evidence_age and f"within {as_duration(each.max_age // SECOND)}",
        each.planned and "planned in advance",
        each.allows_edits and "edited scores allowed",
    )
    name = f"{each.task} ({each.scorer})" if each.scorer else each.task
    return f"{name}: {'; '.join(str(demand) for demand in demands if demand)}"


def _keys_and_revocations(policy: Policy) -> Iterator[Row]:
    names = {key["id"]: key.get("name") for key in policy.document.get("trustedKeys", ())}
    for key in policy.anchors["trustedKeys"]:
        name = f" ({names[key['id']]})" if names.get(key["id"]) else ""
        standing = "revoked" if key["id"] in policy.revoked_keys else "trusts"
        yield standing, f"{key['id']} as {key['role']}{name}"
    revoked = {
        "key": policy.revoked_keys - policy.roles.keys(),
        "version": policy.revoked_versions,
        "subject": policy.revoked_subjects,
        "receipt": policy.revoked_receipts,
    }
    yield from (("revoked", f"{kind} {name}") for kind in revoked for name in sorted(revoked[kind]))
    if policy.has_profile and policy.kya.get("requirePrincipalBinding"):
        yield "principal", "must name an accountable party"


def _runtime(policy: Policy) -> Iterator[Row]:
    for key_id, grant in policy.observers.items():
        routing = grant.get("routingEnforcedBy", "nothing")
        yield "observer", f"{key_id} up to {grant['class']}; routing enforced by: {routing}"
    needed = "must be VERIFIED" if policy.requires_verified_runtime else "must show no drift"
    yield "runtime", f"{needed}; VERIFIED needs the rung {policy.min_rung}"
    yield from (("approver", key_id) for key_id in policy.approvers)
    yield from (("may tag", urn) for urn in policy.writeback_targets)
