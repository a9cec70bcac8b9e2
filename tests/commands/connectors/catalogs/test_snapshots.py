"""One story, told by dbt, by a DataHub file and by a DataHub server."""

import json
from itertools import pairwise

import pytest

from kya.commands.connectors.catalogs.datahub import DataHub
from kya.commands.operations.runtime.catalogs import snapshot_datahub, snapshot_file
from kya.ledger import RefusedError
from tests.ledger.support import key
from tests.runtime import findings, gaps, table
from tests.samples import SAMPLES

LEGACY = "query", {"sql": "SELECT * FROM finance.legacy_revenue"}, True
CANONICAL = "query", {"sql": "SELECT * FROM warehouse.finance.canonical_revenue"}, True


def dataset(name):
    return f"urn:li:dataset:(urn:li:dataPlatform:duckdb,finance.{name},PROD)"


@pytest.fixture
def analyst(watched):
    watched.world.clock.now = "2026-12-25T20:00:00.000Z"
    return watched.claim(canonical_only=True)


def from_file(analyst, name, edit=lambda _document: None):
    edit(document := json.loads((SAMPLES / name).read_bytes()))
    (path := analyst.world.folder / "catalog.json").write_text(json.dumps(document))
    return snapshot_file(analyst.ledger, path, key=key("assessor"))


def from_server(analyst, url, **options):
    return snapshot_datahub(analyst.ledger, url, **options, key=key("assessor")).json


def severity(analyst):
    return [each[0] for each in findings(analyst.detect())]


def test_dbt_gives_owners_columns_and_consumers_but_a_test_is_no_consumer(analyst):
    analyst.record(LEGACY)
    from_file(analyst, "dbt-manifest.json")
    (found,) = analyst.detect().findings
    affected = ["model.revenue.revenue_report.v2", "exposure.revenue.revenue_dashboard"]
    assert (found["severity"], found["impact"]["affected"]) == ("HIGH", affected)
    assert found["impact"]["owners"] == ["Finance Data"]
    stored = analyst.world.latest("catalog-part").stored.record
    assert (b"hugeint" in stored, b"@example.com" in stored) == (True, False)
    from_file(
        analyst,
        "dbt-manifest.json",
        lambda m: m["child_map"]["model.revenue.canonical_revenue"].pop(0),
    )
    assert severity(analyst) == ["MEDIUM"]


def test_an_old_dbt_version_is_replaced_by_the_latest(analyst):
    def add_first_version(manifest):
        second = manifest["nodes"]["model.revenue.revenue_report.v2"]
        first = {
            "version": 1,
            "alias": "report_v1",
            "deprecation_date": "2026-01-01T00:00:00+09:00",
        }
        manifest["nodes"]["model.revenue.revenue_report.v1"] = {**second, **first}

    analyst.record(("query", {"table": "report_v1"}, True))
    from_file(analyst, "dbt-manifest.json", add_first_version)
    assert analyst.detect().findings[0]["impact"]["replacement"].endswith("revenue_report.v2")


def test_a_rebuilt_manifest_adds_only_the_snapshot_itself(analyst):
    from_file(analyst, "dbt-manifest.json")
    part = analyst.world.latest("catalog-part").seq
    analyst.world.wait()
    from_file(analyst, "dbt-manifest.json", lambda m: m["metadata"].update(invocation_id="other"))
    assert analyst.world.latest("catalog-part").seq == part


def test_a_large_catalog_lies_in_parts(analyst):
    analyst.record(("query", {"table": "t1999"}, True))
    analyst.snapshot([table(f"t{n}", deprecated=n == 1999) for n in range(2000)])
    assert len(analyst.world.latest("catalog/").payload["parts"]) > 1
    assert severity(analyst) == ["MEDIUM"]


