"""Credentials, status lists and their verification as text."""

from collections.abc import Iterator

from ...ledger.canonical import Json
from ..text.layout import completeness, head_row, indented, short, table
from ..text.verdicts import score_words

_RUNS_SHOWN = 20
_SOURCES = {
    "runtime": "measured at runtime",
    "fixture": "synthetic fixtures, not a measurement",
    "mixed": "partly synthetic fixtures, not a measurement",
    "none": "none, so nothing was measured",
}
_NOT_CHECKED = {
    "subject": "that this is the system you run (--subject)",
    "policy": "that its policy is one you accept (--expect-policy-digest)",
    "status": "whether anything has happened since its head",
    "records": "that the records bear the issuer out (--ledger and --policy)",
}


def issued_text(result: Json, out: object) -> list[str]:
    claims, status = result["claims"], result["status"]
    verdict = ", ".join(["reliable" if claims["reliable"] else "not reliable", *claims["triggers"]])
    lists = f"bit {status['index']} of the lists under {status['url']}" if status else None
    return [
        f"Wrote {out}: {claims['agentId']} is {verdict}.",
        "",
        *table([*_rows(result), ("status", lists or "no lists; only the ledger shows later news")]),
        *completeness(result),
    ]


def verification_text(result: Json, kind: str) -> list[str]:
    claims = result["claims"]
    about = f"{claims['agentId']}: " if claims else ""
    errors = dict.fromkeys(f"{error['code']}: {error['message']}" for error in result["errors"])
    lines = [
        f"{about}the {kind} is {'valid' if result['valid'] else 'not valid'}",
        *indented(errors),
    ]
    if not claims:
        return lines
    replayed = result["replayed"]
    return [
        *lines,
        "",
        *table([*_rows(result), *_status_rows(result)]),
        *(f"Not checked: {_NOT_CHECKED[name]}." for name in result["notChecked"]),
        *(completeness(replayed) if replayed else ()),
    ]


def lists_text(result: Json) -> list[str]:
    runs = sorted(result["runs"], key=lambda run: run["status"] == "valid")
    rows = [
        (run["agentId"], short(run["subject"]), run["status"], "; ".join(run["reasons"]))
        for run in runs[:_RUNS_SHOWN]
    ]
    more = len(runs) - len(rows)
    return [
        *(f"Wrote {each['file']}; publish it at {each['id']}" for each in result["lists"]),
        *indented(table(rows) or ["No current subject has receipts under this policy."]),
        *indented([f"and {more} more, which --json lists"] if more else []),
        "Credentials for any other run are suspended.",
        "",
        *table([("valid until", result["validUntil"]), head_row(result)]),
        *completeness(result),
    ]


def _rows(result: Json) -> Iterator[tuple[str, str | None]]:
    claims = result["claims"]
    evidence = [_SOURCES[claims["evidenceMode"]]]
    if claims["evidenceMode"] != "none":
        evidence.append("planned in advance" if claims["plannedInAdvance"] else "not planned ahead")
        # Rounded down, so that nearly all never reads as all.
        evidence.append(f"{int(claims['independentCoverage'] * 100 + 1e-9)}% independent")
    let_pass = f"{claims['waived']} alarm(s) waived, {claims['tolerated']} tolerated"
    yield "assessment", score_words(claims)
    yield "evidence", "; ".join(evidence)
    yield "let pass", let_pass if claims["waived"] or claims["tolerated"] else None
    yield "issuer", result["issuer"]
    yield "valid", f"from {claims['assessedAt']} until {result['validUntil']}"
    yield "subject", claims["subjectDigest"]
    yield "policy", claims["relyingPolicyDigest"]
    yield head_row(claims)


def _status_rows(result: Json) -> Iterator[tuple[str, str]]:
    for each in result["statusLists"]:
        yield "status", f"{each['id']} (event {each['headSeq']}, {each['validFrom']})"
    if result["replayed"]:
        yield "ledger now", head_row(result["replayed"])[1]
