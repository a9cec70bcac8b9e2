"""An agent's writebacks: what was asked, who approved it, and what was read back."""

from collections.abc import Sequence

from ...runtime.forms import WritebackState
from ...runtime.writeback import Writeback
from ..dossier.words import aside, count, in_words, when
from ..html import blocks as b

_TONES: dict[WritebackState, b.Tone] = {"PENDING": "warn", "APPROVED": "warn", "FAILED": "bad"}


def writebacks_section(newest: Sequence[Writeback], total: int) -> b.Section:
    columns = "Asked", "Target", "State", "Approval", "Read back"
    blocks: list[b.Block] = [b.Table(columns, list(map(_row, newest)))]
    if earlier := total - len(newest):
        blocks.append(b.Paragraph(f"Its events hold {count(earlier, 'earlier request')}."))
    return b.Section("Writebacks", blocks)


def _row(writeback: Writeback) -> tuple[b.Inline, ...]:
    request, operations, state = writeback.request, writeback.operations, writeback.state
    obstacles = list(writeback.obstacles()) if writeback.remaining() else []
    creation = "to be created if it is missing" if writeback.flow else None
    return (
        (when(request.payload["requestedAt"], request.seq), aside(operations["document"]["title"])),
        (b.Code(operations["target"]), aside(operations["server"]), aside(creation)),
        (b.Badge(in_words(state), _TONES.get(state, "plain")), *map(aside, obstacles)),
        _approval(writeback, is_possible=not obstacles),
        _read_back(writeback),
    )


def _approval(writeback: Writeback, *, is_possible: bool) -> b.Inline:
    if approvals := writeback.approvals():
        return tuple(
            (when(each.at, each.seq), aside(("by ", b.Code(each.key_id[:12]))))
            for each in approvals
        )
    command = b.Code(f"kya writeback approve {writeback.request.seq}")
    return "None", aside(("An approver runs ", command) if is_possible else None)


def _read_back(writeback: Writeback) -> b.Inline:
    """Only the last step of each operation says where it stands."""
    last = {step["operation"]: step for step in writeback.steps()}
    lines = (
        b.Aside(
            (
                f"{name} {step['state']}: ",
                b.Link(step["detail"] or "no end is recorded", "/event", {"ref": step["seq"]}),
            )
        )
        for name, step in last.items()
    )
    return tuple(lines) or "Nothing was sent"
