"""What a page is made of. Every string in it is plain text, which each renderer escapes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

Tone = Literal["good", "bad", "warn", "plain"]


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Badge:
    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Link:
    """To a page of the dashboard. Elsewhere only its label shows."""

    label: "Inline"
    path: str
    query: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Aside:
    """A quieter line under what precedes it."""

    content: "Inline"


@dataclass(frozen=True)
class Range:
    """A value out of 1000, and the span that it could lie in."""

    value: int
    low: int
    high: int


@dataclass(frozen=True)
class Quote:
    """Someone's own words, with their lines."""

    text: str


Inline = str | Code | Badge | Link | Aside | Range | Quote | tuple["Inline", ...]


@dataclass(frozen=True)
class Paragraph:
    content: Inline


@dataclass(frozen=True)
class Notice:
    tone: Tone
    content: Inline


@dataclass(frozen=True)
class Items:
    entries: Sequence[Inline]


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Table:
    """One that `is_dense` has short figures between its first column and its last."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Inline]]
    is_dense: bool = False


@dataclass(frozen=True)
class Groups:
    """Each is a label, and the many short things that it applies to."""

    entries: Sequence[tuple[Inline, Sequence[Inline]]]


@dataclass(frozen=True)
class Facts:
    pairs: Sequence[tuple[str, Inline]]


@dataclass(frozen=True)
class Figures:
    """Each is a label, a figure and a remark."""

    entries: Sequence[tuple[str, str, str]]


@dataclass(frozen=True)
class Chart:
    """Each row is a label, a range and a remark. `key` names the value, and then the span.

    Ranges are out of 1000, and shown so unless `in_percent`.
    """

    kind: Literal["bounds", "intervals"]
    key: tuple[str, str]
    rows: Sequence[tuple[Inline, Range, str]]
    in_percent: bool = False


@dataclass(frozen=True)
class TimelineMark:
    """`position` is a percentage of the way along a timeline."""

    position: float
    tone: Tone
    label: str


@dataclass(frozen=True)
class Timeline:
    lanes: Sequence[tuple[str, Sequence[TimelineMark]]]
    ends: tuple[str, str]
    key: Sequence[tuple[Tone, str]]


@dataclass(frozen=True)
class Point:
    """`across` and `down` are percentages of a chart's width and height."""

    across: float
    down: float
    tone: Tone
    link: Link


@dataclass(frozen=True)
class ChartLane:
    """A chart from `floor` to 100%. `bar` is how far down that lies, and `step` a point's width."""

    label: Inline
    points: Sequence[Point]
    bar: float | None
    floor: str
    step: float


@dataclass(frozen=True)
class Trends:
    lanes: Sequence[ChartLane]
    incidents: Sequence[TimelineMark]
    ends: tuple[str, str]
    key: Sequence[tuple[Tone, str]]


@dataclass(frozen=True)
class Listing:
    """Lines to be read or copied exactly."""

    lines: Sequence[str]


@dataclass(frozen=True)
class Tree:
    """Each entry has its depth, and follows its parent."""

    entries: Sequence[tuple[int, Inline]]


@dataclass(frozen=True)
class Form:
    """Each field is a name, a label and a value. With `upload`, the one field is a file."""

    path: str
    button: str
    fields: Sequence[tuple[str, str, str]]
    upload: bool = False


@dataclass(frozen=True)
class Pager:
    links: Sequence[Link]


Block = (
    Paragraph
    | Notice
    | Items
    | Heading
    | Table
    | Groups
    | Facts
    | Figures
    | Chart
    | Timeline
    | Trends
    | Listing
    | Tree
    | Form
    | Pager
)


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Page:
    """`answer` is the one thing to take away, and `lead` what stands right under it."""

    kind: str
    title: str
    lead: Sequence[Block] = ()
    sections: Sequence[Section] = ()
    answer: Badge | None = None
