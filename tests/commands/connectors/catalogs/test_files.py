"""Catalog files in each form that DataHub's own file sink and dbt 2 write."""

import json
from pathlib import Path

import pytest
from datahub.emitter.mcp import MetadataChangeProposalWrapper as Proposal
from datahub.ingestion.sink.file import _to_obj_for_file as as_written
from datahub.metadata import schema_classes as model
from datahub.specific.dataset import DatasetPatchBuilder

from kya.ledger import Ledger
from kya.ledger.format.canonical import digest

OLD, VIEW = (f"urn:li:dataset:(urn:li:dataPlatform:s3,shop/{n},PROD)" for n in ("old", "view"))
ADA, BO = "urn:li:corpuser:ada", "urn:li:corpuser:bo"
CHART = "urn:li:chart:(looker,sales)"
DEPRECATION = model.DeprecationClass(True, "", ADA, replacement=VIEW)


@pytest.fixture
def catalog(kya):
    """Return the assets that `kya catalog` stores of a document, or its complaint."""
    kya("init")

    def stored(document, code=0):
        Path("catalog.json").write_text(json.dumps(document))
        ran = kya("catalog", "catalog.json", code=code)
        if code:
            return ran.err
        with Ledger(".kya") as ledger:
            payloads = [event.payload for event in ledger.history(ledger.view())]
        newest = next(each for each in payloads if "parts" in each)
        parts = [each for each in payloads if digest(each) in newest["parts"]]
        return {asset["id"]: asset for part in parts for asset in part["assets"]}

    return stored


def snapshot(kind, urn, *aspects):
    return as_written(model.MetadataChangeEventClass(proposedSnapshot=kind(urn, list(aspects))))


def proposal(urn, aspect, change="UPSERT", *, nested=False):
    return as_written(Proposal(entityUrn=urn, aspect=aspect, changeType=change), not nested)


def owned_by(*owners):
    return model.OwnershipClass([model.OwnerClass(each, "DATAOWNER") for each in owners])


def test_snapshots_and_proposals_add_up(catalog):
    field = model.SchemaFieldClass(
        "id", model.SchemaFieldDataTypeClass(model.NumberTypeClass()), "INT"
    )
    schema = model.SchemaMetadataClass("old", "s3", 0, "", model.MySqlDDLClass(""), [field])
    lineage = model.UpstreamLineageClass([model.UpstreamClass(OLD, "VIEW")])
    chart = model.ChartInfoClass("Sales", "", model.ChangeAuditStampsClass(), inputs=[VIEW])
    assets = catalog(
        [
            proposal(OLD, DEPRECATION, nested=True),
            snapshot(model.DatasetSnapshotClass, OLD, schema, owned_by(ADA)),
            snapshot(model.DatasetSnapshotClass, VIEW, lineage),
            snapshot(model.ChartSnapshotClass, CHART, chart),
            snapshot(model.CorpUserSnapshotClass, ADA),
        ]
    )
    assert assets.keys() == {OLD, VIEW, CHART}
    assert assets[VIEW]["consumers"] == [CHART]
    assert assets[OLD] == {
        "id": OLD,
        "name": "shop/old",
        "deprecated": True,
        "deprecatedFrom": None,
        "replacement": VIEW,
        "owners": [ADA],
        "columns": [{"name": "id", "type": "INT"}],
        "consumers": [VIEW],
    }


def test_one_record_alone_is_a_file(catalog):
    older = model.DatasetDeprecationClass(True, "")
    assert catalog(snapshot(model.DatasetSnapshotClass, OLD, older))[OLD]["deprecated"]


def test_patches_change_lineage_and_owners(catalog):
    other = OLD.replace("old", "other")
    view = DatasetPatchBuilder(VIEW).add_custom_property("kept", "nowhere")
    for source in (OLD, other):
        view.add_upstream_lineage(model.UpstreamClass(source, "VIEW"))
    view.remove_upstream_lineage(other)
    old = DatasetPatchBuilder(OLD).add_owner(model.OwnerClass(BO, "DATAOWNER"))
    old.remove_owner(ADA).remove_owner(BO, "PRODUCER")
    patches = map(as_written, [*view.build(), *old.build()])
    assets = catalog([proposal(OLD, owned_by(ADA)), proposal(other, owned_by()), *patches])
    assert (assets[OLD]["consumers"], assets[other]["consumers"]) == ([VIEW], [])
    assert assets[OLD]["owners"] == [BO]


@pytest.mark.parametrize(
    ("change", "deprecated"),
    [("UPSERT", False), ("DELETE", False), ("CREATE", True), ("CREATE_ENTITY", True)],
)
def test_a_later_record_acts_as_its_change_type_says(catalog, change, deprecated):
    later = proposal(OLD, model.DeprecationClass(False, "", ADA), change)
    assert catalog([proposal(OLD, DEPRECATION), later])[OLD]["deprecated"] is deprecated


def test_datasets_in_two_home_folders_are_masked_and_stay_apart(catalog):
    urns = [OLD.replace("shop", f"/home/{user}") for user in ("ada", "bo")]
    assets = catalog([proposal(urns[0], DEPRECATION), proposal(urns[1], owned_by())])
    assert sorted(each["deprecated"] for each in assets.values()) == [False, True]
    assert "/home/" not in json.dumps(assets)


def manifest(version=12, **nodes):
    return {
        "metadata": {"dbt_schema_version": f"/dbt/manifest/v{version}.json"},
        "nodes": {n: {"resource_type": "model", "name": n, **more} for n, more in nodes.items()},
        "child_map": {},
    }


@pytest.mark.parametrize(
    ("typed", "moment"),
    [
        ("2026-02-01", "2026-02-01T00:00:00.000Z"),
        ("2026-02-01T10:00:00", "2026-02-01T10:00:00.000Z"),
        ("2026-02-01 10:00:00.00", "2026-02-01T10:00:00.000Z"),
        ("2026-02-01 10:00:00-0600", "2026-02-01T16:00:00.000Z"),
        ("2026-02-01 10:00:00 +9", "2026-02-01T01:00:00.000Z"),
        ("2026-02-01 10:00 UTC", "2026-02-01T10:00:00.000Z"),
        ("Feb 1 2026", "2026-02-01T00:00:00.000Z"),
    ],
)
def test_a_dbt_date_is_read_as_it_was_typed(catalog, typed, moment):
    assert catalog(manifest(old={"deprecation_date": typed}))["old"]["deprecatedFrom"] == moment


@pytest.mark.parametrize("typed", ["01/02/2026", "2026-02", "soon", "2026-02-01 10:00 IST", 2026])
def test_a_dbt_date_that_is_unclear_is_refused_by_name(catalog, typed):
    complaint = catalog(manifest(legacy={"deprecation_date": typed}), code=1)
    assert "deprecation_date" in complaint and "legacy" in complaint


def test_without_a_child_map_lineage_comes_from_dependencies_or_is_unknown(catalog):
    old, view = {"depends_on": {"nodes": []}}, {"depends_on": {"nodes": ["old"]}}
    assert catalog(manifest(20, old=old, view=view))["old"]["consumers"] == ["view"]
    assert catalog(manifest(old=old, view={}))["old"]["consumers"] is None
