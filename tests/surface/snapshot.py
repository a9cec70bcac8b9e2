"""Describe what the command line and the servers promise: python -m tests.surface.snapshot

That adds new lines to the two files beside this one. It refuses to drop or change a line.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from kya.commands.cli import kya
from kya.ledger.ledger import Ledger

FOLDER = Path(__file__).parent


def contexts(context=None):
    """Yield a context for `kya` and for every command under it."""
    context = context or click.Context(kya, None, "kya")
    yield context
    if isinstance(context.command, click.Group):
        for name in context.command.list_commands(context):
            command = context.command.get_command(context, name)
            yield from contexts(click.Context(command, context, name))


def commands():
    for context in contexts():
        path, params = context.command_path, context.command.params
        yield path
        arguments = (each for each in params if isinstance(each, click.Argument))
        for place, argument in enumerate(arguments, 1):
            yield from _parameter(f"{path} <{place}>", argument)
        for flag in (each for each in params if isinstance(each, click.Option)):
            yield from _parameter(f"{path} {'/'.join(flag.opts + flag.secondary_opts)}", flag)


def _parameter(name, parameter):
    """A choice has a line of its own, so that a new one changes no other."""
    info = parameter.to_info_dict()
    kind, default = info["type"], info["default"]
    facts = [
        "switch" if info.get("is_flag") else kind["name"],
        *(f"{end}={kind[end]}" for end in ("min", "max") if kind.get(end) is not None),
        *["required"] * info["required"],
        *["repeatable"] * (info["multiple"] or info["nargs"] == -1),
        *[f"default={default}"] * (default is not None and default is not False),
        *[f"env={info['envvar']}"] * bool(info["envvar"]),
    ]
    yield f"{name}: {', '.join(facts)}"
    yield from (f"{name} = {choice}" for choice in kind.get("choices", ()))


def routes():
    from kya.commands.server.app import create_app
    from kya.commands.server.settings import Settings
    from kya.commands.server.witness import witness_app

    with TemporaryDirectory() as folder, Ledger.create(Path(folder, "ledger")) as ledger:
        app = create_app(ledger, Settings(read_only=True))
        yield f"serve GET {app.openapi_url}"
        yield from _document("serve", app.openapi())
    witness = witness_app(None).openapi()["paths"]
    yield from (f"witness {verb.upper()} {path}" for path in witness for verb in witness[path])


def _document(server, document):
    for path, operations in document["paths"].items():
        for verb, operation in operations.items():
            route = f"{server} {verb.upper()} {path}"
            yield route
            for each in operation.get("parameters", ()):
                facts = _kind(each["schema"]) + ", required" * each["required"]
                yield f"{route} {each['in']} {each['name']}: {facts}"
            bodies = {"takes": operation.get("requestBody"), **operation["responses"]}
            for status, body in bodies.items():
                for media, content in (body or {}).get("content", {}).items():
                    yield f"{route} {status}: {media} {_kind(content.get('schema', {}))}"
    for name, schema in document["components"]["schemas"].items():
        for member, shape in schema.get("properties", {}).items():
            required = ", required" * (member in schema.get("required", ()))
            yield f"{server} {name}.{member}: {_kind(shape)}{required}"


def _kind(schema):
    if "$ref" in schema:
        return schema["$ref"].rpartition("/")[2]
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return " or ".join(map(_kind, choices))
    return f"[{_kind(schema['items'])}]" if "items" in schema else schema.get("type", "any")


SURFACES = {"commands.txt": commands, "routes.txt": routes}


def differences(name):
    """Return the promised lines that are gone, and today's lines that are not yet promised."""
    promised, today = set((FOLDER / name).read_text().splitlines()), set(SURFACES[name]())
    return sorted(promised - today), sorted(today - promised)


if __name__ == "__main__":
    for name, describe in SURFACES.items():
        if gone := differences(name)[0]:
            sys.exit("\n".join([f"{name} promises these, and they are gone:", *gone]))
        (FOLDER / name).write_text("".join(f"{line}\n" for line in sorted(describe())))
