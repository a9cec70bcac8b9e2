"""The one way to declare a flag, and what each flag of several commands means."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from .values import DIGEST, DURATION, FILE, KEY, PIN_FILE, SUBJECT, WAIT, FileOrText, NamedText

Function = TypeVar("Function", bound=Callable[..., Any])

# A flag's type, and the sentence that opens its help on every command.
MEANINGS: dict[str, tuple[Any, str]] = {
    "--agent": (NamedText("name"), "The agent's name."),
    "--agent-version": (NamedText("version"), "The agent's build, such as a commit."),
    "--allow-fixture": (None, "Take synthetic evidence."),
    "--campaign": (DIGEST, "A campaign, by its digest."),
    "--card-only": (None, "Just KYA's score card, without the ledger's result around it."),
    "--class": (None, "The source class: where the observer stood."),
    "--datahub": (NamedText("url"), "A DataHub server. Default: DATAHUB_GMS_URL."),
    "--dataset": (None, "A dataset."),
    "--evaluator": (DIGEST, "An evaluator, by its digest."),
    "--expect-policy-digest": (DIGEST, "Accept only the policy of this digest."),
    "--head": (DIGEST, "Use exactly this head."),
    "--holdout": (FileOrText("holdout"), "A holdout: its suite id, digest or opening's file."),
    "--host": (None, "The address to listen on."),
    "--id": (None, "An id of your own."),
    "--inputs": (FILE, "KYA's file mode: the six inputs of an assessment."),
    "--ledger-id": (DIGEST, "Accept only the ledger of this id."),
    "--limit": (click.IntRange(1, 10**9), "Stop after this many."),
    "--manifest": (FILE, "A subject's manifest."),
    "--mode": (None, "How the synthetic agent behaves."),
    "--model": (NamedText("name"), "The agent's model."),
    "--name": (NamedText("name"), "The name to give it."),
    "--now": (NamedText("time"), "Take this ISO 8601 time as now."),
    "--out": (FILE, "Where to write."),
    "--pin": (PIN_FILE, "A pin, which the ledger must extend."),
    "--policy": (FILE, "The policy: whom you trust, and how far."),
    "--port": (click.IntRange(0, 65535), "The port to listen on; 0 takes any."),
    "--profile": (FILE, "The profile, which lists the checks."),
    "--question": (None, "What you want to know, in one line."),
    "--reason": (None, "Why, in one line."),
    "--recovery-key": (KEY, "The key that can replace a lost ledger key."),
    "--rules": (click.IntRange(1), "Reproduce an answer under the rules of this number."),
    "--source": (None, "What kind of evidence this is."),
    "--status-url": (NamedText("url"), "The web folder of the status lists."),
    "--subject": (SUBJECT, "A subject: its digest, its manifest's file, or NAME[@VERSION]."),
    "--suite": (FileOrText("suite"), "A scenario suite: core, incidents or a file."),
    "--timeout": (WAIT, "How long to wait for one answer."),
    "--timestamp-root": (FILE, "A timestamp authority's root certificate, as PEM."),
    "--url": (NamedText("url"), "The address at which it answers."),
    "--valid-for": (DURATION, "How long it stays valid."),
}


class DescribedOption(click.Option):
    def get_help_extra(self, ctx: click.Context) -> Any:
        """Leave out ranges such as [1<=x<=256]: a value outside one gets its own message."""
        return {name: text for name, text in super().get_help_extra(ctx).items() if name != "range"}


def option(*names: str, help: str = "", **settings: Any) -> Callable[[Function], Function]:
    """As `click.option`. For a flag in MEANINGS, `help` is only what this command adds."""
    kind, meaning = MEANINGS.get(names[0], (None, ""))
    if kind := settings.get("type", kind):
        settings["type"] = kind
    if kind is int or isinstance(kind, click.IntRange):
        settings.setdefault("metavar", "N")
    unlisted = kind.choices if isinstance(kind, click.Choice) and "metavar" in settings else ()
    default = settings.get("default")
    sentences = (
        meaning,
        help,
        f"One of {', '.join(unlisted)}." if unlisted else "",
        "Repeatable." if settings.get("multiple") else "",
        "" if default is None or isinstance(default, bool) else f"Default: {default}.",
    )
    settings.setdefault("cls", DescribedOption)
    return click.option(*names, help=" ".join(filter(None, sentences)), **settings)
