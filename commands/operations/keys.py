"""List, grant, retire and hand over a ledger's keys."""

from ...ledger.format.envelopes import sign
from ...ledger.format.errors import RefusedError
from ...ledger.format.keys import SigningKey
from ...ledger.ledger import Ledger
from ...ledger.machine.keyfiles import KeyFolder
from ...ledger.records.structure import GRANT, HANDOVER, RETIREMENT
from ...ledger.write.intake import Offered
from ...projections.answers.keys import known_keys
from ...projections.evidence.results import Result, place


def list_keys(ledger: Ledger, folder: KeyFolder) -> Result:
    view = ledger.view()
    local: dict[str, str] = {half.id: name for name, half in folder.public_keys().items()}
    return Result({**place(view), "keys": known_keys(view.authority, local)})


def grant_key(ledger: Ledger, key_id: str, name: str) -> Result:
    return _commit(ledger, None, GRANT, key_id, name=name)


def retire_key(ledger: Ledger, key_id: str, compromised_since: int | None) -> Result:
    return _commit(ledger, None, RETIREMENT, key_id, compromisedSince=compromised_since)


def hand_over(
    ledger: Ledger, signer: SigningKey, successor: str, next_recovery: str | None
) -> Result:
    """`ledger` must have been opened to seal with the successor."""
    return _commit(ledger, signer, HANDOVER, successor, recoveryKeyId=next_recovery)


def ledger_key(ledger: Ledger) -> SigningKey:
    ledger.require_writable()
    return ledger.sealing_key(ledger.view().authority.ledger_key)


def _commit(
    ledger: Ledger, signer: SigningKey | None, schema: str, key_id: str, **members: object
) -> Result:
    while True:
        view = ledger.view()
        record = sign(
            view.authority.key_record(schema, key_id, **members), signer or ledger_key(ledger)
        )
        try:
            appended = ledger.append([Offered(record, "this key")])
        except RefusedError:
            if ledger.view().authority.tip == view.authority.tip:
                raise
            continue  # another key was granted meanwhile, perhaps by its first write
        return Result({"head": appended.head, "seq": appended.seqs[0], "key": key_id})
