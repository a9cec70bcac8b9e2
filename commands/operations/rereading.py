"""Read the stored logs of imported attempts again, and hold what was signed to them."""

from typing import TYPE_CHECKING

from ...ledger.format.errors import RefusedError, UpgradeNeededError
from ...ledger.ledger import Ledger
from ...projections.campaigns.accounts import Account
from ...projections.campaigns.attempts import Attempt
from ...projections.campaigns.logged_runs import LoggedRun
from ...projections.campaigns.rereading import RereadJson, SignedImport, should_have_a_log
from ..support.masking import mask

if TYPE_CHECKING:
    from ..connectors.logs.readers import FoundLog


def reread_campaign(ledger: Ledger, account: Account, *, read: bool = True) -> list[RereadJson]:
    attempts = account.campaign.attempts.values()
    return [found for each in attempts if (found := reread(ledger, account, each, read=read))]


def reread(
    ledger: Ledger, account: Account, attempt: Attempt, *, read: bool = True
) -> RereadJson | None:
    """None for an attempt that no log could bear on. An original that was altered raises.

    Without `read`, the answer is that of a copy which holds no originals.
    """
    if not should_have_a_log(account, attempt):
        return None
    signed = SignedImport.of(account, attempt, mask)
    if not (read and signed.originals and all(n in ledger.originals for n in signed.originals)):
        return signed.without_its_log()
    from ..connectors.logs.stored_logs import unpacked  # the readers are slow to load

    with ledger.originals.open(signed.originals[0]) as original:
        try:
            with unpacked(original, signed.evaluator.format) as log:
                return _compared(signed, log)
        except UpgradeNeededError as error:
            return signed.finding("unreadable", str(error))
        except RefusedError as error:
            return signed.refused(str(error))


def _compared(signed: SignedImport, log: "FoundLog") -> RereadJson:
    from ..connectors.logs.first_release import first_readings
    from ..connectors.logs.stored_logs import read_again

    today: LoggedRun | str
    try:
        today = read_again(log, signed.run, signed.models)
        found = signed.held_to(today)
    except UpgradeNeededError as error:
        today, found = str(error), signed.finding("unreadable", str(error))
    except RefusedError as error:
        today, found = str(error), signed.refused(str(error))
    if found["finding"] == "replayed" or not signed.is_in_lists:
        return found
    evaluator = signed.evaluator
    readings = first_readings(log.path, evaluator.format, evaluator.thresholds_by_scorer)
    return next(filter(None, (signed.as_first_read(each, today) for each in readings)), found)
