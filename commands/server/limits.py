"""What one client may cost a server. docs/reference/limits.md is made from these."""

_MIB = 1 << 20

CONNECTIONS = 512
# For a request's head, from the moment of connecting or from the last reply.
HEAD_SECONDS = 10.0
# For a whole body, in either direction, and for a pause within one.
BODY_SECONDS = 60.0
SILENCE_SECONDS = 10.0

# The bodies of all appends together may be this many times the limit for one.
APPEND_BODIES = 2
READ_BODY_BYTES = _MIB // 2
READ_BODIES_BYTES = 8 * _MIB
UNSENT_REPLIES_BYTES = 32 * _MIB

# Up to this size, an append is parsed in one piece, and may go to a worker process.
SMALL_BODY_BYTES = _MIB // 4
# A record as it is sent, and a body apart from its records.
RECORD_BYTES = 2 * _MIB
FRAME_BYTES = 3 * _MIB

QUICK_READS, QUICK_READS_WAITING = 3, 128
COSTLY_READS, COSTLY_READS_WAITING = 1, 16

PAGE_BYTES = 2 * _MIB
# A bundle, or streams that were asked for without pages.
WHOLE_REPLY_BYTES = 16 * _MIB
SCANNED_EVENTS, SCANNED_BYTES = 50_000, 64 * _MIB
# Rebuilding an earlier head's index undoes every event since, and every stream that they touched.
QUICKLY_UNDONE_EVENTS = 1000
UNDONE_EVENTS, UNDONE_STREAMS = 100_000, 20_000