@pytest.mark.parametrize(
    ("name", "aspect", "value", "expected"),
    [
        ("customers", "status", {"removed": True}, ["HIGH"]),
        ("revenue_report", "status", {"removed": True}, ["MEDIUM"]),
        ("revenue_report", "upstreamLineage", {"upstreams": []}, ["MEDIUM"]),
        (
            "legacy_revenue",
            "deprecation",
            {"deprecated": False, "note": "", "actor": "urn:li:corpuser:a"},
            [],
        ),
    ],
)
def test_a_datahub_file_and_server_agree(analyst, hub, name, aspect, value, expected):
    analyst.record(LEGACY)
    upsert = {"entityUrn": dataset(name), "changeType": "UPSERT", "aspectName": aspect}
    from_file(
        analyst,
        "datahub-metadata.json",
        lambda file: file.append({**upsert, "aspect": {"json": value}}),
    )
    assert severity(analyst) == expected
    hub.entities[dataset(name)][aspect] = value
    assert from_server(analyst, hub.url)["failure"] is None
    assert severity(analyst) == expected


@pytest.mark.parametrize(
    ("name", "edit", "cause"),
    [
        (
            "datahub-metadata.json",
            lambda file: file[3].update(changeType="MERGE"),
            "record 4 .*MERGE",
        ),
        (
            "datahub-metadata.json",
            lambda file: file.append({"proposedSnapshot": {}}),
            "empty proposedSnapshot",
        ),
        ("datahub-metadata.json", list.clear, "no datasets"),
        ("dbt-manifest.json", lambda m: m.pop("metadata"), "not a dbt manifest"),
        (
            "dbt-manifest.json",
            lambda m: m["metadata"].update(dbt_schema_version="/manifest/v13.json"),
            "upgrade",
        ),
    ],
)
def test_a_file_that_cannot_be_read_whole_is_refused(analyst, name, edit, cause):
    with pytest.raises(RefusedError, match=cause):
        from_file(analyst, name, edit)


def test_lineage_is_followed_past_the_first_page_and_the_token_is_not_kept(analyst, hub):
    analyst.record(LEGACY)
    hub.entities[dataset("second")] = dict(hub.entities[dataset("revenue_report")])
    from_server(analyst, hub.url, datasets=[dataset("legacy_revenue")])
    affected = analyst.detect().findings[0]["impact"]["affected"]
    assert affected == [dataset("revenue_report"), dataset("second")]
    assert hub.tokens == {"Bearer secret-token"}
    assert all(
        b"secret" not in e.stored.record for e in analyst.ledger.history(analyst.ledger.view())
    )


def test_lineage_that_fails_keeps_medium_and_says_so(analyst, hub):
    analyst.record(LEGACY)
    hub.fault = lambda path, _body: "relationships" in path and 403
    from_server(analyst, hub.url)
    (found,) = analyst.detect().findings
    assert (found["severity"], "not checked" in found["detail"]) == ("MEDIUM", True)


@pytest.mark.parametrize(
    ("path", "failing", "datasets"),
    [
        ("/wrong", "nothing", []),
        ("", "config", []),
        ("", "graphql", []),
        ("", "aspect=deprecation", []),
        ("", "nothing", [dataset("misspelt")]),
    ],
)
def test_a_server_that_fails_gives_unknown_and_never_not_deprecated(
    analyst, hub, path, failing, datasets
):
    analyst.record(CANONICAL)
    from_server(analyst, hub.url)
    assert analyst.detect().status == "VERIFIED"
    hub.fault = lambda path, _body: failing in path and 403
    assert from_server(analyst, hub.url + path, datasets=datasets)["failure"]
    found = analyst.detect()
    assert (found.status, "could not be read" in gaps(found)) == ("UNKNOWN", True)


def test_a_server_is_asked_for_all_that_lies_below_a_deprecated_dataset(analyst, hub):
    chain = [dataset(name) for name in ("legacy_revenue", *"abcde")]
    stamp = {"time": 0, "actor": "urn:li:corpuser:a"}
    for source, view in pairwise(chain):
        upstream = {"dataset": source, "type": "VIEW", "auditStamp": stamp}
        hub.entities[view] = {"upstreamLineage": {"upstreams": [upstream]}}
    found = {each["id"]: each["consumers"] for each in DataHub(hub.url).assets(chain[:1], None)}
    assert [found[urn] for urn in chain] == [*([urn] for urn in chain[1:]), []]
