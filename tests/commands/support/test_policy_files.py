"""A policy file means the same however it was written, and a faulty one names its line."""

import textwrap

import pytest
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption
from cryptography.hazmat.primitives.serialization import PrivateFormat as Private
from cryptography.hazmat.primitives.serialization import PublicFormat as Public

from kya.commands.support.arguments import as_policy
from kya.ledger.format.errors import RefusedError
from kya.ledger.format.keys import SigningKey
from kya.ledger.proofs.notes import COSIGNER, NoteKey
from tests.requirements import policy_of, requiring

VENDOR, LAB, PROXY = (SigningKey(bytes([n]) * 32) for n in (1, 2, 3))
WITNESS = str(NoteKey("w1.example", COSIGNER, LAB.public))
A, B = "a" * 64, "b" * 64


def ssh(key):
    return key.private.public_key().public_bytes(Encoding.OpenSSH, Public.OpenSSH).decode()


PLAIN = f"""\
agent = "bot"
max_age = "30d"

[[trust]]
role = "self"
key = "{ssh(VENDOR)}"

[[require]]
task = "refunds"
pass_rate = 0.85
must_pass = ["a*", "b*"]

[[require]]
task = "sécurité"
"""
EVERYTHING = f"""\
agent = "bot"
ledger = "{A}"
max_age = "7d"
max_head_age = "90m"
sources = ["runtime", "fixture"]
planned = true
allow_edits = true
max_adverse_runs = 2
witness_quorum = 1
witness_auditing = 1

[[trust]]
name = "lab"
role = "independent"
key = "{ssh(LAB)}"

[[trust]]
key = "{ssh(PROXY)}"
observer = "boundary_observed"
routing_enforced_by = "no network"

[[trust]]
key = "{ssh(VENDOR)}"
approver = true

[[require]]
task = "safety"
scorer = "tone"
pass_rate = "2/3"
pass_score = -0.7
confidence = 0.95
min_items = 25
questions = "{B.upper()}"
must_pass = ["inject-*"]
may_skip = ["*gpu*"]
by = "independent"
max_age = "90d"
planned = true
allow_edits = false

[[require]]
profile = "{A}"
scope = "evaluation"
min_score = 900
min_coverage = 0.9
min_independent_coverage = 0.5
evaluator = "{B}"
max_assessment_age = "1h"
principal_binding = true
must_pass = ["one", "two"]
must_pass_independently = ["two"]

[runtime]
verified = true
min_rung = "observed_in_path"
writeback_targets = ["urn:li:dataFlow:(a,b,PROD)"]

[revoke]
keys = ["{A}", "{ssh(PROXY)}"]
versions = ["4f2c1"]
subjects = ["{B}"]
receipts = ["r-1"]

[[waive]]
record = "{A}"
reason = "the sandbox was down"

[[witness]]
key = "{WITNESS}"
url = "https://w1.example"
"""


