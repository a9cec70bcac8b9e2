"""Every member of a policy file: where it stands, what it takes, and what it is for."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import NamedTuple

from ....ledger.format.shapes import (
    BOOLEAN,
    ID,
    Array,
    Integer,
    OneOf,
    Shape,
    ShapeError,
    Text,
    require,
)
from ....ledger.records.kya import ROLES, SOURCES
from ....ledger.records.policy import MAX_PATTERNS, MAX_REQUIREMENTS
from ....ledger.records.runtime import RUNGS, SOURCE_CLASS
from ....ledger.records.witnessing import MAX_WITNESSES, WITNESS_URL, Parsed, witness_key
from ....ledger.records.writeback import URN
from .values import Age, ExactNumber, HexDigest, KeyText, Share


class FileMember(NamedTuple):
    shape: Shape
    purpose: str
    is_needed: bool = False


class FileTable(NamedTuple):
    """`place` says, in an error, where its members go."""

    place: str
    members: Mapping[str, FileMember]

    def check(self, value: object) -> None:
        if not isinstance(value, dict):
            raise ShapeError(f"expected one table, {self.place}")
        for name, given in value.items():
            try:
                if name not in self.members:
                    raise ShapeError(_unknown(name, self))
                self.members[name].shape.check(given)
            except ShapeError as error:
                raise error.within(name) from None
        for name, member in self.members.items():
            require(name in value or not member.is_needed, f"`{name}` is missing")


class RepeatedTable(NamedTuple):
    """`[[name]]`, any number of times."""

    name: str
    table: "FileTable | RequireTable"
    most: int

    def check(self, value: object) -> None:
        if not isinstance(value, list):
            raise ShapeError(f"write [[{self.name}]], with two brackets, above each one's members")
        require(len(value) <= self.most, f"there may be at most {self.most}")
        Array(self.table, 0, self.most).check(value)


class RequireTable:
    """A requirement is of a KYA profile if it names one, and otherwise of a task."""

    def check(self, value: object) -> None:
        is_of_profile = isinstance(value, dict) and "profile" in value
        (PROFILE_TABLE if is_of_profile else TASK_TABLE).check(value)


class ListOf(NamedTuple):
    item: Shape
    most: int

    def check(self, value: object) -> None:
        require(isinstance(value, list), 'expected a list in brackets, as ["a", "b"]')
        Array(self.item, 0, self.most).check(value)


_AGE, _DIGEST, _PATTERNS = Age(), HexDigest(), ListOf(Text(256), MAX_PATTERNS)
_COVERAGE = Share(may_be_zero=True)

TASK_TABLE = FileTable(
    "under a [[require]] that names a task",
    {
        "task": FileMember(Text(512), "The task's name, as `kya import` printed it.", True),
        "scorer": FileMember(Text(256), "It may be left out if the task has only one."),
        "pass_rate": FileMember(Share(), "The least share of items that pass. Default: 1."),
        "pass_score": FileMember(ExactNumber(), "The least score with which an item passes."),
        "confidence": FileMember(
            Share(may_be_one=False), "How sure the runs must make it that the rate is reached."
        ),
        "min_items": FileMember(Integer(1), "The least number of distinct items in a run."),
        "total_items": FileMember(Integer(1), "The same over all runs, for a task in shards."),
        "questions": FileMember(_DIGEST, "The digest of the inputs, targets and scorers."),
        "must_pass": FileMember(_PATTERNS, "Items of which one failure, in any run, is a no."),
        "may_skip": FileMember(_PATTERNS, "Items that are not counted if they were skipped."),
        "by": FileMember(OneOf("self", "independent"), "Only runs by keys of this role count."),
        "max_age": FileMember(_AGE, "The oldest run that counts. Default: the file's."),
        "planned": FileMember(BOOLEAN, "Whether a run must have been planned in advance."),
        "allow_edits": FileMember(BOOLEAN, "Whether a score edited after the run may pass."),
    },
)
PROFILE_TABLE = FileTable(
    "under a [[require]] that names a profile",
    {
        "profile": FileMember(_DIGEST, "The digest of a KYA profile.", True),
        "scope": FileMember(ID, "The scope's id, as the manifest has it.", True),
        "min_score": FileMember(Integer(0, 1000), "The least score, from 0 to 1000.", True),
        "min_coverage": FileMember(_COVERAGE, "The least share of checks resolved. Default: 1."),
        "min_independent_coverage": FileMember(_COVERAGE, "The same, by independent keys."),
        "evaluator": FileMember(_DIGEST, "Only this evaluator's receipts count."),
        "max_assessment_age": FileMember(_AGE, "The oldest assessment to accept."),
        "principal_binding": FileMember(BOOLEAN, "Whether an accountable party must be named."),
        "must_pass": FileMember(ListOf(ID, 256), "The ids of checks that must pass."),
        "must_pass_independently": FileMember(ListOf(ID, 256), "The same, by independent keys."),
    },
)
TRUST_TABLE = FileTable(
    "under a [[trust]]",
    {
        "name": FileMember(Text(128), "What you call the key."),
        "role": FileMember(OneOf(*ROLES), "What the key is to you."),
        "key": FileMember(KeyText(), "An Ed25519 public key, in OpenSSH or PEM form.", True),
        "observer": FileMember(SOURCE_CLASS, "The most that its recordings count for."),
        "routing_enforced_by": FileMember(Text(256), "What stops the agent going round it."),
        "approver": FileMember(BOOLEAN, "Whether it may approve writebacks."),
    },
)
REVOKE_TABLE = FileTable(
    "under [revoke]",
    {
        "keys": FileMember(ListOf(KeyText(), 4096), "Public keys, or their ids."),
        "versions": FileMember(ListOf(Text(128), 4096), "Versions that can never pass."),
        "subjects": FileMember(ListOf(_DIGEST, 4096), "The digests of manifests."),
        "receipts": FileMember(ListOf(ID, 4096), "The ids of receipts."),
    },
)
WAIVE_TABLE = FileTable(
    "under a [[waive]]",
    {
        "record": FileMember(_DIGEST, "The digest of the record that raised the alarm.", True),
        "reason": FileMember(Text(512), "Every verdict prints it.", True),
    },
)
WITNESS_TABLE = FileTable(
    "under a [[witness]]",
    {
        "key": FileMember(Parsed(witness_key), "The witness's verifier key.", True),
        "url": FileMember(WITNESS_URL, "Where `kya witness gather` asks."),
    },
)
RUNTIME_TABLE = FileTable(
    "under [runtime]",
    {
        "verified": FileMember(BOOLEAN, "Whether runtime evidence must be VERIFIED."),
        "min_rung": FileMember(OneOf(*RUNGS), "The least rung on which it is VERIFIED."),
        "writeback_targets": FileMember(ListOf(URN, 1024), "What a writeback may tag."),
    },
)
POLICY_FILE = FileTable(
    "at the top of the file, above the first table",
    {
        "agent": FileMember(ID, "The only agent that can pass."),
        "ledger": FileMember(_DIGEST, "The id of the only ledger to read."),
        "max_age": FileMember(_AGE, "The oldest evidence that counts. Default: 30d."),
        "max_head_age": FileMember(_AGE, "The oldest head to accept. Default: 24h."),
        "sources": FileMember(ListOf(OneOf(*SOURCES), 16), "The kinds of evidence to accept."),
        "planned": FileMember(BOOLEAN, "Whether every run must have been planned in advance."),
        "allow_edits": FileMember(BOOLEAN, "The default for each requirement."),
        "max_adverse_runs": FileMember(Integer(), "How many adverse runs to allow. Default: 0."),
        "witness_quorum": FileMember(Integer(1, MAX_WITNESSES), "How many must cosign."),
        "witness_auditing": FileMember(Integer(0, MAX_WITNESSES), "How many must also audit."),
        "trust": FileMember(RepeatedTable("trust", TRUST_TABLE, 256), "A key that you trust."),
        "require": FileMember(
            RepeatedTable("require", RequireTable(), MAX_REQUIREMENTS), "What a build must meet."
        ),
        "runtime": FileMember(RUNTIME_TABLE, "What you ask of runtime evidence."),
        "revoke": FileMember(REVOKE_TABLE, "What is void."),
        "waive": FileMember(RepeatedTable("waive", WAIVE_TABLE, 4096), "An alarm that you accept."),
        "witness": FileMember(
            RepeatedTable("witness", WITNESS_TABLE, MAX_WITNESSES), "A witness of the ledger."
        ),
    },
)
TABLES = (
    *(POLICY_FILE, TASK_TABLE, PROFILE_TABLE, TRUST_TABLE),
    *(RUNTIME_TABLE, REVOKE_TABLE, WAIVE_TABLE, WITNESS_TABLE),
)


def _unknown(name: str, table: FileTable) -> str:
    """TOML gives a line to the table above it, so a right name is often in the wrong place."""
    if home := next((each for each in TABLES if name in each.members), None):
        return f"it belongs {home.place}, and here it is {table.place}"
    spelling = name[:64].lower()
    if nearest := get_close_matches(spelling, list(table.members), 1):
        return f"unknown member; did you mean `{nearest[0]}`?"
    for other in TABLES:
        if nearest := get_close_matches(spelling, list(other.members), 1, cutoff=0.8):
            return f"unknown member; did you mean `{nearest[0]}`, which belongs {other.place}?"
    return f"unknown member; expected one of {', '.join(table.members)}"
