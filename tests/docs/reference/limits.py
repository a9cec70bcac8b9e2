"""A limit is named as `module:NAME`, and then perhaps a bar and the unit to show it in."""

from pkgutil import resolve_name

from .markdown import document, table

_UNITS = {"KiB": 1 << 10, "MiB": 1 << 20}
_SERVER, _WIRE = "commands.server.limits", "ledger.exchange.remote.wire"
_LOGS, _RECORDERS = "commands.connectors.logs", "commands.connectors.recorders"
_CARDS, _CAMPAIGNS = "projections.kya.cards.inputs", "ledger.records.campaign"

_INPUTS = {
    "Logs": [
        ("Items in a run", f"{_LOGS}.eval_logs:MAX_ITEMS"),
        ("Its items times its scorers", f"{_LOGS}.score_sheets:MAX_RESULTS"),
        ("Levels of JSON", f"{_LOGS}.streaming:_MAX_DEPTH"),
        ("One sample in an `.eval` file", f"{_LOGS}.inspect_ai.files:MAX_MEMBER_BYTES|MiB"),
        ("Columns in a table", f"{_LOGS}.tables.rows:MAX_COLUMNS"),
        ("Characters in a table's line or cell", f"{_LOGS}.tables.files:_LONGEST"),
        ("The line on which a table's header stands", f"{_LOGS}.tables.files:_HEADER_WITHIN"),
    ],
    "Campaigns": [
        ("Attempts in a plan", f"{_CAMPAIGNS}:MAX_ATTEMPTS"),
        ("Subjects in a plan, and assessors too", f"{_CAMPAIGNS}:MAX_SUBJECTS"),
        ("Checks or scenarios", "projections.campaigns.scenarios.evaluator:MAX_CHECKS"),
        ("Items in a score card", f"{_CARDS}:MAX_ITEMS"),
        ("Attempts in a score card", f"{_CARDS}:MAX_RUNS"),
    ],
    "Recording": [
        ("An MCP message", f"{_RECORDERS}.mcp:MAX_LINE_BYTES|MiB"),
        ("Characters of SQL", f"{_RECORDERS}.sql:MAX_SQL"),
        ("A batch of spans", "commands.server.recording.otlp_endpoint:MAX_BATCH_BYTES|MiB"),
        ("One export in a protobuf file", f"{_RECORDERS}.otlp.protobuf:MAX_EXPORT_BYTES|MiB"),
        ("Seconds that calls wait for a root span", f"{_RECORDERS}.otlp.arriving:WAIT_SECONDS"),
        ("Spans kept to notice a repeat", f"{_RECORDERS}.otlp.arriving:_REMEMBERED_SPANS"),
        ("Entities from a DataHub server", "commands.connectors.catalogs.datahub:MAX_ENTITIES"),
    ],
    "Texts and pages": [
        ("What a dossier quotes of an incident", "commands.operations.dossiers:MAX_TEXT_BYTES|KiB"),
        ("A file for `kya scan`", "commands.operations.privacy.scan:MAX_FILE_BYTES|MiB"),
        ("A file opened in the dashboard", "commands.ui.server:MAX_UPLOAD_BYTES|MiB"),
        ("Values and lines in that file", "commands.ui.server:MAX_UPLOAD_VALUES"),
        ("Connections to the dashboard", "commands.ui.waiting:MOST_WAITING"),
        ("Seconds that it waits for a request", "commands.ui.waiting:REQUEST_SECONDS"),
    ],
}
_SERVING = [
    (
        "An append, unless `--max-body` is given",
        "commands.server.settings:Settings.max_body|MiB",
        "413",
    ),
    ("Records in an append", f"{_WIRE}:MAX_RECORDS", "422"),
    ("One record, as it is sent", f"{_SERVER}:RECORD_BYTES|MiB", "413 or 422"),
    ("The rest of an append's body", f"{_SERVER}:FRAME_BYTES|MiB", "413 or 422"),
    (
        "New records a second for each key, unless `--rate` is given",
        "commands.server.settings:Settings.rate",
        "429",
    ),
    ("Bytes that count as one more record", "commands.server.rates:_BYTES_A_RECORD", "429"),
    ("The body of a read", f"{_SERVER}:READ_BODY_BYTES|KiB", "413"),
    ("Streams named in a read", f"{_WIRE}:MAX_STREAMS", "422"),
    ("Appends held at once, in multiples of `--max-body`", f"{_SERVER}:APPEND_BODIES", "429"),
    ("The bodies of reads held at once", f"{_SERVER}:READ_BODIES_BYTES|MiB", "429"),
    ("Seconds for a request's headers", f"{_SERVER}:HEAD_SECONDS", "closed"),
    ("Seconds for a body", f"{_SERVER}:BODY_SECONDS", "408, or closed for a reply"),
    ("Seconds of silence within a request's body", f"{_SERVER}:SILENCE_SECONDS", "408"),
    ("Replies that wait for their readers", f"{_SERVER}:UNSENT_REPLIES_BYTES|MiB", "closed"),
    ("Connections, or half of `ulimit -n`", f"{_SERVER}:CONNECTIONS", "an idle one is closed"),
    ("Reads at once", f"{_SERVER}:QUICK_READS", "they wait"),
    ("Reads that wait", f"{_SERVER}:QUICK_READS_WAITING", "429"),
    ("Scans, bundles and old heads at once", f"{_SERVER}:COSTLY_READS", "they wait"),
    ("Those that wait", f"{_SERVER}:COSTLY_READS_WAITING", "429"),
    ("A page of streams", f"{_SERVER}:PAGE_BYTES|MiB", "another page"),
    ("A bundle, or streams without pages", f"{_SERVER}:WHOLE_REPLY_BYTES|MiB", "422 `too-much`"),
    ("Events in a page of a scan", f"{_SERVER}:SCANNED_EVENTS", "422 `too-much`"),
    ("The same in bytes", f"{_SERVER}:SCANNED_BYTES|MiB", "422 `too-much`"),
    ("Events since an old head", f"{_SERVER}:UNDONE_EVENTS", "422 `old-head`"),
    ("Streams that those touched", f"{_SERVER}:UNDONE_STREAMS", "422 `old-head`"),
]


def page():
    parts = ["[Format](../format.md#limits) has the limits of records, bundles and pins."]
    for heading, limits in _INPUTS.items():
        rows = [(what, _figure(source)) for what, source in limits]
        parts += [f"## {heading}", table(("What", "At most"), rows)]
    rows = [(what, _figure(source), answer) for what, source, answer in _SERVING]
    parts += ["## The server", table(("What", "At most", "Past it"), rows)]
    return document("Limits", "the constants that enforce them", *parts)


def _figure(source):
    name, _, unit = source.partition("|")
    return f"{resolve_name(f'kya.{name}') / _UNITS.get(unit, 1):,.10g} {unit}"
