# The Python API. `__init__.py` imports each name on first use.

from .format.canonical import Json as Json
from .format.canonical import canon as canon
from .format.canonical import digest as digest
from .format.envelopes import sign as sign
from .format.errors import ForkError as ForkError
from .format.errors import KyaError as KyaError
from .format.errors import OutcomeUnknownError as OutcomeUnknownError
from .format.errors import RefusedError as RefusedError
from .format.errors import RollbackError as RollbackError
from .format.errors import StorageError as StorageError
from .format.errors import StreamMovedError as StreamMovedError
from .format.errors import UpgradeNeededError as UpgradeNeededError
from .format.errors import VerificationError as VerificationError
from .format.keys import PublicKey as PublicKey
from .format.keys import SigningKey as SigningKey
from .ledger import Ledger as Ledger
from .log.events import Event as Event
from .log.outcomes import Appended as Appended
from .log.outcomes import Audited as Audited
from .log.outcomes import Exported as Exported
from .log.outcomes import Mirrored as Mirrored
from .log.views import View as View
from .machine.keyfiles import load_public_key as load_public_key
from .machine.keyfiles import load_signing_key as load_signing_key
