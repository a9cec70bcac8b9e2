"""Every failure that a caller should handle, typed by cause."""


class KyaError(Exception):
    """The base of all errors raised on purpose. The message is written for the user."""


class RefusedError(KyaError):
    """Bad usage or bad input. Nothing was written."""


class UpgradeNeededError(RefusedError):
    """The data is newer than this program. That says nothing about its integrity."""

    def __str__(self) -> str:
        return f"upgrade needed: {self.args[0]} is unknown to this version of kya-ledger"


class StreamMovedError(RefusedError):
    """Another writer extended a stream after the caller read it. Read and decide again."""


class NotInSliceError(RefusedError):
    """A sliced bundle was asked about something that it was not cut for."""


class NotAllowedError(RefusedError):
    """The ledger is read-only, or its server does not admit this caller or this key."""


class UnknownSubjectError(RefusedError):
    """No record at this head is about the agent or the build that was named."""


class NotSetUpError(RefusedError):
    """Whoever runs the ledger has to supply something: a key, a right or a database."""


class UnfitLibraryError(KyaError):
    """An installed library gives wrong answers. That says nothing about any ledger or record."""


class StorageError(KyaError):
    """The disk or the database failed. Nothing was acknowledged, so a retry is safe."""


class OutcomeUnknownError(StorageError):
    """A commit failed in a way that may yet leave it in the ledger, whole."""

    def __str__(self) -> str:
        return (
            f"{self.args[0]}. The outcome is unknown: the records may have landed, or may appear "
            "once the ledger is reopened. Sending the same records again is safe"
        )


class VerificationError(KyaError):
    """The ledger was altered, cut or forked. `seq` is the first bad event, where known."""

    def __init__(self, problem: str, seq: int | None = None) -> None:
        super().__init__(problem if seq is None else f"event {seq}: {problem}")
        self.problem = problem
        self.seq = seq


class RollbackError(VerificationError):
    """The history ends before a head that is known to exist."""


class ForkError(VerificationError):
    """The history is not the one that an earlier head committed to."""
