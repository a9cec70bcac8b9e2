"""`kya universe`, `kya fork` and `kya compare`."""

import re
from pathlib import Path
from typing import Any

import click

from ...ledger.format.canonical import Json
from ...ledger.format.times import to_time
from ...ledger.machine.files import write_json
from ...projections.answers.universes.lineage import check_lineage
from ...projections.kya import universe_files as files
from ...projections.render.text import universes as text
from ..operations import universes
from ..operations.scores import read_indented
from .flags import option
from .groups import Group
from .invocation import Invocation, json_option, key_option, reads
from .modes import require_flags
from .options import at_head_and_rules, evaluator_option, pin_option, rules_option
from .output import print_json, warn
from .values import DIGEST, FILE, KEY, FileOrText

_FILE_MODE = "KYA's file mode"
_UNIVERSE = FileOrText("universe")

# Not the shared --now, which would also date the commit: a what-if time may be any time.
_now_option = option(
    "--now", type=to_time, metavar="TIME", help="It dates the question, not the commit."
)
_invalidates_option = option(
    "--invalidates", multiple=True, type=_UNIVERSE, help="A universe that this one corrects."
)
_out_option = option("--out", help="A new file. KYA's file mode only.")


@click.group(
    cls=Group, invoke_without_command=True, no_args_is_help=True, subcommand_metavar="[COMMAND]"
)
@option("--question")
@option("--subject")
@option("--policy")
@evaluator_option
@at_head_and_rules
@_now_option
@_invalidates_option
@option("--inputs")
@_out_option
@key_option
@reads
def universe(invocation: Invocation, **flags: Any) -> None:
    """Freeze a question and its answer, to fork and replay later.

    With a ledger this commits a signed record. The time defaults to the head's.

    \b
    kya universe --subject support-bot --policy policy.json --question "Fit to ship?"
    kya universe --inputs inputs.json --question "Baseline" --out baseline.json
    """
    if command := click.get_current_context().invoked_subcommand:
        require_flags(flags, f"Before `{command}`, `kya universe`", [])
    elif flags["inputs"]:
        require_flags(flags, _FILE_MODE, ["inputs", "question"], ["out"])
        _emit(files.build_universe(read_indented(flags["inputs"]), flags["question"]), flags["out"])
    else:
        needed = ["subject", "policy", "question"]
        optional = ["evaluator", "head", "pin", "rules", "now", "invalidates"]
        require_flags(flags, "A universe in a ledger", needed, optional)
        given = {name: flags[name] for name in (*needed, *optional)}
        result = universes.create_universe(invocation.ledger(), **given, key=invocation.key())
        invocation.show(result.json, text.universe_text(result))


@click.command()
@option("--parent", type=_UNIVERSE, required=True, help="A universe's record digest, or its file.")
@option("--hypothesis", help="What this fork supposes, in one line.")
@option("--policy", help="It replaces the parent's.")
@option(
    "--revoke-key",
    multiple=True,
    type=KEY,
    help="Suppose this key revoked: its name, public file or id.",
)
@_now_option
@option(
    "--head",
    type=FileOrText("digest"),
    help=f"It replaces the parent's, with its time, and may be `{universes.NEWEST}`.",
)
@rules_option
@option("--subject", help="It replaces the parent's.")
@option("--evaluator", help="It replaces the parent's.")
@option("--question", help="It replaces the parent's.")
@_invalidates_option
@pin_option
@option("--patch", type=FILE, help="KYA's file mode: the hypothesis and what it changes.")
@_out_option
@key_option
@reads
def fork(invocation: Invocation, parent: str, **flags: Any) -> None:
    """Ask what if: a universe again, with something changed.

    \b
    kya fork --parent UNIVERSE --hypothesis "The key leaked" --revoke-key assessor
    kya fork --parent baseline.json --patch patch.json --out candidate.json
    """
    if flags["patch"] or _is_file(parent):
        require_flags(flags, _FILE_MODE, ["patch"], ["out"])
        _emit(
            files.fork_universe(read_indented(parent), read_indented(flags["patch"])), flags["out"]
        )
        return
    changed = ["subject", "policy", "evaluator", "head", "rules", "now", "question"]
    optional = [*changed, "revoke_key", "invalidates", "pin"]
    require_flags(flags, "A fork in a ledger", ["hypothesis"], optional)
    if flags["head"] not in (None, universes.NEWEST):
        flags["head"] = DIGEST.convert(flags["head"], None, None)
    changes = universes.Changes(
        **{name: flags[name] for name in changed},
        revoked_keys=[invocation.key_id(given) for given in flags["revoke_key"]],
    )
    result = universes.fork_universe(
        invocation.ledger(),
        parent,
        flags["hypothesis"],
        changes,
        invalidates=flags["invalidates"],
        pin=flags["pin"],
        key=invocation.key(),
    )
    invocation.show(result.json, text.universe_text(result))


