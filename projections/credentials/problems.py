"""Why a credential, a status list or an attestation is not accepted."""

from collections.abc import Iterator
from contextlib import contextmanager

from ...ledger.canonical import Json
from ...ledger.errors import RefusedError


class RejectedError(RefusedError):
    """`code` is stable, for programs; the message is for people."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code

    def to_json(self) -> Json:
        return {"code": self.code, "message": str(self)}


@contextmanager
def rejecting(code: str, what: str) -> Iterator[None]:
    """Give any refusal within the block this code."""
    try:
        yield
    except RefusedError as error:
        raise RejectedError(code, f"{what}: {error}") from None
