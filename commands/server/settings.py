"""What an operator chooses. Nothing here needs the server's libraries."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Settings:
    """`rate` is new records a second for each key. A `heartbeat` of 0 seconds makes none."""

    token: str | None = field(default=None, repr=False)
    public: bool = False
    read_only: bool = False
    max_body: int = 32 << 20
    rate: float = 1000
    heartbeat: float = 3600
