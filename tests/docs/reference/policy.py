from kya.projections.evidence.policy_file import layout

from .markdown import document, table
from .shapes import in_words

_OPENING = """\
These are the members of a [TOML policy](../requirements.md). A **duration** is a whole number
and `s`, `m`, `h` or `d`, from `"1s"` to `"365d"`. A **number** is exact as written, and may be
a ratio in quotes, such as `"2/3"`. A pattern matches an item's whole id, and only `*` and `?`
are special in it. `kya policy show FILE` says what a file demands once the defaults are filled
in."""


def page():
    parts = [_OPENING]
    for each in layout.TABLES:
        rows = [
            (f"`{name}`" + " (needed)" * member.is_needed, in_words(member.shape), member.purpose)
            for name, member in each.members.items()
            if not isinstance(member.shape, layout.FileTable | layout.RepeatedTable)
        ]
        heading = each.place[0].upper() + each.place[1:]
        parts += [f"## {heading}", table(("Member", "Takes", "Meaning"), rows)]
    return document("Policy members", "the layout of a policy file", *parts)