@click.command()
@option(
    "--left",
    type=_UNIVERSE,
    required=True,
    help="A universe's record digest or file, or an assessment.",
)
@option("--right", type=_UNIVERSE, required=True, help="Another of the same kind.")
@at_head_and_rules
@reads
def compare(invocation: Invocation, left: str, right: str, **flags: Any) -> None:
    """Compare two universes that were held to the same contract.

    The difference is right minus left. Files that are not comparable are refused. For a
    ledger's universes both decisions are still shown, and the exit code is 2.

    \b
    kya compare --left UNIVERSE --right UNIVERSE
    kya compare --left baseline.json --right candidate.json
    """
    if _is_file(left) or _is_file(right):
        require_flags(flags, _FILE_MODE, [])
        print_json(universes.compare_files(left, right))
        warn("scoreDelta is right minus left.")
        return
    result = universes.compare(invocation.ledger(), left, right, **flags)
    invocation.show(result.json, text.comparison_text(result), yes=result.members["comparable"])


@universe.command("list")
@option("--subject", help="List only the trees about it.")
@option(
    "--affected-by",
    type=DIGEST,
    help="Only what a correction reaches: its record digest, or its target's.",
)
@at_head_and_rules
@reads
def list_(invocation: Invocation, **flags: Any) -> None:
    """Replay a ledger's universes, and show their tree.

    It also shows what corrections reach. Exits 2 if one does not replay.

    \b
    kya universe list --subject support-bot
    """
    result = universes.list_universes(invocation.ledger(), **flags)
    invocation.show(result.json, text.list_text(result), yes=result.all_replay)


@universe.command()
@click.argument("name", metavar="UNIVERSE", type=_UNIVERSE)
@at_head_and_rules
@reads
def replay(invocation: Invocation, name: str, **flags: Any) -> None:
    """Compute a universe again, from its digest or its file.

    Exits 2 if a ledger's universe gives another result than was signed.

    \b
    kya universe replay UNIVERSE --ledger evidence.jsonl
    """
    if _is_file(name):
        require_flags(flags, _FILE_MODE, [])
        print_json(universes.replay_file(name))
        return
    result = universes.replay(invocation.ledger(), name, **flags)
    invocation.show(result.json, text.universe_text(result), yes=result.members["replayMatched"])


@universe.command()
@click.argument("paths", metavar="FILE...", nargs=-1, required=True, type=FILE)
@json_option
def lineage(paths: tuple[Path, ...]) -> None:
    """Replay universe files, and show what corrections reach.

    \b
    kya universe lineage universes/*.json
    """
    print_json(check_lineage({str(path): read_indented(path) for path in paths}))


def _is_file(given: str) -> bool:
    """Anything but hex digits is taken for a path, so that a missing file is reported as one."""
    return not re.fullmatch("[0-9a-f]{1,64}", given.strip().lower()) or Path(given).is_file()


def _emit(universe: Json, out: Path | None) -> None:
    if not out:
        print_json(universe)
        return
    write_json(out, universe, private=True)
    summary = {name: universe["assessment"][name] for name in ("decision", "score")}
    print_json(
        {"out": str(out.absolute()), "universeDigest": universe["universeDigest"], **summary}
    )
