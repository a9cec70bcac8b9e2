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


def write_last_night(folder):
    """Write one build's real logs, `logs/` and `junit.xml`, moved to yesterday."""
    day = datetime.now(UTC).date() - timedelta(days=1)
    for sample in filter(Path.is_file, (SAMPLES / "night").rglob("*")):
        copy = folder / sample.relative_to(SAMPLES / "night")
        copy.parent.mkdir(parents=True, exist_ok=True)
        with copy.open("x") as file:
            file.write(sample.read_text().replace("2026-12-29T", f"{day}T"))
