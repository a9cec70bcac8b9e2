"""A promptfoo test, as a row or the config has it, with digests in place of its texts."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import product
from math import prod
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from .....ledger.format.canonical import sha256
from ..eval_logs import fingerprint, require_within_limit
from ..settings import behaviour_of, comparable, without_folder
from .shapes import PromptfooTest

_FILE = "file://"
# promptfoo adds these to a test's variables as it runs.
_RUNTIME_VARS = ("sessionId", "_conversation", "__evalId", "__evalStepId", "__repeatIndex")
_SCHEDULING = ("repeat", "runSerially", "disableVarExpansion", "disableDefaultAsserts")
# Shared, since most tests have no options and a log may hold a million.
_NOTHING: Mapping[str, Any] = {}


class VarValue(Struct, frozen=True, gc=False):
    digest: str
    # The results name the file, and do not hold what it says.
    is_file: bool = False
    is_pattern: bool = False
    # A list of texts stands for one test for each.
    alternatives: tuple["VarValue", ...] = ()


class PromptfooQuestion(Struct, frozen=True, gc=False):
    description: str | None = None
    vars: Mapping[str, VarValue] = field(default_factory=dict)
    assertions: tuple[str, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    # What else decides the outcome: a threshold, a scoring function, an answer from elsewhere.
    grading: Mapping[str, Any] = field(default_factory=dict)
    prompts: list[str] | None = None
    providers: list[str] | None = None

    @classmethod
    def of(cls, test: PromptfooTest) -> "PromptfooQuestion":
        given = test.vars if isinstance(test.vars, dict) else {}
        grading = {
            "threshold": comparable(test.threshold),
            "function": test.assert_scoring_function and _grading(test.assert_scoring_function),
            "provider": test.provider and _provider(test.provider),
            "answer_given": test.provider_output is not None or None,
        }
        return cls(
            str(test.description) if test.description else None,
            {name: _value(value) for name, value in given.items() if name not in _RUNTIME_VARS},
            tuple(_assertion_digest(each) for each in test.assertions or ()),
            _grading(test.options) if test.options else _NOTHING,
            {name: value for name, value in grading.items() if value is not None} or _NOTHING,
            test.prompts,
            test.providers,
        )

    @property
    def digest(self) -> str:
        values = {name: value.digest for name, value in self.vars.items()}
        options = {name: value for name, value in self.options.items() if name not in _SCHEDULING}
        return fingerprint([values, sorted(self.assertions), options, self.grading])

    @property
    def likeness(self) -> tuple[str | None, ...]:
        """What a row is sure to share with its test. A file's pattern is expanded in the row."""
        held = (f"{name}={value.digest}" for name, value in self.vars.items() if not value.is_file)
        return (self.description, *sorted(held))

    @property
    def names_files(self) -> bool:
        return any(value.is_file for value in self.vars.values())

    @property
    def keeps_a_list(self) -> bool:
        """In a row, this shows that the expansion of lists was turned off for the whole run."""
        lists = any(value.alternatives for value in self.vars.values())
        return lists and not self.options.get("disableVarExpansion")

    def over(self, default: "PromptfooQuestion") -> "PromptfooQuestion":
        """Merge as promptfoo does with `defaultTest`, and with a scenario's `config`."""
        inherited = () if self.options.get("disableDefaultAsserts") else default.assertions
        return PromptfooQuestion(
            self.description,
            {**default.vars, **self.vars},
            inherited + self.assertions,
            {**default.options, **self.options},
            {**default.grading, **self.grading},
            default.prompts if self.prompts is None else self.prompts,
            default.providers if self.providers is None else self.providers,
        )

    def expanded(self) -> Iterator["PromptfooQuestion"]:
        if not self.keeps_a_list:
            yield self
            return
        choices = [value.alternatives or (value,) for value in self.vars.values()]
        require_within_limit(prod(map(len, choices)))
        for values in product(*choices):
            yield replace(self, vars=dict(zip(self.vars, values, strict=True)))


def _value(value: Any) -> VarValue:
    if isinstance(value, str) and value.startswith(_FILE):
        is_pattern = any(sign in value for sign in "*?[{")
        return VarValue(fingerprint(without_folder(value)), True, is_pattern)
    if isinstance(value, str):
        return VarValue(sha256(f"text {value}".encode()).hex())
    digest = fingerprint(comparable(value))
    if isinstance(value, list) and value and isinstance(value[0], str):
        alternatives = tuple(map(_value, value))
        return VarValue(digest, alternatives=alternatives)
    return VarValue(digest)


def _assertion_digest(assertion: Any) -> str:
    is_flat = isinstance(assertion, dict) and all(type(each) is str for each in assertion.values())
    return _flat_digest(*assertion.items()) if is_flat else fingerprint(_grading(assertion))


# Each prompt, provider and repeat has a test's assertions again.
@lru_cache(maxsize=256)
def _flat_digest(*members: tuple[str, str]) -> str:
    return fingerprint(_grading(dict(members)))


def _grading(settings: Any) -> Any:
    """An assertion's expected value is part of the question, whatever it looks like."""
    return _with_plain_providers(comparable(settings, _without_checkout))


def _with_plain_providers(settings: Any) -> Any:
    if not isinstance(settings, dict):
        return settings
    plain = dict(settings)
    if "provider" in plain:
        plain["provider"] = _provider(plain["provider"])
    if "config" in plain:
        plain["config"] = behaviour_of(plain["config"])
    if isinstance(plain.get("assert"), list):
        plain["assert"] = [_with_plain_providers(each) for each in plain["assert"]]
    return plain


def _provider(provider: Any) -> Any:
    """The config may give a grader's id alone, where a row has the provider that was loaded."""
    given = provider if isinstance(provider, dict) else {"id": provider}
    plain = behaviour_of(comparable(given, _without_checkout))
    return {name: value for name, value in plain.items() if value and name != "label"}


def _without_checkout(text: str) -> str:
    return without_folder(text) if text.startswith(_FILE) else text
