"""The signed, append-only store. It knows each record's shape and streams, never its meaning."""

from .canonical import Json, canon, digest
from .envelopes import sign
from .errors import (
    ForkError,
    KyaError,
    OutcomeUnknownError,
    RefusedError,
    RollbackError,
    StorageError,
    StreamMovedError,
    UpgradeNeededError,
    VerificationError,
)
from .events import Event
from .keyfiles import load_public_key, load_signing_key
from .keys import PublicKey, SigningKey
from .ledger import Ledger
from .outcomes import Appended, Audited, Exported, Mirrored
from .views import View

__all__ = [
    "Appended",
    "Audited",
    "Event",
    "Exported",
    "ForkError",
    "Json",
    "KyaError",
    "Ledger",
    "Mirrored",
    "OutcomeUnknownError",
    "PublicKey",
    "RefusedError",
    "RollbackError",
    "SigningKey",
    "StorageError",
    "StreamMovedError",
    "UpgradeNeededError",
    "VerificationError",
    "View",
    "canon",
    "digest",
    "load_public_key",
    "load_signing_key",
    "sign",
]
