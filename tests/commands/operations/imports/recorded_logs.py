"""Import logs that real tools wrote, as they are or with a change."""

import json
from pathlib import Path

from kya.commands.connectors.logs.eval_logs import ReadOptions

NOW = "--now", "2026-12-29T15:25:00Z"


class Importing:
    def __init__(self, kya, reader, folder):
        self._kya, self._reader, self._folder = kya, reader, folder
        kya("init", *NOW)

    def __call__(self, file, *flags, code=0):
        words = "--agent", "bot", *flags, "--json", *NOW
        return self._kya("import", self._folder / file, *words, code=code).json

    def counts(self, file, *flags):
        counts = self(file, *flags)["counts"]
        return tuple(counts[name] for name in ("planned", "pass", "fail", "error", "missing"))

    def refusal(self, file, *flags):
        head = self._kya("head").out
        message = self(file, *flags, code=1)["error"]["message"]
        assert self._kya("head").out == head
        return message

    def read(self, file, **options):
        return self._reader.read([self._folder / file], ReadOptions(**options))

    def changed(self, file, change):
        log = json.loads((self._folder / file).read_text())
        change(log)
        path = Path(f"changed-{len(list(Path().glob('changed-*')))}.json").absolute()
        path.write_text(json.dumps(log))
        return path
