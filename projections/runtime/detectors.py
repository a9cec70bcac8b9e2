"""The detectors. Each holds one call against one claim; an attempt counts, whatever its outcome."""

from collections.abc import Iterator
from typing import Final, NamedTuple

from ...ledger.records.catalog import CatalogAsset
from ...ledger.records.runtime import (
    TracedCallV1,
)
from .catalog import Catalog, is_deprecated, name_of, same_dataset
from .claims import Claim
from .forms import BreachKind, Detector, FindingSeverity, ImpactJson
from .support import compare_effects, delegated_scope

HIGH: Final = "HIGH"
MEDIUM: Final = "MEDIUM"
PERMISSION_DRIFT: Final = "permission-drift"
DEPRECATED_ACCESS: Final = "deprecated-dataset"


class Breach(NamedTuple):
    """`name` is the tool or dataset at fault."""

    detector: Detector
    kind: BreachKind
    name: str
    severity: FindingSeverity
    detail: str
    impact: ImpactJson | None = None


def permission_drift(call: TracedCallV1, claim: Claim) -> Iterator[Breach]:
    tool, read_only = call["tool"], claim.declared["readOnly"]
    if delegated_scope(claim.tools, [tool]) == "exceeds_grant":
        writes = call["writes"] or call["readOnlyHint"] is False
        may_write = writes or not call["readOnlyHint"]
        effect = "writes" if writes else "may write" if may_write else "says that it only reads"
        despite = ", and the agent is declared read-only" if read_only and may_write else ""
        severity: FindingSeverity = HIGH if writes or despite else MEDIUM
        detail = f"called the undeclared tool {tool}, which {effect}{despite}"
        yield Breach(PERMISSION_DRIFT, "undeclared-tool", tool, severity, detail)
    else:
        declared = ["read"] if claim.tools[tool] else ["read", "write"]
        if compare_effects(declared, [_effect(call)]) == "undeclared_effect":
            detail = f"wrote through {tool}, which is declared read-only"
            yield Breach(PERMISSION_DRIFT, "undeclared-write", tool, HIGH, detail)
    for dataset in call["datasets"] if claim.declared["datasets"] is not None else ():
        if not _lists(claim, dataset):
            detail = f"used the undeclared dataset {dataset}"
            yield Breach(PERMISSION_DRIFT, "undeclared-dataset", dataset, MEDIUM, detail)


def _effect(call: TracedCallV1) -> str:
    """A SQL tool's hint says what it could do. The statement says what it did."""
    hinted = call["sql"] == "none" and call["readOnlyHint"] is False
    return "write" if call["writes"] or hinted else "read"


def deprecated_access(call: TracedCallV1, claim: Claim, catalog: Catalog) -> Iterator[Breach]:
    for dataset in call["datasets"]:
        if claim.declared["canonicalOnly"] or not _lists(claim, dataset):
            for asset in _deprecated(catalog, dataset, call["at"]) or ():
                yield _deprecation(asset, catalog.impact(asset))


def derived_access(call: TracedCallV1, claim: Claim, catalog: Catalog) -> Iterator[Breach]:
    """A snapshot does not tell a view from a table that a job fills, so both are followed."""
    for dataset in call["datasets"]:
        for asset in catalog.deprecated_under(dataset, call["at"]):
            is_listed = _lists(claim, dataset) or _lists(claim, name_of(asset))
            if claim.declared["canonicalOnly"] or not is_listed:
                yield _deprecation(asset, catalog.impact(asset), f" through {dataset}")


def unfollowed(call: TracedCallV1, claim: Claim, catalog: Catalog) -> Iterator[str]:
    """Yield the deprecated datasets that a call may have read through a view, unseen."""
    if claim.declared["canonicalOnly"] and call["datasets"]:
        for asset in catalog.unread_lineage(call["at"]):
            yield (
                f"it does not show all that is derived from the deprecated {asset['name']}; "
                "take a snapshot with its lineage"
            )


def unresolved(call: TracedCallV1, claim: Claim, catalog: Catalog) -> Iterator[str]:
    """Yield the datasets of which the catalog cannot say whether they are canonical."""
    for dataset in call["datasets"]:
        if _deprecated(catalog, dataset, call["at"]) is None:
            yield f"{dataset} could mean several of its datasets, and one is deprecated"
        elif claim.declared["canonicalOnly"] and not catalog.matching(dataset):
            yield f"it does not list the dataset {dataset}"


def _deprecated(catalog: Catalog, dataset: str, at: str) -> list[CatalogAsset] | None:
    """Return None if the name is ambiguous. Assets of one name are one table on two platforms."""
    assets = catalog.matching(dataset)
    deprecated = [asset for asset in assets if is_deprecated(asset, at)]
    names = {name_of(asset).lower() for asset in deprecated}
    ambiguous = names and any(name_of(asset).lower() not in names for asset in assets)
    return None if ambiguous else deprecated


def _deprecation(asset: CatalogAsset, impact: ImpactJson, way: str = "") -> Breach:
    affected = impact["affected"]
    if not asset["replacement"]:
        outlook = "the catalog names no replacement"
    elif affected is None:
        outlook = "lineage could not be read, so the impact was not checked"
    else:
        outlook = f"its replacement feeds {len(affected) or 'no'} active consumer(s)"
    detail = f"used the deprecated dataset {asset['name']}{way}; {outlook}"
    severity: FindingSeverity = HIGH if affected else MEDIUM
    return Breach(DEPRECATED_ACCESS, "deprecated", name_of(asset), severity, detail, impact)


def _lists(claim: Claim, dataset: str) -> bool:
    return any(same_dataset(name, dataset) for name in claim.declared["datasets"] or ())
