"""A writeback, and the document that it puts in a catalog."""

from collections.abc import Iterator

from ....ledger.format.canonical import Json, digest
from ....ledger.records.writeback import (
    DOCUMENT_PREFIX,
    NEEDS_REVIEW_TAG,
    AgentFlow,
    WritebackDocument,
    WritebackOperations,
)
from ...runtime.forms import DetectionJson
from .layout import indented, table
from .runtime import answer_text

_MAX_LINES, _MAX_LINE = 150, 600


def operations_for(detection: DetectionJson, server: str, target: str) -> WritebackOperations:
    """The catalog renders Markdown, so others' text goes in an indented block, where it is text."""
    lines = ["".join(filter(str.isprintable, line)) for line in answer_text(detection)]
    if len(lines) > _MAX_LINES:
        lines[_MAX_LINES - 4 : -3] = ["(and more, which `kya ask` lists)"]
    origin = f"Ledger {detection['ledger']}, subject {detection['subject']}."
    block = "".join(f"    {line[:_MAX_LINE]}\n" for line in lines)
    document: WritebackDocument = {
        "urn": DOCUMENT_PREFIX + digest([detection, server, target])[:32],
        "title": "{agent} {version}: {status}".format_map(detection),
        "text": f"{origin}\n\n{block}",
    }
    return {"server": server, "target": target, "tag": NEEDS_REVIEW_TAG, "document": document}


def flow_for(detection: DetectionJson) -> AgentFlow:
    return {
        "name": "{agent} {version}".format_map(detection),
        "description": f"One version of an AI agent, in the kya ledger {detection['ledger']}.",
    }


def writeback_text(result: Json) -> Iterator[str]:
    operations, document = result["operations"], result["operations"]["document"]
    yield f"Writeback to {operations['server']}: {result['state']}"
    if flow := operations.get("flow"):
        named = "named {name!r}, described as {description!r}".format_map(flow)
        yield f"First create {operations['target']} if it is missing, {named}"
    yield f"1. Add {operations['tag']} to {operations['target']}, and keep its other tags."
    yield f"2. Write {document['urn']}, titled {document['title']!r}:"
    yield from indented(document["text"].split("\n"))
    ended = (step for step in result["steps"] if step["state"] != "started")
    rows = [
        ("request", result["request"]),
        ("asked by", result["requester"]),
        *(("approved by", each["key"]) for each in result["approvals"]),
        *(("obstacle", each) for each in result["obstacles"]),
        *(
            (step["operation"], "{state}: {detail} (event {seq})".format_map(step))
            for step in ended
        ),
        ("head", result["head"]),
    ]
    yield from table(rows)
