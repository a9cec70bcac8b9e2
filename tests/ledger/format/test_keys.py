"""Which keys are accepted. The signature cases are in vectors/structures/signatures.json."""

import pytest

from kya.ledger import PublicKey, RefusedError, sign
from kya.ledger.format.canonical import sha256
from tests.ledger import curve
from tests.ledger.support import key


@pytest.mark.parametrize("multiple", range(8))
def test_every_small_order_key_is_refused(multiple):
    with pytest.raises(RefusedError, match="small-order"):
        PublicKey.from_raw(curve.encode(curve.times(multiple, curve.ORDER_EIGHT)))


def test_a_key_is_accepted_just_when_it_is_a_canonical_point():
    edges = [curve.P + n for n in range(19)] + [2**255 + 1, 2**255 + curve.P - 1]
    candidates = [n.to_bytes(32, "little") for n in edges] + [sha256(bytes([n])) for n in range(40)]
    assert 10 < sum(curve.decode(raw) is not None for raw in candidates) < 30
    for raw in candidates:
        if curve.decode(raw):
            assert PublicKey.from_raw(raw).raw == raw
        else:
            with pytest.raises(RefusedError, match="Invalid Ed25519 public key"):
                PublicKey.from_raw(raw)


def test_a_key_has_one_spelling():
    pem = key("assessor").public.pem
    assert PublicKey.from_pem(pem) == key("assessor").public
    spare_bits = pem.replace(pem[85:87], chr(ord(pem[85]) + 1) + "=")
    for other in (pem.strip(), pem.replace("\n", "\r\n"), pem + "\n", spare_bits, None):
        with pytest.raises(RefusedError):
            PublicKey.from_pem(other)


@pytest.mark.parametrize("payload", [{}, [], {"schema": 1}, {"schema": "\ud800"}])
def test_only_a_typed_object_can_be_signed(payload):
    with pytest.raises(RefusedError, match="schema"):
        sign(payload, key("assessor"))
