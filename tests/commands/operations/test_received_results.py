"""A result that was handed over, held against a slice from another head."""

import pytest

from kya.commands import score
from kya.commands.operations.dossier_checks import verify_dossier
from kya.commands.operations.dossiers import dossier
from kya.commands.operations.scores import verify_score
from kya.commands.operations.slices import slice_needs
from kya.ledger import Ledger, RefusedError, VerificationError
from tests.commands.operations.credentials.support import Issuer


def a_score(world, campaign):
    made = score(world.ledger, campaign).json
    return lambda ledger: verify_score(ledger, made)["valid"]


def a_dossier(world, _campaign):
    made = dossier(world.ledger, world.subject, world.policy).json
    return lambda ledger: verify_dossier(ledger, made).report["replayMatched"]


def a_credential(world, _campaign):
    issuer = Issuer(world, None)
    made = issuer.credential()
    return lambda ledger: issuer.by_ledger(made, ledger=ledger) == []


@pytest.mark.parametrize("make", [a_score, a_dossier, a_credential])
def test_a_later_slice_is_no_tamper_alarm_and_an_earlier_one_is(world, tmp_path, make):
    campaign = world.run()
    needs = slice_needs(world.subject, campaign if make is a_score else None)
    world.ledger.export(tmp_path / "earlier", needs)
    world.append()
    holds_in = make(world, campaign)
    world.append()
    world.ledger.export(tmp_path / "later", needs)
    assert holds_in(world.ledger)
    with Ledger(tmp_path / "later") as later, pytest.raises(RefusedError, match="a later head"):
        holds_in(later)
    with Ledger(tmp_path / "earlier") as earlier, pytest.raises(VerificationError):
        holds_in(earlier)
