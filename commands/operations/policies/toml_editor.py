"""Edits of a TOML policy, which leave every other line as it was written."""

from collections.abc import Sequence
from datetime import timedelta
from fractions import Fraction
from typing import Literal, cast

import tomlkit

from ....ledger.format.errors import RefusedError
from ....ledger.format.keys import PublicKey
from ....ledger.proofs.notes import NoteKey
from ....ledger.records.policy import TaskTerms
from ....ledger.records.witnessing import witness_key
from ....projections.evidence.policy_file.layout import (
    POLICY_FILE,
    RUNTIME_TABLE,
    TASK_TABLE,
)
from ....projections.evidence.policy_file.meaning import task_terms
from ....projections.evidence.policy_file.values import as_duration, as_ssh_key, as_written
from ....projections.evidence.policy_file.written import WrittenPolicy
from ....projections.render.text.layout import first_few
from ....projections.verdict.forms import OtherChecksJson, OtherQuestionsJson
from ...support.policy_files import parse_policy, parse_toml, written_key
from .changes import PolicyLimits, Revocable, TaskChoice
from .toml_sections import TomlSections, TomlTable


class TomlEditor:
    def __init__(self, text: str) -> None:
        self._file = TomlSections(text)

    def trust(self, key: PublicKey, role: str, name: str | None) -> None:
        self._entry_of(key, name)["role"] = role

    def observe(
        self, key: PublicKey, source_class: str, routing: str | None, name: str | None
    ) -> None:
        entry = self._entry_of(key, name)
        entry["observer"] = source_class
        if routing is None:
            entry.pop("routing_enforced_by", None)
        else:
            entry["routing_enforced_by"] = routing

    def revoke(self, kind: Revocable, name: str) -> None:
        revoked = self._file.table("revoke")
        if kind not in revoked:
            revoked[kind] = tomlkit.array().multiline(True)
        if name not in revoked[kind]:
            revoked[kind].append(name)

    def waive(self, record: str, reason: str) -> None:
        same = (w for w in self._file.tables("waive") if w["record"].strip().lower() == record)
        entry = next(same, None) or self._file.add("waive")
        entry["record"], entry["reason"] = record, reason

    def list_witness(self, key: NoteKey, url: str | None) -> None:
        entry = self._witness(key) or self._file.add("witness")
        entry["key"] = str(key)
        if url:
            entry["url"] = url

    def unlist_witness(self, key: NoteKey) -> None:
        if entry := self._witness(key):
            self._file.remove("witness", entry)
        if not self._file.tables("witness"):
            self._file.top.pop("witness_quorum", None)
            self._file.top.pop("witness_auditing", None)

    def count_witnesses(self, count: Literal["quorum", "auditing"], least: int) -> None:
        if self._file.tables("witness"):
            self._file.top[f"witness_{count}"] = least

    def set_limits(self, limits: PolicyLimits, choice: TaskChoice) -> None:
        if any(choice) and (others := sorted(limits.keys() - TASK_TABLE.members.keys())):
            raise RefusedError(f"{others[0]} is not set for one task; leave out --task")
        if "approvers" in limits:
            self._set_approvers(limits["approvers"])
        for name, value in limits.items():
            if name != "approvers":
                self._table_with(name, choice)[name] = _as_toml(value)

    def accept_checks(self, other: OtherChecksJson) -> None:
        entry = self._profile()
        entry["profile"] = other["profileDigest"]
        if "evaluator" in entry:
            entry["evaluator"] = other["evaluatorDigest"]

    def accept_questions(self, required: TaskTerms, other: OtherQuestionsJson) -> None:
        written = cast(WrittenPolicy, parse_toml(self._file.text()))
        for entry, as_read in zip(self._file.tables("require"), written["require"], strict=True):
            if "task" in as_read and task_terms(as_read, written) == required:
                entry["questions"], entry["min_items"] = other["questions"], other["items"]

    def text(self) -> str:
        parse_policy(text := self._file.text(), "the edited policy")
        return text

    def _table_with(self, member: str, choice: TaskChoice) -> TomlTable:
        if member in POLICY_FILE.members and not any(choice):
            return self._file.top
        if member in RUNTIME_TABLE.members:
            return self._file.table("runtime")
        return self._task(choice) if member in TASK_TABLE.members else self._profile()

    def _task(self, choice: TaskChoice) -> TomlTable:
        tasks = [entry for entry in self._file.tables("require") if "task" in entry]
        fitting = [
            entry
            for entry in tasks
            if choice.task in (None, entry["task"]) and choice.scorer in (None, entry.get("scorer"))
        ]
        if len(fitting) == 1:
            return fitting[0]
        names = [_name_of(entry) for entry in fitting or tasks]
        if not fitting:
            known = f"it has {first_few(names)}" if names else "it has none of any task"
            raise RefusedError(f"the policy has no such requirement; {known}")
        if len(set(names)) == 1:
            raise RefusedError(f"the policy requires {names[0]} more than once; edit it by hand")
        flag = "--scorer" if choice.task else "--task"
        raise RefusedError(f"choose one requirement with {flag}: {first_few(names)}")

    def _profile(self) -> TomlTable:
        for entry in self._file.tables("require"):
            if "profile" in entry:
                return entry
        raise RefusedError(
            "that is a limit of a KYA profile, and this policy requires none; "
            "a task's bar is set with --task and --pass-rate"
        )

    def _set_approvers(self, approvers: Sequence[PublicKey | str]) -> None:
        listed = {written_key(entry["key"]).id: entry for entry in self._file.tables("trust")}
        wanted = {each.id if isinstance(each, PublicKey) else each: each for each in approvers}
        for key_id, entry in listed.items():
            if key_id in wanted:
                entry["approver"] = True
            elif entry.pop("approver", False) and not entry.keys() & {"role", "observer"}:
                self._file.remove("trust", entry)
        for key in (wanted[key_id] for key_id in wanted if key_id not in listed):
            if not isinstance(key, PublicKey):
                raise RefusedError(f"no [[trust]] has the key {key}; give its public file")
            self._entry_of(key, None)["approver"] = True

    def _entry_of(self, key: PublicKey, name: str | None) -> TomlTable:
        for entry in self._file.tables("trust"):
            if written_key(entry["key"]) == key:
                return entry
        entry = self._file.add("trust")
        if name:
            entry["name"] = name
        entry["key"] = as_ssh_key(key)
        return entry

    def _witness(self, key: NoteKey) -> TomlTable | None:
        return next((w for w in self._file.tables("witness") if witness_key(w["key"]) == key), None)


def _name_of(entry: TomlTable) -> str:
    return f"{entry['task']} ({entry['scorer']})" if "scorer" in entry else str(entry["task"])


def _as_toml(value: object) -> object:
    if isinstance(value, timedelta):
        return as_duration(int(value.total_seconds()))
    if isinstance(value, Fraction):
        return tomlkit.value(as_written(value))
    return list(dict.fromkeys(value)) if isinstance(value, list | tuple) else value