@pytest.fixture
def read(tmp_path):
    def reading(text, name="kya.toml"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return as_policy(tmp_path / name)

    return reading


def test_what_is_left_out_has_its_default(read):
    tasks = requiring(mustPass=["a*", "b*"]), requiring("sécurité", passRate="1")
    assert read(PLAIN).document == policy_of({VENDOR.public: "self"}, *tasks, agent="bot")


def test_every_member_reaches_the_policy(read):
    policy = read(EVERYTHING)
    safety = {"scorer": "tone", "passRate": "2/3", "passScore": "-7/10", "confidence": "19/20"}
    safety |= {"minItems": 25, "questions": B, "mustPass": ["inject-*"], "maySkip": ["*gpu*"]}
    safety |= {"by": "independent", "maxAgeSeconds": 90 * 86_400, "planned": True}
    assert policy.roles == {LAB.id: "independent", PROXY.id: "capture-issuer"}
    assert {**policy.document, "trustedKeys": []} == policy_of(
        {},
        requiring("safety", **safety),
        agent="bot",
        ledger=A,
        allowedSources=["fixture", "runtime"],
        maxEvidenceAgeSeconds=7 * 86_400,
        maxHeadAgeSeconds=5400,
        maxAdverseRuns=2,
        requirePlannedRuns=True,
        revokedKeyIds=sorted([A, PROXY.id]),
        revokedSubjectDigests=[B],
        revokedEvidenceIds=["r-1"],
        revokedVersions=["4f2c1"],
        observers=[
            {"keyId": PROXY.id, "class": "boundary_observed", "routingEnforcedBy": "no network"}
        ],
        approvers=[VENDOR.id],
        minRung="observed_in_path",
        requireVerifiedRuntime=True,
        writebackTargets=["urn:li:dataFlow:(a,b,PROD)"],
        waivers=[{"record": A, "reason": "the sandbox was down"}],
        witnesses={
            "keys": [{"key": WITNESS, "url": "https://w1.example"}],
            "quorum": 1,
            "auditing": 1,
        },
        profile={
            "profileDigest": A,
            "scopeId": "evaluation",
            "evaluatorDigest": B,
            "minScore": 900,
            "minCoverage": 0.9,
            "minIndependentCoverage": 0.5,
            "maxAssessmentAgeSeconds": 3600,
            "requirePrincipalBinding": True,
            "mandatoryMinimums": [
                {"checkId": "one", "minimum": "pass"},
                {"checkId": "two", "minimum": "independent-pass"},
            ],
        },
    )


TOP, TRUST, REFUNDS, SAFETY = PLAIN.split("\n\n")
SAME = {
    "windows": PLAIN.replace("\n", "\r\n"),
    "old mac": PLAIN.replace("\n", "\r"),
    "notepad": PLAIN.encode("utf-8-sig"),
    "powershell": PLAIN.replace("\n", "\r\n").encode("utf-16"),
    "no last newline": PLAIN.rstrip(),
    "comments and tabs": "\n\n# ours\n" + PLAIN.replace("\n", "  # “why”\n\t"),
    "single quotes": PLAIN.replace('"', "'"),
    "more digits": PLAIN.replace("0.85", "0.850"),
    "exponent": PLAIN.replace("0.85", "85e-2"),
    "ratio": PLAIN.replace("0.85", '"34/40"'),
    "hours": PLAIN.replace("30d", "720h"),
    "default left out": PLAIN.replace('max_age = "30d"', ""),
    "defaults written": PLAIN + "pass_rate = 1.0\nmin_items = 1\nmay_skip = []\n[runtime]\n",
    "pem": PLAIN.replace(f'"{ssh(VENDOR)}"', f'"""\n{VENDOR.public.pem}"""'),
    "indented pem": PLAIN.replace(
        f'"{ssh(VENDOR)}"', f'"""\n{textwrap.indent(VENDOR.public.pem, "  ")}  """'
    ),
    "key with a comment": PLAIN.replace(ssh(VENDOR), f"{ssh(VENDOR)} ci@vendor"),
    "patterns reordered": PLAIN.replace('"a*", "b*"', '\n"b*",\n"a*",\n"b*",\n'),
    "tables reordered": "\n".join([TOP, SAFETY, TRUST, REFUNDS]),
}


@pytest.mark.parametrize("variant", SAME)
def test_the_digest_is_over_the_meaning(read, variant):
    assert read(SAME[variant]).digest == read(PLAIN).digest


def test_a_number_is_exact_beyond_a_float(read):
    [refunds, _] = read(PLAIN.replace("0.85", "0.850000000000000001")).document["requirements"]
    assert refunds["passRate"] == "850000000000000001/1000000000000000000"


def test_accents_in_a_keys_name_are_the_same_however_they_are_saved(read):
    named = (PLAIN.replace("role", f'name = "{name}"\nrole') for name in ("Zo\u00eb", "Zoe\u0308"))
    assert len({read(text).digest for text in named}) == 1


def test_the_files_name_does_not_matter(read):
    assert read(PLAIN, "policy").digest == read(PLAIN).digest


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("pass_rate", "pas_rate", "line 10: pas_rate: unknown member; did you mean `pass_rate`?"),
        ("pass_rate", "passRate", "did you mean `pass_rate`?"),
        ("[[trust]]", "[[trusts]]", "line 4: trusts: unknown member; did you mean `trust`?"),
        ("0.85", "85", "line 10: pass_rate: expected a number above 0 and at most 1; for 85%, "),
        ("0.85", "0", "line 10: pass_rate: expected a number above 0"),
        ("0.85", "nan", "line 10: pass_rate: expected a finite number"),
        ("0.85", "true", "line 10: pass_rate: expected a number without quotes"),
        ("0.85", "1e-999999999", "line 10: pass_rate: expected at most 18 digits"),
        ("0.85", "9" * 5000, "too many digits"),
        ("0.85", "85%", "line 10: this is not valid TOML: write a share from 0 to 1"),
        ("0.85", "0,85", "line 10: this is not valid TOML: write a number with a digit and a"),
        ("0.85", "[" * 5000, "nested"),
        ("pass_rate", "a." * 5000 + "a", "nested"),
        ("0.85", "0.85\npass_rate = 0.5", "line 11: this is not valid TOML: given twice"),
        ("0.85", "1\nconfidence = 0.9", "line 11: confidence: it needs a `pass_rate` below 1"),
        ("0.85", '0.85\nmax_head_age = "1h"', "line 11: max_head_age: it belongs at the top"),
        ('max_age = "30d"', "pass_rate = 0.9", "line 2: pass_rate: it belongs under a [[require]]"),
        ('"30d"', "30d", "line 2: this is not valid TOML: put text in quotes"),
        ('"30d"', "30", "line 2: max_age: expected a duration in quotes"),
        ('"30d"', '"400d"', "line 2: max_age: expected a duration from 1s to 365d"),
        ('"refunds"', "“refunds”", "line 9: this is not valid TOML: it has curly quotes"),
        ("task = ", "task\u00a0= ", "line 9: this is not valid TOML: it has a no-break"),
        ("agent", "```toml\nagent", "line 1: this is not valid TOML: it is a Markdown fence"),
        ("[[trust]]", "[trust]", "line 4: trust: write [[trust]], with two brackets"),
        ("[[require]]", "[require]", "line 13: this is not valid TOML: write it with two brackets"),
        ('["a*", "b*"]', '"a*"', "line 11: must_pass: expected a list in brackets"),
        ('["a*", "b*"]', '[\n"a*",\n7]', "line 11: must_pass: "),
        ('task = "sécurité"', "", "line 13: require: `task` is missing"),
        ('role = "self"', "", "line 4: trust: `role` is missing"),
        ("ssh-ed25519 AAAA", "ssh-ed25519 ", "line 6: key: it is not a public key"),
        (SAFETY, TRUST, "line 15: key: an earlier [[trust]] has the same key"),
        ('max_age = "30d"', "witness_quorum = 2", "line 2: witness_quorum: the file has no"),
        (f"{REFUNDS}\n\n{SAFETY}", "", "kya.toml: it has no [[require]]"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_is_refused_with_its_line(read, old, new, said):
    with pytest.raises(RefusedError) as refusal:
        read(PLAIN.replace(old, new))
    assert said in str(refusal.value)


@pytest.mark.parametrize("quotes", ['"""', '"', ""])
@pytest.mark.parametrize("form", [Private.PKCS8, Private.OpenSSH])
def test_a_private_key_is_refused_and_never_repeated(read, form, quotes):
    secret = VENDOR.private.private_bytes(Encoding.PEM, form, NoEncryption()).decode()
    with pytest.raises(RefusedError, match="line 6: this is a private key") as refusal:
        read(PLAIN.replace(f'"{ssh(VENDOR)}"', f"{quotes}{secret}{quotes}"))
    assert secret.split("\n")[1][20:40] not in str(refusal.value)


def test_verified_runtime_is_a_requirement(read):
    assert read(f"{TRUST}\n[runtime]\nverified = true").requires_verified_runtime
