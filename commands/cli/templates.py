"""`kya policy-init` and `kya schema`."""

import json
from pathlib import Path
from typing import Any

import click

from ...ledger.format.canonical import digest
from ...ledger.machine.files import write_json
from ...ledger.records.kya import PROFILE_SHAPE
from ...profiles import POLICY_TEMPLATES, core_profile, policy_template
from ...projections.render.text.layout import table
from ..operations.policies.templates import LEVELS, policy_from_template
from ..support.arguments import as_document
from ..support.starters import SAMPLE_SCOPE
from .flags import option
from .invocation import Invocation, json_option, pass_invocation, reads
from .output import print_json
from .values import DIR


def _roles(_: click.Context, _flag: click.Parameter, given: tuple[str, ...]) -> list[Any]:
    pairs = [entry.partition(":")[::2] for entry in given]
    if not all(role in ("self", "independent") and key for role, key in pairs):
        raise click.BadParameter("expected self:KEY or independent:KEY.")
    return pairs


def _levels(_: click.Context, _flag: click.Parameter, given: tuple[str, ...]) -> list[Any]:
    pairs = [entry.rpartition(":")[::2] for entry in given]
    if not all(check and level in LEVELS for check, level in pairs):
        raise click.BadParameter("expected CHECK:pass or CHECK:independent-pass.")
    return pairs


@click.command("policy-init")
@option("--template", type=click.Choice(POLICY_TEMPLATES), required=True, help="The kind of agent.")
@option(
    "--trust-key",
    "keys",
    metavar="ROLE:KEY",
    multiple=True,
    required=True,
    callback=_roles,
    help="self or independent, and a key's name or public file.",
)
@option("--out", required=True, help="A new file.")
@option("--profile", help="Default: the core profile.")
@option("--allow-custom-profile", is_flag=True, help="Take a profile other than the core.")
@option("--scope-id", default=SAMPLE_SCOPE, help="The scope's id, as the manifest has it.")
@option("--id", "policy_id", help="Default: template-NAME.")
@option("--require-principal-binding", is_flag=True, help="Demand an accountable party.")
@option(
    "--mandatory-minimum",
    "minimums",
    metavar="CHECK:LEVEL",
    multiple=True,
    callback=_levels,
    help="Also demand pass or independent-pass of a check.",
)
@option(
    "--max-assessment-age-seconds",
    type=int,
    help="The oldest assessment to accept, if under the template's limit.",
)
@reads
def policy_init(
    invocation: Invocation,
    /,
    template: str,
    keys: list[tuple[str, str]],
    out: Path,
    profile: Path | None,
    **options: Any,
) -> None:
    """Start a policy from a template.

    The templates are starting points: their thresholds were never validated. Prints JSON.

    \b
    kya policy-init --template code-agent --trust-key independent:lab.pub --out policy.json
    """
    chosen = policy_template(template)
    policy = policy_from_template(
        chosen,
        as_document(profile, PROFILE_SHAPE, "profile") if profile else core_profile(),
        [(role, invocation.public_key(key)) for role, key in keys],
        **options,
    )
    write_json(out, policy)
    print_json(
        {
            "out": str(out.resolve()),
            "template": template,
            "policyDigest": digest(policy),
            **{name: policy[name] for name in ("id", "scopeId", "profileDigest")},
            **{name: chosen[name] for name in ("notValidated", "rationale", "limits")},
        }
    )


@click.command()
@click.argument("name", required=False)
@option("--out", type=DIR, help="A folder for NAME.schema.json, or for all of them.")
@json_option
@pass_invocation
def schema(invocation: Invocation, name: str | None, out: Path | None) -> None:
    """Print the JSON Schema of a file that people write.

    Without NAME, list them.

    \b
    kya schema manifest
    kya schema --out schemas
    """
    from ...projections.render.schemas.files import FILES, schema_of

    if name is not None and name not in FILES:
        raise click.UsageError(f"There is no schema {name}. Choose from: {', '.join(FILES)}.")
    if out:
        paths = {each: out / f"{each}.schema.json" for each in ([name] if name else FILES)}
        for each, path in paths.items():
            write_json(path, schema_of(each), replace=True)
        written = {each: str(path) for each, path in paths.items()}
        invocation.show({"written": written}, [f"Wrote {len(paths)} schema(s) to {out}."])
    elif name:
        click.echo(json.dumps(schema_of(name), indent=2))  # in the order that people write them
    else:
        purposes = {each: kind.purpose for each, kind in FILES.items()}
        invocation.show({"schemas": purposes}, table(purposes.items()))
