"""Real output of Inspect AI, pytest and promptfoo, for small made-up tasks."""

from pathlib import Path

SAMPLES = Path(__file__).parent
AFTER_THE_LOGS = "2026-12-25T20:00:00.000Z"
