"""Run `kya` once for each line of stdin, in a fork whose memory and processor time are capped."""

import contextlib
import io
import json
import os
import resource
import sys

from kya.commands.cli import run

MEMORY = 400 << 20
# Far above any refusal. It only turns a hang into a failure.
_CPU_SECONDS = 60


def _answer(folder, words):
    os.chdir(folder)
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (_CPU_SECONDS, _CPU_SECONDS))
    with (
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.redirect_stderr(io.StringIO()) as err,
    ):
        code = run(words)
    print(json.dumps([code, err.getvalue()]), flush=True)


def main():
    with contextlib.redirect_stdout(io.StringIO()):
        for command in ("append", "audit", "import", "incident", "currency", "key"):
            run([command, "--help"])  # loaded once, for all the forks
    for line in sys.stdin:
        if not (child := os.fork()):
            _answer(*json.loads(line))
            os._exit(0)
        if status := os.waitpid(child, 0)[1]:
            print(json.dumps([None, f"it died with wait status {status}"]), flush=True)


if __name__ == "__main__":
    main()
