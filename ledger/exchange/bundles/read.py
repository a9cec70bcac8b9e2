"""Open a bundle. All of it is verified first, so no line of it can be wrong and go unnoticed."""

import base64
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from ...audit.full import Auditor
from ...format.canonical import Json
from ...format.errors import VerificationError
from ...format.progress import Progress
from ...format.shapes import Object, OneOf, Pattern
from ...log.findings import Findings, findings_of_slice
from ...log.sources import WholeSource
from ...log.views import View, read_view
from ...machine.files import open_text
from ...stores.originals import Originals
from ...stores.sqlite import ScratchStore
from .lines import Lines
from .slices import SliceSource

# Padded, with the spare bits zero: one spelling for each byte string.
_BASE64 = Pattern(
    "[A-Za-z0-9+/]+(?:[AQgw]==|[AEIMQUYcgkosw048]=)?", "invalid base64", "standard and padded"
)


@dataclass(frozen=True)
class Bundle:
    """`view` is at the bundle's own head. For a slice, it holds every stream of the slice."""

    source: WholeSource | SliceSource
    view: View
    findings: Findings
    originals: Originals

    @property
    def whole(self) -> WholeSource | None:
        return self.source if isinstance(self.source, WholeSource) else None


def open_bundle(path: Path, resources: ExitStack, progress: Progress) -> Bundle:
    """Verify a bundle. What it is unpacked into lasts until `resources` is closed."""
    with open_text(path) as file:
        lines = Lines(file, path)
        contents = lines.contents()
        source: WholeSource | SliceSource
        if contents["streams"] is None:
            source, findings = _load_whole(lines, resources, progress)
            view = read_view(source, lambda _view: ())
        else:
            source = SliceSource(lines, contents)
            view = source.verify()
            findings = findings_of_slice(view.all_events())
        _check_contents(contents, view, findings, path)
        originals = Originals(Path(resources.enter_context(TemporaryDirectory(prefix="kya-"))))
        for digest in contents["originals"]:
            _load_original(lines, originals, digest)
        lines.end()
    return Bundle(source, view, findings, originals)


def _load_whole(
    lines: Lines, resources: ExitStack, progress: Progress
) -> tuple[WholeSource, Findings]:
    store = resources.enter_context(closing(ScratchStore()))
    with store.writing() as tables:
        auditor = Auditor(tables, keep_events=True)
        auditor.walk(lines.events(), progress)
        auditor.finish()
    return WholeSource(store.reading), auditor.findings


def _check_contents(contents: Json, view: View, findings: Findings, path: Path) -> None:
    if findings.events < contents["events"] and contents["head"] != view.head:
        raise VerificationError(
            f"{path} was cut after it: the first line lists {contents['events']} events",
            view.seal.seq,
        )
    found = {"ledger": view.authority.ledger_id, "head": view.head, "events": findings.events}
    if contents["streams"] is None:
        found["extends"] = None
    for member, value in found.items():
        if contents[member] != value:
            raise VerificationError(
                f"{path}, line 1: {member} is {contents[member]}, but the events give {value}"
            )


def _load_original(lines: Lines, originals: Originals, digest: str) -> None:
    shape = Object({"original": OneOf(digest), "data": _BASE64})
    with originals.receiving(digest) as file:
        while True:
            data = lines.take(shape, f"the original {digest}")["data"]
            if len(data) % 4:
                raise lines.damaged(f"the original {digest} was altered")
            file.write(base64.b64decode(data))
            if not lines.next_has("original", digest):
                break
    with originals.open_salted(digest):  # checks the digest
        pass
