"""What was mirrored or exported."""

from collections.abc import Iterator, Sequence

from ....ledger.format.canonical import Json
from .layout import head_row, table


def mirrored_text(result: Json) -> list[str]:
    originals = f" and {result['originals']} original(s)" if result["originals"] else ""
    said = f"Verified and copied {result['events']} event(s){originals} to {result['to']}."
    return [said, *table([head_row(result)])]


def bundle_text(result: Json, lacking: Sequence[str]) -> Iterator[str]:
    what = "the whole ledger" if result["whole"] else "a slice"
    sizes = f"{result['events']} events, {result['originals']} original(s)"
    yield f"Wrote {what} to {result['out']}: {sizes}."
    yield from table([head_row(result)])
    if lacking:
        yield (
            f"It lacks {len(lacking)} original(s) that its records name, such as "
            f"{lacking[0]}. They were erased, or are kept elsewhere."
        )
