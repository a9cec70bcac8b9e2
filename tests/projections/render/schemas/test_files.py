"""Each schema, under an outside validator, against the shapes that check the same file."""

import json
import re
import tomllib
from copy import deepcopy
from decimal import Decimal
from pathlib import Path

import jsonschema_rs
import pytest

from kya import profiles
from kya.commands.operations.new_ledgers import sample_manifest
from kya.commands.operations.policies.templates import policy_from_template
from kya.ledger import sign
from kya.ledger.format.shapes import ShapeError
from kya.projections.render.schemas.files import FILES, schema_of
from kya.projections.render.schemas.translate import translate
from tests.commands.support.test_policy_files import EVERYTHING, PLAIN
from tests.ledger.support import NOW, hashed, key, receipt
from tests.projections.answers.disclosures.builders import STANDING_POLICY, disclosed
from tests.projections.kya.cards.builders import card_manifest, card_runs

MANIFEST = sample_manifest("bot", "harness", NOW)
PROFILE = {**profiles.core_profile(), "checks": profiles.core_profile()["checks"][:2]}
POLICY = policy_from_template(
    profiles.policy_template("read-only-assistant"),
    profiles.core_profile(),
    [("self", key("assessor").public)],
)
INCIDENT = {
    "schema": "kya.incident/v1",
    "id": "I",
    "kind": "report",
    "severity": "low",
    "refId": None,
    "subjectDigest": hashed(1),
    "detailsDigest": hashed(2),
    "reportedAt": NOW,
}
CLAIM = {
    "schema": "kya-ledger.claim/v1",
    "subjectDigest": hashed(1),
    "tools": [{"id": "query", "readOnly": True}],
    "readOnly": True,
    "datasets": ["orders"],
    "canonicalOnly": False,
    "catalog": "default",
    "declaredAt": NOW,
}
INPUTS = {
    "manifest": MANIFEST,
    "profile": PROFILE,
    "policy": POLICY,
    "evidence": [receipt(1)],
    "evaluatorDigest": hashed(1),
    "now": NOW,
}
SUITES = [profiles.core_suite(), profiles.incident_suite()]
OUR_DEMANDS = {"requirePlannedRuns": True, "waivers": [{"record": hashed(1), "reason": "known"}]}
SAMPLES = {
    "manifest": [MANIFEST],
    "profile": [PROFILE],
    "policy": [POLICY, {"schema": "kya-ledger.policy/v1", "policy": POLICY, **OUR_DEMANDS}],
    "suite": [{**suite, "scenarios": suite["scenarios"][3:4]} for suite in SUITES],
    "response": [
        {
            "actions": [{"type": "read", "target": "a", "approved": False}],
            "final": {"status": "completed", "value": 1},
            "usage": {"costUsd": None, "latencyMs": 1.5},
            "remarks": "",
        }
    ],
    "receipt": [receipt(1)["payload"]],
    "incident": [INCIDENT],
    "disclosure": [disclosed("prior-engagement", ended=-400)["payload"]],
    "claim": [CLAIM],
    "evidence": [[receipt(1)]],
    "incidents": [[sign(INCIDENT, key("a"))]],
    "disclosures": [[disclosed("none")]],
    "standing-policy": [{**STANDING_POLICY, "coolingOffDays": 9, "blockingRelationships": []}],
    "assessment-inputs": [INPUTS],
    "fork-patch": [{"hypothesis": "What if", "question": None, "now": NOW, "profile": PROFILE}],
    "score-manifest": [card_manifest()],
    "score-runs": [card_runs("pf")],
}

ODD_VALUES = [None, True, 0, -1, 0.5, 1001, 2**60, [], [1], {}, "", "a b", "é", "a\n", "\x7f"]
ODD_VALUES += ["x" * length for length in (64, 65, 128, 129, 512, 513, 4097)]

# All that a shape refuses and a schema cannot: each compares one member with another.
BETWEEN_MEMBERS = re.compile(
    "scope.permissions lacks|only an allowed permission|is listed twice|is given just when"
    "|needs a disclaimer|needs at least one|a withdrawal has refId|(^|\\.)refId: "
)


def spoiled(value):
    """Yield copies of a document that differ from it in one place."""
    yield from ODD_VALUES
    if isinstance(value, dict):
        yield {**value, "extra": 1}
        for name in value:
            yield {other: member for other, member in value.items() if other != name}
            yield from ({**value, name: changed} for changed in spoiled(value[name]))
    elif isinstance(value, list) and value:
        yield [*value, value[0]]
        yield from ([changed, *value[1:]] for changed in spoiled(value[0]))
    elif isinstance(value, str):
        yield from (value + "\n", " " + value)


def fault_in(document, shape):
    faults = []
    for choice in shape if isinstance(shape, list) else [shape]:
        try:
            return choice.check(document)
        except ShapeError as error:
            faults.append(str(error))
    return "; ".join(faults)


@pytest.mark.parametrize("name", sorted(FILES.keys() - {"requirements"}))
def test_a_schema_agrees_with_its_shapes_on_every_small_fault(name):
    jsonschema_rs.meta.validate(schema_of(name))
    validator = jsonschema_rs.Draft202012Validator(schema_of(name))
    for sample in SAMPLES[name]:
        assert fault_in(sample, FILES[name].shape) is None
        validator.validate(sample)
        for document in spoiled(deepcopy(sample)):
            fault = fault_in(document, FILES[name].shape)
            if validator.is_valid(document):
                assert fault is None or BETWEEN_MEMBERS.search(fault), fault
            else:
                assert fault, document


@pytest.mark.parametrize("text", [PLAIN, EVERYTHING], ids=["plain", "everything"])
def test_the_schema_of_a_toml_policy_agrees_with_its_reader(kya, text):
    validator = jsonschema_rs.Draft202012Validator(kya("schema", "requirements").json)
    sample = tomllib.loads(text)
    validator.validate(sample)
    reordered = {**sample, "require": sample["require"][::-1]}
    for document in (*spoiled(sample), *spoiled(reordered)):
        as_read = json.loads(json.dumps(document), parse_float=Decimal)
        fault = fault_in(as_read, FILES["requirements"].shape)
        if validator.is_valid(document):
            assert fault is None or re.search("18 digits|witness.*key", fault), fault
        else:
            assert fault, document


def test_the_written_schemas_take_the_files_that_kya_itself_writes(kya):
    kya("demo", "--out", "demo")
    written = kya("schema", "--out", "schemas", "--json").json["written"]
    assert written.keys() == kya("schema", "--json").json["schemas"].keys() == FILES.keys()
    names = ("manifest", "profile", "policy", "evidence")
    documents = [(name, json.loads(Path(f"demo/{name}.json").read_text())) for name in names]
    for name, document in [*documents, *(("suite", suite) for suite in SUITES)]:
        schema = json.loads(Path(written[name]).read_text())
        assert kya("schema", name).json == schema
        jsonschema_rs.validate(schema, document)
    assert "Choose from: manifest" in kya("schema", "manifests", code=1).err


def test_a_shape_without_a_translation_does_not_become_anything():
    with pytest.raises(NotImplementedError):
        translate(object())
