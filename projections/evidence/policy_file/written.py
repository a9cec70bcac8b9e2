"""A policy file as TOML parses it, once its layout has been checked."""

from typing import Literal, Required, TypedDict

from ....ledger.records.kya import EvidenceSource, KeyRole
from ....ledger.records.runtime import Rung, SourceClass
from .values import Exact


class WrittenRequirement(TypedDict, total=False):
    task: str
    scorer: str
    pass_rate: Exact
    pass_score: Exact
    confidence: Exact
    min_items: int
    total_items: int
    questions: str
    must_pass: list[str]
    may_skip: list[str]
    by: Literal["self", "independent"]
    max_age: str
    planned: bool
    allow_edits: bool

    profile: str
    scope: str
    min_score: int
    min_coverage: Exact
    min_independent_coverage: Exact
    evaluator: str
    max_assessment_age: str
    principal_binding: bool
    must_pass_independently: list[str]


class WrittenTrust(TypedDict, total=False):
    name: str
    role: KeyRole
    key: Required[str]
    observer: SourceClass
    routing_enforced_by: str
    approver: bool


class WrittenRevocations(TypedDict, total=False):
    keys: list[str]
    versions: list[str]
    subjects: list[str]
    receipts: list[str]


class WrittenWaiver(TypedDict):
    record: str
    reason: str


class WrittenWitness(TypedDict, total=False):
    key: Required[str]
    url: str


class WrittenRuntime(TypedDict, total=False):
    verified: bool
    min_rung: Rung
    writeback_targets: list[str]


class WrittenPolicy(TypedDict, total=False):
    agent: str
    ledger: str
    max_age: str
    max_head_age: str
    sources: list[EvidenceSource]
    planned: bool
    allow_edits: bool
    max_adverse_runs: int
    witness_quorum: int
    witness_auditing: int
    trust: list[WrittenTrust]
    require: list[WrittenRequirement]
    runtime: WrittenRuntime
    revoke: WrittenRevocations
    waive: list[WrittenWaiver]
    witness: list[WrittenWitness]
