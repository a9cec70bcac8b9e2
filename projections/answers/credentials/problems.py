"""Why a credential, a status list or an attestation is not accepted."""

from dataclasses import dataclass

from ....ledger.format.errors import RefusedError
from .forms import ProblemJson


class RejectedError(RefusedError):
    """`code` is stable, for programs; the message is for people."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code

    def to_json(self) -> ProblemJson:
        return {"code": self.code, "message": str(self)}


@dataclass(frozen=True)
class Rejecting:
    """Gives any refusal within a `with` block this code, and says what it was about."""

    code: str
    what: str

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, RefusedError):
            raise RejectedError(self.code, f"{self.what}: {error}") from None
