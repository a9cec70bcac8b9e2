"""Credentials, status lists and their verification as text."""

from collections.abc import Iterator
from typing import cast

from ...answers.credentials.forms import (
    IssuedAssessmentJson,
    IssuedJson,
    KyaClaims,
    PublishedJson,
    RequirementClaim,
    VerdictClaims,
    VerificationJson,
)
from ...answers.second_opinion import objection
from .layout import completeness, head_row, indented, short, table
from .requirements import HEADINGS, bar_words, rate_of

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
    "status": "whether anything has happened since it was signed",
    "records": "that the records bear the issuer out (--ledger and --policy)",
    "rules": "that the newest rules agree with its earlier ones (newer lists, or --ledger)",
    "head": "any record behind it. It is in KYA's own form, which names no head",
}


def issued_text(result: IssuedJson, out: object) -> list[str]:
    claims, status = result["claims"], result["status"]
    verdict = ", ".join(["reliable" if claims["reliable"] else "not reliable", *claims["triggers"]])
    lists = f"bit {status['index']} of the lists under {status['url']}" if status else None
    rows = _rows(claims, result["issuer"], result["validUntil"])
    return [
        f"Wrote {out}: {_name(claims)} is {verdict}.",
        "",
        *_requirements(claims),
        *table([*rows, ("status", lists or "no lists; only the ledger shows later news")]),
        *completeness(result),
    ]


def assessment_issued_text(result: IssuedAssessmentJson, out: object) -> list[str]:
    return [
        f"Wrote {out}, in KYA's own form. It names no head, and leaves out incidents.",
        "",
        *table(_kyas_rows(result["claims"], result["issuer"], result["validUntil"])),
    ]


def verification_text(result: VerificationJson, kind: str) -> list[str]:
    errors = dict.fromkeys(f"{error['code']}: {error['message']}" for error in result["errors"])
    answer = f"the {kind} is {'valid' if result['valid'] else 'not valid'}"
    if not result["claims"]:
        return [answer, *indented(errors)]
    signed, replayed = (result["issuer"], result["validUntil"]), result["replayed"]
    if result["head"]:
        claims = cast(VerdictClaims, result["claims"])
        objections = objection(claims["reliable"], result["underNewestRules"])
        lines = [f"{_name(claims)}: {answer}", *indented([*errors, *objections]), ""]
        lines += [*_requirements(claims), *table([*_rows(claims, *signed), *_status_rows(result)])]
    else:
        rows = [*_kyas_rows(cast(KyaClaims, result["claims"]), *signed), *_status_rows(result)]
        lines = [answer, *indented(errors), "", *table(rows)]
    return [
        *lines,
        *(f"Not checked: {_NOT_CHECKED[name]}." for name in result["notChecked"]),
        *(completeness(replayed) if replayed else ()),
    ]


def lists_text(result: PublishedJson) -> list[str]:
    bits = sorted(result["runs"], key=lambda bit: bit["status"] == "valid")
    rows = [
        (
            bit.get("build", bit["agentId"]),
            short(bit["subject"]),
            bit["status"],
            "; ".join(bit["reasons"]),
        )
        for bit in bits[:_RUNS_SHOWN]
    ]
    more = len(bits) - len(rows)
    return [
        *(f"Wrote {each['file']}; publish it at {each['id']}" for each in result["lists"]),
        *indented(table(rows) or ["No current subject has receipts under this policy."]),
        *indented([f"and {more} more, which --json lists"] if more else []),
        "Every other credential under this URL is suspended.",
        "",
        *table([("valid until", result["validUntil"]), head_row(result)]),
        *completeness(result),
    ]


def _name(claims: VerdictClaims) -> str:
    return claims.get("build", claims["agentId"])


def _requirements(claims: VerdictClaims) -> list[str]:
    rows = list(map(_requirement_row, claims.get("requirements", ())))
    return [*indented(table([HEADINGS, *rows])), ""] if rows else []


def _requirement_row(each: RequirementClaim) -> tuple[str, ...]:
    span = each["interval"]
    return (
        f"{each['task']} ({each['scorer']})" if each["scorer"] else each["task"],
        f"{each['passed']} of {each['counted']}" if each["counted"] else "-",
        rate_of(each) if each["counted"] else "-",
        f"{span['low'] // 10}-{-(-span['high'] // 10)}%" if span else "-",
        _bar(each),
        str(each["runs"]),
        each["status"],
    )


def _bar(each: RequirementClaim) -> str:
    words = bar_words(each["passRate"], each["minScore"], each["passScore"], each["confidence"])
    return f"{words}, {each['by']} runs only" if each["by"] else words


def _remarks(claims: VerdictClaims) -> Iterator[tuple[str, str | None]]:
    if "build" not in claims:  # rules 1
        return
    yield "runtime", claims["runtime"]
    if edited := claims["editedPasses"]:
        yield "edited", f"{edited} item(s) pass by a score edited after the run"
    if lesser := claims["lesserIncidents"]:
        yield "lesser incidents", f"{lesser} open, which do not block"
    if counts := [f"{n} {what[:-1]}(s)" for what, n in sorted(claims["setAside"].items()) if n]:
        yield "set aside", f"{', '.join(counts)} by keys that the policy does not trust"


def _rows(
    claims: VerdictClaims, issuer: str | None, until: str | None
) -> Iterator[tuple[str, str | None]]:
    evidence = [_SOURCES[claims["evidenceMode"]]]
    if claims["evidenceMode"] != "none":
        evidence.append("planned in advance" if claims["plannedInAdvance"] else "not planned ahead")
        if "independentCoverage" in claims:  # rounded down, so that nearly all never reads as all
            evidence.append(f"{int(claims['independentCoverage'] * 100 + 1e-9)}% independent")
    let_pass = f"{claims['waived']} alarm(s) waived, {claims['tolerated']} tolerated"
    yield "assessment", claims.get("decision")  # KYA's score would read as a pass rate
    yield "evidence", "; ".join(evidence)
    yield "let pass", let_pass if claims["waived"] or claims["tolerated"] else None
    yield from _remarks(claims)
    yield "issuer", issuer
    yield "valid", f"from {claims['assessedAt']} until {until}"
    yield "subject", claims["subjectDigest"]
    yield "policy", claims["relyingPolicyDigest"]
    yield "rules", str(claims["rules"])
    yield head_row(claims)


def _kyas_rows(
    claims: KyaClaims, issuer: str | None, until: str | None
) -> Iterator[tuple[str, str | None]]:
    yield "assessment", f"{claims['decision']}, under the profile {claims['profileId']}"
    yield "evidence", _SOURCES[claims["evidenceMode"]]
    yield "issuer", issuer
    yield "valid until", until
    yield "subject", claims["subjectDigest"]
    yield "policy", claims["policyDigest"]


def _status_rows(result: VerificationJson) -> Iterator[tuple[str, str]]:
    for each in result["statusLists"]:
        event = f"event {each['headSeq']}, " if "headSeq" in each else ""
        yield "status", f"{each['id']} ({event}{each['validFrom']})"
    if result["replayed"]:
        yield "ledger now", head_row(result["replayed"])[1]
