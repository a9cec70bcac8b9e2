"""What the keys of a policy have said of their own and each other's ties to operators."""

from ...ledger.canonical import Json
from ...ledger.records.disclosure import DISCLOSURE, assessor_stream
from ...ledger.views import View
from ..html import blocks as b
from ..policy import Policy
from .words import in_words, signer, table_or, when

_SHOWN = ("id", "kind", "assessorKeyId", "operatorDigest", "relationships", "refId", "expiresAt")


def disclosures(view: View, policy: Policy) -> list[Json]:
    """These are statements as signed. Standing is a question for a standing policy."""
    return [
        {
            "seq": event.seq,
            "at": event.payload["issuedAt"],
            "key": event.key_id,
            **{name: event.payload[name] for name in _SHOWN},
        }
        for key_id in sorted(policy.roles)
        for event in view.events(assessor_stream(key_id), DISCLOSURE)
        if event.key_id in policy.roles
    ]


def disclosure_section(found: list[Json] | None) -> b.Section:
    if found is None:
        return b.Section("Disclosures", [b.Text("This slice of the ledger lacks them.")])
    rows = [
        (
            when(entry["at"], entry["seq"]),
            signer(entry["assessorKeyId"]),
            (", ".join(entry["relationships"]) or f"withdraws {entry['refId']}", _origin(entry)),
            (signer(entry["operatorDigest"]), b.Aside(f"until {entry['expiresAt'][:10]}")),
        )
        for entry in found
    ]
    columns = ("When", "Assessor", "Ties", "To operator")
    blocks = [table_or("No key of the policy has disclosed its ties.", columns, rows)]
    advice = "They change no verdict. ", b.Code("kya disclosure"), " weighs them."
    return b.Section("Disclosures", [*blocks, b.Text(b.Aside(advice))] if rows else blocks)


def _origin(entry: Json) -> b.Aside:
    return b.Aside((f"{in_words(entry['kind'])} {entry['id']}, by ", signer(entry["key"])))
