import inspect

from tests.surface.promised import MEMBERS
from tests.surface.test_api import PUBLIC, base_of, member_line, signature

from .markdown import document

_OPENING = """\
These names, members and arguments are the whole [Python API](../api.md). In the signatures,
`File` is a path, `Document` is a dict or a file's path, and `Time` is ISO 8601 text or a
`datetime` with a zone. You may construct a class only if its `__init__` is listed."""


def page():
    parts = [_OPENING]
    for package in ("kya.commands", "kya.ledger"):
        parts.append(f"## {package}")
        names = [name for name in PUBLIC if name.rpartition(".")[0] == package]
        for name in sorted(names, key=lambda name: not inspect.isfunction(PUBLIC[name])):
            parts += _section(name.rpartition(".")[2], PUBLIC[name])
    return document("Python reference", "signatures and docstrings", *parts)


def _section(name, value):
    if inspect.isfunction(value):
        lines = [name + signature(name, value)]
    elif inspect.isclass(value):
        lines = [f"class {name}({base_of(value).__name__})", *_members(value)]
    else:
        return [f"### `{name}`", f"This is `{value}`."]
    return [f"### `{name}`", "\n".join(["```text", *lines, "```"]), inspect.cleandoc(value.__doc__)]


def _members(owner):
    for member in MEMBERS.get(owner.__name__, []):
        yield f"    {member_line(owner, member)}"
        found = getattr(owner, member, None)
        if (inspect.isroutine(found) or isinstance(found, property)) and found.__doc__:
            yield from (f"        {line}".rstrip() for line in inspect.getdoc(found).splitlines())
