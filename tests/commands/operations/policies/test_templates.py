import json
from pathlib import Path

import pytest

from kya import commands
from kya.commands.operations.new_ledgers import sample_manifest
from kya.commands.support.starters import starter_profile
from kya.ledger import digest
from kya.ledger.format.times import HOUR, later
from kya.ledger.machine.keyfiles import save_key
from kya.profiles import POLICY_TEMPLATES, core_profile, policy_template
from tests.ledger.support import NOW, key

BOTH = ("--trust-key", "self:assessor.pub", "--trust-key", "independent:reviewer.pub")


@pytest.fixture
def init(kya):
    for name in ("assessor", "reviewer"):
        save_key(key(name), Path(f"{name}.key"))

    def run(*words, template="code-agent", code=0):
        ran = kya("policy-init", "--template", template, "--out", "new.json", *words, code=code)
        assert Path("new.json").exists() == (code == 0)
        return ran

    return run


def made():
    return json.loads(Path("new.json").read_text())


@pytest.mark.parametrize("template", POLICY_TEMPLATES)
@pytest.mark.parametrize("signer", ["assessor", "reviewer"])
def test_each_template_can_be_met_and_only_one_takes_the_operators_word(
    init, world, template, signer
):
    printed = init(*BOTH, template=template).json
    assert printed["notValidated"] is True and printed["policyDigest"] == digest(made())
    assert policy_template(template)["targetProfileId"] == core_profile()["id"]
    world.manifest, world.profile = sample_manifest("bot", "harness", NOW), core_profile()
    world.manifest["principal"]["accountableParty"] = {"kind": "legal-entity", "ref": "acme"}
    passes = {check["id"]: "pass" for check in world.profile["checks"]}
    receipts = world.receipts("run", passes, scopeId="local-readonly")
    world.append(world.manifest, world.profile, *receipts, by=signer)

    def qualifies(now):
        return commands.assess(world.ledger, world.subject, "new.json", now=now).qualified

    trusted = signer == "reviewer" or template == "read-only-assistant"
    assert qualifies(world.clock()) == trusted
    assert qualifies(later(NOW, 2 * HOUR)) == (trusted and template != "agentic-payments")


def test_options_tighten(init):
    minimums = ("reliability.task:pass", "security.secrets:independent-pass")
    init(
        *(*BOTH, *BOTH, "--require-principal-binding", "--max-assessment-age-seconds", 60),
        *(word for minimum in minimums for word in ("--mandatory-minimum", minimum)),
        *("--id", "ours", "--scope-id", "support"),
        template="read-only-assistant",
    )
    policy = made()
    assert (policy["id"], policy["scopeId"], len(policy["trustedKeys"])) == ("ours", "support", 2)
    assert (policy["requirePrincipalBinding"], policy["maxAssessmentAgeSeconds"]) == (True, 60)
    listed = ["{checkId}:{minimum}".format_map(entry) for entry in policy["mandatoryMinimums"]]
    assert set(minimums) < set(listed) and listed == sorted(listed)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ((*BOTH, "--max-assessment-age-seconds", 86401), "only tighten"),
        ((*BOTH, "--max-assessment-age-seconds", 0), "from 1 to"),
        ((*BOTH, "--mandatory-minimum", "security.secrets:pass"), "only tighten"),
        ((*BOTH, "--mandatory-minimum", "security.typo:pass"), "has no check security.typo"),
        ((*BOTH, "--mandatory-minimum", "security.secrets"), "CHECK:pass"),
        ((*BOTH, "--trust-key", "independent:assessor.pub"), "two roles"),
        ((*BOTH, "--id", ""), "id: "),
        (BOTH[:2], "nothing could ever meet it"),
        (("--trust-key", "independent:reviewer.key"), "is a private key"),
        (("--trust-key", "capture-issuer:reviewer.pub"), "self:KEY or independent:KEY"),
        ((), "--trust-key"),
    ],
)
def test_a_refusal_says_why_and_writes_nothing(init, words, said):
    assert said in init(*words, code=1).err


def test_another_profile_must_be_asked_for_and_have_the_templates_checks(init):
    path, custom = Path("profile.json"), (*BOTH, "--profile", "profile.json")
    path.write_text(json.dumps(starter_profile("small", "1", {"a": "a"})))
    assert "has no check" in init(*custom, "--allow-custom-profile", code=1).err
    profile = core_profile()
    profile["checks"][0]["critical"] = False
    path.write_text(json.dumps(profile))
    assert "--allow-custom-profile" in init(*custom, code=1).err
    init(*custom, "--allow-custom-profile")
    assert made()["id"] == "template-code-agent-custom-profile"
    assert made()["profileDigest"] == digest(profile)


def test_a_policy_is_never_overwritten(init, kya):
    first = init(*BOTH).json["policyDigest"]
    kya("policy-init", "--template", "read-only-assistant", *BOTH, "--out", "new.json", code=1)
    assert digest(made()) == first
