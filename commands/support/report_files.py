"""Write KYA's files into a folder: private, and never over anything."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, cast

from ...ledger.format.errors import RefusedError
from ...ledger.machine.files import write_json, writing
from ...projections.kya.reports import AssessmentReport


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


def write_assessment(folder: Path, report: Mapping[str, object], **inputs: Any) -> None:
    """Write `assessment.json` and `assessment.html`, and any inputs beside them."""
    from ...projections.render.dossier.assessment_page import assessment_alone
    from ...projections.render.html import as_html

    pages = {"assessment.html": as_html(assessment_alone(cast(AssessmentReport, report)))}
    write_with_pages(folder, {"assessment": report, **inputs}, pages)


def dossier_pages(dossier: Mapping[str, object]) -> dict[str, str]:
    from ...projections.answers.dossier.conclusions import Dossier
    from ...projections.render.dossier.page import dossier_page
    from ...projections.render.dossier.page_checks import page_files

    return page_files(dossier_page(Dossier.of(dossier)))


def write_dossier(folder: Path, dossier: Mapping[str, object], beside: Mapping[str, Any]) -> None:
    """Write `dossier.json`, `.md` and `.html`, and each of `beside` as `<name>.json`."""
    write_with_pages(folder, {"dossier": dossier, **beside}, dossier_pages(dossier))


def write_with_pages(folder: Path, documents: Mapping[str, Any], pages: Mapping[str, str]) -> None:
    require_absent(folder, pages)
    write_documents(folder, documents)
    for name, text in pages.items():
        with writing(folder / name, private=True) as file:
            file.write(text.encode())
