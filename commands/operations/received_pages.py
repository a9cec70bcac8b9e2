"""Check the pages that lie beside a report's JSON, since people read those and not the JSON."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ...ledger.machine.files import read_text
from ...projections.render.dossier.page_checks import PAGE_FORMATS, Edition, PageState, check_page
from .dossiers import MAX_FILE_BYTES

PageStates = Mapping[str, PageState]


def check_pages(folder: Path, editions: Sequence[Edition]) -> PageStates:
    return {
        name: check_page(name, read_text(folder / name, MAX_FILE_BYTES), editions)
        for name in PAGE_FORMATS
        if (folder / name).is_file()
    }


def are_vouched_for(pages: PageStates) -> bool:
    return all(state == "same" for state in pages.values())
