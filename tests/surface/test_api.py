"""The Python API is `__all__` of two packages, with the members that promised.py lists.

api.txt pins every signature. After adding to the API, run `python -m tests.surface.test_api`.
A line may gain an optional keyword; otherwise a released line never changes or goes.
"""

import inspect
import re
from collections import ChainMap
from pathlib import Path
from typing import Generic

import pytest

from kya import commands, ledger
from tests.surface.promised import MEMBERS, PRIVATE_ARGUMENTS

SNAPSHOT = Path(__file__).with_name("api.txt")
PUBLIC = {
    f"{package.__name__}.{name}": getattr(package, name)
    for package in (ledger, commands)
    for name in package.__all__
}
ALIASES = {
    "dict[str, Any]": "Json",
    "str | PathLike[str]": "File",
    "Location": "File",
    "File | Json": "Document",
    "str | datetime": "Time",
}


def spelled(typed):
    text = re.sub(r"\b(?:kya|collections|datetime|os|pathlib|typing)\.(?:\w+\.)*", "", typed)
    text = re.sub(r"<function \S+ at \w+>", "...", text)
    text = re.sub(r"(: |-> )'(.*?)'", r"\1\2", text)  # an annotation that is not evaluated
    # What only a type checker tells apart is pinned as what a program gets.
    text = re.sub(r"\b(Digest|KeyId|Timestamp)\b", "str", text).replace("+Payload_co", "Json")
    for long, short in ALIASES.items():
        text = text.replace(long, short)
    return text


def signature(name, function):
    whole, private = inspect.signature(function), PRIVATE_ARGUMENTS.get(name, [])
    assert all(whole.parameters[each].default is not whole.empty for each in private), name
    kept = [each for each in whole.parameters.values() if each.name not in ("self", *private)]
    return spelled(str(whole.replace(parameters=kept)))


def member_line(owner, member):
    name = f"{owner.__name__}.{member}"
    if member == f"{owner.__name__}()":
        return "__init__" + signature(owner.__name__, owner)
    found = getattr(owner, member, None)
    if isinstance(found, property):
        returned = inspect.signature(found.fget).return_annotation
        return f"{member}: {spelled(inspect.formatannotation(returned))}"
    if inspect.isroutine(found):
        return member + signature(name, found)
    if typed := ChainMap(*map(inspect.get_annotations, owner.__mro__)).get(member):
        return f"{member}: {spelled(inspect.formatannotation(typed))}"
    assert re.search(rf"self\.{member}\b", inspect.getsource(owner.__init__)), f"no {name}"
    return member


def base_of(kind):
    return object if kind.__base__ is Generic else kind.__base__


def surface():
    for name, value in PUBLIC.items():
        if inspect.isfunction(value):
            yield name + signature(value.__name__, value)
        elif inspect.isclass(value):
            yield f"{name} < {base_of(value).__name__}"
            yield from (f"    {member_line(value, m)}" for m in MEMBERS.get(value.__name__, []))
        else:
            yield f"{name} = {value}"


def test_the_api_is_as_pinned():
    assert list(surface()) == SNAPSHOT.read_text().splitlines()


def test_only_public_names_have_promised_members():
    names = {name.rpartition(".")[2] for name in PUBLIC}
    assert {name.partition(".")[0] for name in [*MEMBERS, *PRIVATE_ARGUMENTS]} <= names


@pytest.mark.parametrize("name", [name for name in commands.__all__ if name.islower()])
def test_a_function_is_documented_and_takes_its_options_by_keyword(name):
    function = getattr(commands, name)
    assert function.__doc__
    typed = inspect.signature(function)
    optional = [each for each in typed.parameters.values() if each.default is not each.empty]
    assert [each.name for each in optional if each.kind is not each.KEYWORD_ONLY] == []
    if name not in ("starter_manifest", "choose_evaluator"):  # they only prepare a plan's parts
        assert next(iter(typed.parameters)) == "ledger"
        opens_a_block = name == "record_run"
        assert opens_a_block or issubclass(typed.return_annotation, commands.Result)


if __name__ == "__main__":
    SNAPSHOT.write_text("\n".join(surface()) + "\n")
