"""Real output of Inspect AI, pytest and promptfoo, for small made-up tasks."""

import re
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

SAMPLES = Path(__file__).parent
AFTER_THE_LOGS = "2026-12-25T20:00:00.000Z"


def recent(name):
    """Return a sample's text with its times moved, so that it ran two days ago."""
    day = datetime.now(UTC).date() - timedelta(days=2)
    nanoseconds = (day - date(2026, 12, 25)).days * 86_400 * 10**9
    text = (SAMPLES / name).read_text().replace("2026-12-25T", f"{day}T")
    return re.sub(r'(?<=")179\d{16}(?=")', lambda time: str(int(time[0]) + nanoseconds), text)
