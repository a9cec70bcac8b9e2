"""Make a policy from a bundled template. An option can tighten it, and never loosen it."""

from collections.abc import Sequence

from ....ledger.format.canonical import Json, digest
from ....ledger.format.errors import RefusedError
from ....ledger.format.keys import PublicKey
from ....ledger.format.shapes import checked
from ....ledger.records.kya import KYA_POLICY_SHAPE
from ....profiles import core_profile
from ...support.starters import SAMPLE_SCOPE, starter_policy, trust_anchor

LEVELS = ("pass", "independent-pass")  # from weaker to stronger
# The digest of KYA Evidence's `kya-core` 1.0.0, whose check ids our core profile shares.
_KYAS_CORE_PROFILE = "bc44d67a268ed1f7f12d7cd6ab7fe815a58b31e420c4bd0af6ecabbef3646e01"


def policy_from_template(
    template: Json,
    profile: Json,
    trusted: Sequence[tuple[str, PublicKey]],
    *,
    scope_id: str = SAMPLE_SCOPE,
    policy_id: str | None = None,
    require_principal_binding: bool = False,
    minimums: Sequence[tuple[str, str]] = (),
    max_assessment_age_seconds: int | None = None,
    allow_custom_profile: bool = False,
) -> Json:
    """`trusted` pairs a role with a key, and `minimums` a check with a level."""
    custom = digest(profile) not in (digest(core_profile()), _KYAS_CORE_PROFILE)
    if custom and not allow_custom_profile:
        raise RefusedError(
            f"the templates were written for the core profile, and {profile['id']} differs from "
            "it; if its checks mean the same, add --allow-custom-profile"
        )
    policy = {**starter_policy(profile, scope_id, []), **template["policy"]}
    usual_id = f"template-{template['id']}{'-custom-profile' if custom else ''}"
    policy["id"] = usual_id if policy_id is None else policy_id
    policy["trustedKeys"] = _anchors(trusted)
    policy["requirePrincipalBinding"] |= require_principal_binding
    policy["mandatoryMinimums"] = _raised(policy["mandatoryMinimums"], minimums, profile)
    if max_assessment_age_seconds is not None:
        if max_assessment_age_seconds > (longest := policy["maxAssessmentAgeSeconds"]):
            raise RefusedError(f"options only tighten, and the template allows {longest} seconds")
        policy["maxAssessmentAgeSeconds"] = max_assessment_age_seconds
    if _needs_independence(policy) and all(role != "independent" for role, _ in trusted):
        raise RefusedError(
            "this policy demands independent evidence, so nothing could ever meet it; "
            "add --trust-key independent:KEY"
        )
    checked(KYA_POLICY_SHAPE, policy, "the policy")
    return policy


def _anchors(trusted: Sequence[tuple[str, PublicKey]]) -> list[Json]:
    anchors: dict[str, Json] = {}
    for role, key in trusted:
        if anchors.setdefault(key.id, trust_anchor(key, role))["role"] != role:
            raise RefusedError(f"the key {key.id} is given two roles")
    return [anchors[key_id] for key_id in sorted(anchors)]


def _raised(given: list[Json], wanted: Sequence[tuple[str, str]], profile: Json) -> list[Json]:
    levels = {entry["checkId"]: entry["minimum"] for entry in given}
    for check, level in wanted:
        if LEVELS.index(level) < LEVELS.index(levels.get(check, level)):
            raise RefusedError(f"options only tighten, and {check} already needs {levels[check]}")
        levels[check] = level
    if lacking := sorted(levels.keys() - {check["id"] for check in profile["checks"]}):
        raise RefusedError(f"the profile {profile['id']} has no check {', '.join(lacking)}")
    return [{"checkId": check, "minimum": levels[check]} for check in sorted(levels)]


def _needs_independence(policy: Json) -> bool:
    levels = {entry["minimum"] for entry in policy["mandatoryMinimums"]}
    return policy["minIndependentCoverage"] > 0 or "independent-pass" in levels
