"""What an audit checked."""

from collections.abc import Iterator

from ....ledger.format.canonical import Json
from .layout import completeness, head_row, table
from .timestamps import times_text


def audit_text(result: Json) -> Iterator[str]:
    # Without a pin, a history re-signed under a fresh key would look just the same.
    verdict = "Verified" if result["verified"] else "Consistent with itself"
    counts = "{events} events, {seals} seal(s) and {originals} original(s)".format_map(result)
    if result["whole"]:
        yield f"{verdict}: {counts}; every signature, link, stream and seal holds."
    else:
        yield f"{verdict}: a slice of {counts}; every signature and stream proof holds."
        yield "For the rest of the ledger, a slice takes its seal's word."
    if result["whole"] and result["events"] > result["headSeq"] + 1:
        yield f"The head vouches for none of the events after event {result['headSeq']}."
    if earlier := result["auditedEarlier"]:
        yield f"The first {earlier} events are, byte for byte, those that the last audit passed."
    yield from table([("ledger", f"{result['ledger']} ({result['origin']})"), head_row(result)])
    if reversals := result["clockReversals"]:
        yield f"Note: the writer's clock went back at event {', '.join(map(str, reversals[:10]))}."
    if unknown := result["unknownTypes"]:
        yield f"Note: informative records of unknown types: {', '.join(unknown[:10])}."
    if "timestamps" in result:
        yield from times_text(result["timestamps"], result["headSeq"])
    yield from completeness(result)
