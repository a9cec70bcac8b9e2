"""A plain account of what everybody did. It imports nothing of the product.

Times are milliseconds.
"""

from dataclasses import dataclass, field

HOUR = 3_600_000
DAY = 24 * HOUR
EVIDENCE_AGE, MANIFEST_LIFE, HEAD_AGE, ASSESSMENT_AGE = 30 * DAY, 365 * DAY, DAY, 2 * DAY
ROLES = {"assessor": "self", "colleague": "self", "reviewer": "independent", "proxy": "capture"}


@dataclass(frozen=True)
class Record:
    name: str
    by: str
    seq: int
    committed: int


@dataclass(frozen=True)
class Design:
    """What a manifest says of the agent. The harness `pytest` runs a profile of its own."""

    version: str | None = "1"
    harness: str = "inspect"
    model: str | None = None
    artifact: str | None = None


@dataclass(frozen=True)
class Manifest:
    record: Record
    subject: str
    design: Design
    issued: int


@dataclass(frozen=True)
class Plan:
    record: Record
    manifest: Manifest
    evaluator: str
    deadline: int


@dataclass
class Attempt:
    plan: Plan
    name: str
    start: Record | None = None
    ending: Record | None = None
    status: str | None = None
    retried: bool = False


@dataclass(frozen=True, eq=False)
class Run:
    record: Record
    manifest: Manifest
    evaluator: str
    observed: int
    passed: bool
    attempt: Attempt | None = None


@dataclass
class Incident:
    record: Record
    name: str
    manifest: Manifest
    grave: bool
    resolutions: list[Record] = field(default_factory=list)


@dataclass(frozen=True)
class Trace:
    record: Record
    manifest: Manifest
    undeclared_call: bool


@dataclass
class Past:
    """All that the ledger holds about one agent. A backup is a copy of it."""

    profile: Record
    commits: list[int] = field(default_factory=list)
    manifests: list[Manifest] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)
    starts: list[tuple[int, Record, Manifest]] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    incidents: list[Incident] = field(default_factory=list)
    traces: list[Trace] = field(default_factory=list)
    rule_breaks: list[tuple[Record, Manifest]] = field(default_factory=list)
    corrections: list[tuple[Record, Record]] = field(default_factory=list)
    granted: set[str] = field(default_factory=set)
    retired: set[str] = field(default_factory=set)
    compromised: dict[str, tuple[int, Record]] = field(default_factory=dict)


@dataclass(frozen=True)
class Terms:
    """The part of a policy that an assessment is made under."""

    also_trusted: frozenset[str] = frozenset()
    revoked_keys: frozenset[str] = frozenset()
    revoked_subjects: frozenset[str] = frozenset()
    limits_age: bool = False


@dataclass(frozen=True)
class Wishes:
    terms: Terms = field(default_factory=Terms)
    adverse_runs: int = 0
    planned_only: bool = False
    verified_runtime: bool = False
    witnessed: bool = False
    waivers: frozenset[str] = frozenset()


@dataclass(frozen=True)
class InHand:
    manifest: Manifest
    terms: Terms
    at: int
    run: Record | None
    valid_until: int
    qualified: bool
