"""Write KYA's files into a folder: private, and never over anything."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ..ledger.canonical import Json
from ..ledger.errors import RefusedError
from ..ledger.files import write_json, writing


def require_absent(folder: Path, names: Iterable[str]) -> None:
    """Refuse before the first file, so that a refusal leaves nothing behind."""
    for name in names:
        if (folder / name).exists():
            raise RefusedError(f"{folder / name} already exists; choose another folder")


def write_documents(folder: Path, documents: Mapping[str, Any]) -> None:
    """Write each value as `<name>.json`."""
    require_absent(folder, (f"{name}.json" for name in documents))
    for name, document in documents.items():
        write_json(folder / f"{name}.json", document, private=True)


def assessment_files(inputs: Iterable[str]) -> list[str]:
    """Name the files that `write_assessment` writes."""
    return ["assessment.html", *(f"{name}.json" for name in ("assessment", *inputs))]


def write_assessment(folder: Path, report: Json, **inputs: Any) -> None:
    """Write `assessment.json` and `assessment.html`, and any inputs beside them."""
    from ..projections.html import assessment_page

    require_absent(folder, assessment_files(inputs))
    write_documents(folder, {"assessment": report, **inputs})
    with writing(folder / "assessment.html", private=True) as file:
        file.write(assessment_page(report).encode(errors="xmlcharrefreplace"))
