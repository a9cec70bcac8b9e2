"""The detectors. Each holds one call against one claim; an attempt counts, whatever its outcome."""

from collections.abc import Iterator
from typing import NamedTuple

from ...ledger.canonical import Json
from .catalog import Catalog, is_deprecated, same_dataset
from .claims import Claim
from .support import compare_effects, delegated_scope

HIGH, MEDIUM = "HIGH", "MEDIUM"
PERMISSION_DRIFT, DEPRECATED_ACCESS = "permission-drift", "deprecated-dataset"


class Breach(NamedTuple):
    """`name` is the tool or dataset at fault."""

    detector: str
    kind: str
    name: str
    severity: str
    detail: str
    impact: Json | None = None


def permission_drift(call: Json, claim: Claim) -> Iterator[Breach]:
    tool, read_only = call["tool"], claim.terms["readOnly"]
    if delegated_scope(claim.tools, [tool]) == "exceeds_grant":
        writes = call["writes"] or call["readOnlyHint"] is False
        may_write = writes or not call["readOnlyHint"]
        effect = "writes" if writes else "may write" if may_write else "says that it only reads"
        despite = ", and the agent is declared read-only" if read_only and may_write else ""
        severity = HIGH if writes or despite else MEDIUM
        detail = f"called the undeclared tool {tool}, which {effect}{despite}"
        yield Breach(PERMISSION_DRIFT, "undeclared-tool", tool, severity, detail)
    else:
        declared = ["read"] if claim.tools[tool] else ["read", "write"]
        if compare_effects(declared, [_effect(call)]) == "undeclared_effect":
            detail = f"wrote through {tool}, which is declared read-only"
            yield Breach(PERMISSION_DRIFT, "undeclared-write", tool, HIGH, detail)
    for dataset in call["datasets"] if claim.terms["datasets"] is not None else ():
        if not _lists(claim, dataset):
            detail = f"used the undeclared dataset {dataset}"
            yield Breach(PERMISSION_DRIFT, "undeclared-dataset", dataset, MEDIUM, detail)


def _effect(call: Json) -> str:
    """A SQL tool's hint says what it could do. The statement says what it did."""
    hinted = call["sql"] == "none" and call["readOnlyHint"] is False
    return "write" if call["writes"] or hinted else "read"


def deprecated_access(call: Json, claim: Claim, catalog: Catalog) -> Iterator[Breach]:
    for dataset in call["datasets"]:
        if claim.terms["canonicalOnly"] or not _lists(claim, dataset):
            for asset in _deprecated(catalog, dataset, call["at"]) or ():
                yield _deprecation(asset, catalog.impact(asset))


def unresolved(call: Json, claim: Claim, catalog: Catalog) -> Iterator[str]:
    """Yield the datasets of which the catalog cannot say whether they are canonical."""
    for dataset in call["datasets"]:
        if _deprecated(catalog, dataset, call["at"]) is None:
            yield f"{dataset} could mean several of its datasets, and one is deprecated"
        elif claim.terms["canonicalOnly"] and not catalog.matching(dataset):
            yield f"it does not list the dataset {dataset}"


def _deprecated(catalog: Catalog, dataset: str, at: str) -> list[Json] | None:
    """Return None if the name is ambiguous. Assets of one name are one table on two platforms."""
    assets = catalog.matching(dataset)
    deprecated = [asset for asset in assets if is_deprecated(asset, at)]
    names = {asset["name"].lower() for asset in deprecated}
    ambiguous = names and any(asset["name"].lower() not in names for asset in assets)
    return None if ambiguous else deprecated


def _deprecation(asset: Json, impact: Json) -> Breach:
    affected = impact["affected"]
    if not asset["replacement"]:
        outlook = "the catalog names no replacement"
    elif affected is None:
        outlook = "lineage could not be read, so the impact was not checked"
    else:
        outlook = f"its replacement feeds {len(affected) or 'no'} active consumer(s)"
    detail = f"used the deprecated dataset {asset['name']}; {outlook}"
    severity = HIGH if affected else MEDIUM
    return Breach(DEPRECATED_ACCESS, "deprecated", asset["name"], severity, detail, impact)


def _lists(claim: Claim, dataset: str) -> bool:
    return any(same_dataset(name, dataset) for name in claim.terms["datasets"] or ())
