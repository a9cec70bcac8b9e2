"""The time and output that an agent may spend on one check."""

from dataclasses import dataclass

from .protocol import AdapterError


@dataclass(frozen=True, kw_only=True)
class Limits:
    """The defaults are KYA's. `output_bytes` holds for each stream."""

    seconds: float = 30
    output_bytes: int = 131_072

    def timed_out(self) -> AdapterError:
        return AdapterError("TIMEOUT", f"no answer in {self.seconds:g} s; --timeout raises that")

    def check_output(self, size: int, where: str) -> None:
        if size > self.output_bytes:
            flood = f"more than {self.output_bytes:,} bytes {where}; --max-output raises that"
            raise AdapterError("OUTPUT_LIMIT", flood)


DEFAULT_LIMITS = Limits()
