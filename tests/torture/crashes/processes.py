"""Forked children, which start in a millisecond where a new Python takes hundreds."""

import gc
import multiprocessing
import os
import traceback

_PATIENCE_SECONDS = 300


class Child:
    """Runs `work(pipe, ...)`, and then stops dead: nothing is closed or flushed for it."""

    def __init__(self, work, *arguments):
        self.pipe, theirs = multiprocessing.Pipe()
        self._process = multiprocessing.get_context("fork").Process(
            target=_run, args=(work, theirs, *arguments), daemon=True
        )
        gc.freeze()  # or the child's collector would copy every page
        self._process.start()
        theirs.close()

    def hear(self):
        """Return its next message, or None once it is gone."""
        assert self.pipe.poll(_PATIENCE_SECONDS), "a writer hangs"
        try:
            return self.pipe.recv()
        except (EOFError, ConnectionResetError):
            return None

    def kill(self):
        self._process.kill()

    def last_words(self):
        messages = list(iter(self.hear, None))
        self._process.join()
        self.pipe.close()
        assert self._process.exitcode in (0, -9), f"a writer broke: exit {self._process.exitcode}"
        return messages


def _run(work, *arguments):
    try:
        work(*arguments)
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)
