"""Run an area's tests against its mutants, in a private copy of the tree."""

import gc
import os
import pickle
import resource
import shutil
import signal
import sys
import time
import traceback
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

import pytest

from tests.torture.mutation import probe
from tests.torture.mutation.mutants import mutants_of, probed

ROOT = Path(__file__).parents[3]
_PACKAGES = ("ledger", "projections", "commands", "profiles")
_PRELOADED = ("kya.", "sqlglot", "sqlite_utils", "cryptography", "nacl", "hypothesis", "loky")
_CPU_SECONDS = 600
_FIRST_ROUND = 5
_CACHED = type(cache(print))


class UnsoundTrialError(Exception):
    """The tests could not say anything about a mutant."""


class Effort(NamedTuple):
    """`listed` gives the number of reasons for a mutant's key."""

    listed: Callable
    most_tests: int

    def rounds(self):
        """Each mutant meets a few tests before any meets many, which its reason may spare it."""
        return sorted({min(each, self.most_tests) for each in (_FIRST_ROUND, 25, 100, sys.maxsize)})

    def excuses(self, mutant, alive):
        alike = sum((each.file, each.key) == (mutant.file, mutant.key) for each in alive)
        return alike <= self.listed(mutant)


def try_mutants(folder, files, tests, effort):
    """Return each mutant, and whether a test fails on it."""
    _copy_tree(folder)
    mutants = []
    for file in files:
        source = (folder / file).read_bytes()
        found = mutants_of(file, source)
        (folder / file).write_bytes(probed(source, dict(enumerate(found, len(mutants)))))
        mutants += found
    in_functions = {n: each for n, each in enumerate(mutants) if each.function != "module"}
    killed = _in_child(partial(_session, folder, tests, _Trials(in_functions, effort)))
    for number in set(range(len(mutants))) - set(in_functions):  # these act as a module loads
        is_excused = effort.excuses(mutants[number], mutants)
        plain = _Plain(_FIRST_ROUND if is_excused else effort.most_tests)
        killed[number] = _in_child(partial(_session, folder, tests, plain, number))
    return [(mutant, killed[number]) for number, mutant in enumerate(mutants)]


def _copy_tree(folder):
    """In the copy, `import kya` finds the copy, wherever the project is installed from."""
    for name in (*_PACKAGES, "tests", "vectors", "docs"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "pyproject.toml", folder)
    shutil.copy(probe.__file__, folder)
    (folder / "kya").mkdir()
    for name in _PACKAGES:
        (folder / "kya" / name).symlink_to(folder / name)


def _session(folder, tests, plugin, mutant=-1):
    os.chdir(folder)
    log = os.open("log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND)
    os.dup2(log, 1)
    os.dup2(log, 2)
    os.environ.update(PYTHONPATH=str(folder), PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    # Only the tests that everyone can run count.
    os.environ.update(KYA_OUTSIDE_CASES=str(folder / "none"))
    sys.dont_write_bytecode = False
    sys.path.insert(0, str(folder))
    for name in [name for name in sys.modules if name.partition(".")[0] in ("kya", "tests")]:
        del sys.modules[name]
    import_module("probe").switch_on(mutant)
    if not Path(import_module("kya.ledger").__file__).is_relative_to(folder):
        raise UnsoundTrialError("kya was not imported from the copy")
    options = "-xq", "--tb=native", "--assert=plain", f"--basetemp={folder / 'scratch'}"
    code = pytest.main([*options, *tests], plugins=[plugin])
    if plugin.result is None:
        raise UnsoundTrialError(f"pytest ended with {code}:\n{Path('log').read_text()[-4000:]}")
    return plugin.result


class _Plain:
    def __init__(self, most_tests):
        self._most_tests, self.result = most_tests, None

    def pytest_collection_modifyitems(self, items):
        items[:] = items[: self._most_tests]

    def pytest_sessionfinish(self, exitstatus):
        self.result = {pytest.ExitCode.OK: False, pytest.ExitCode.TESTS_FAILED: True}.get(
            exitstatus
        )


class _Trials:
    """Collects the tests once, and forks for each mutant."""

    def __init__(self, mutants, effort):
        self._mutants, self._effort = mutants, effort
        self._failure = self._homes = self.result = None
        self._killed = dict.fromkeys(mutants, False)
        self._hits, self._misses = Counter(), Counter()

    def pytest_runtest_logreport(self, report):
        if report.failed:
            self._failure = f"{report.nodeid}\n{report.longreprtext}"

    def pytest_runtestloop(self, session):
        if not session.testsfailed:  # in collection
            noticing, seconds, modules = _in_child(partial(self._survey, session.items))
            for name in modules - sys.modules.keys():  # or each trial would load them again
                with suppress(ImportError):
                    import_module(name)
            gc.freeze()
            self._homes = [item.path.name for item in session.items]
            tried = defaultdict(set)
            for limit in self._effort.rounds():
                for number, mutant in self._mutants.items():
                    if self._killed[number] or (limit > _FIRST_ROUND and self._is_excused(mutant)):
                        continue
                    likeliest = self._likeliest(number, noticing, seconds)
                    untried = [place for place in likeliest if place not in tried[number]]
                    places = untried[: limit - len(tried[number])]
                    tried[number].update(places)
                    self._try(number, session.items, places, seconds)
            self.result = self._killed
        return True

    def _is_excused(self, mutant):
        """Whether no more of its kind are still alive than have a reason."""
        alive = (each for number, each in self._mutants.items() if not self._killed[number])
        return self._effort.excuses(mutant, alive)

    def _try(self, number, items, places, seconds):
        """Many tests run through a file and few look at what it gives, so note which ones kill."""
        mutant = self._mutants[number]
        trial = partial(self._killer, number, items, places, seconds)
        killer = _in_child(trial) if places else None
        if killer is not None:
            self._killed[number] = True
            self._hits[mutant.file, killer] += 1
            self._misses.update((mutant.file, place) for place in places[: places.index(killer)])
        os.write(1, f"\n{self._killed[number]} {mutant.file} {mutant.name}\n".encode())

    def _survey(self, items):
        """Find the tests in which each mutant would change an answer.

        No other test can fail on it. One that differs only in another process counts as unnoticed.
        """
        differing, seconds, noticing = import_module("probe").differing, {}, defaultdict(list)
        for place, item in enumerate(items):
            differing.clear()
            began = time.process_time()
            if self._fails(item):
                raise UnsoundTrialError(f"a test fails without any mutant: {self._failure}")
            seconds[place] = time.process_time() - began
            for number in differing:
                noticing[number].append(place)
        return noticing, seconds, {name for name in sys.modules if name.startswith(_PRELOADED)}

    def _likeliest(self, number, noticing, seconds):
        """First the tests that are quick, take a rare path through the function, and kill."""
        mutant, rarity = self._mutants[number], {}
        for other, each in self._mutants.items():
            if (each.file, each.function) == (mutant.file, mutant.function):
                for place in noticing[other]:
                    rarity[place] = rarity.get(place, 0) + 1 / len(noticing[other])

        def cost(place):
            odds = (1 + 4 * self._hits[mutant.file, place]) / (1 + self._misses[mutant.file, place])
            is_its_own = self._homes[place] == f"test_{Path(mutant.file).name}"
            return seconds[place] / rarity[place] / odds / (20 if is_its_own else 1)

        return sorted(noticing[number], key=cost)

    def _killer(self, number, items, places, seconds):
        """A test that a mutant sends round in circles has noticed it too."""
        import_module("probe").switch_on(number)
        resource.setrlimit(resource.RLIMIT_CPU, (_CPU_SECONDS, _CPU_SECONDS))
        signal.signal(signal.SIGPROF, lambda *_: pytest.fail("it does not end"))
        for place in places:
            signal.setitimer(signal.ITIMER_PROF, 5 + 20 * seconds[place])  # of processor time
            if self._fails(items[place]):
                return place
        return None

    def _fails(self, item):
        _clear_caches()
        # With no next item every fixture is torn down, so each test meets all the code it needs.
        item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
        return bool(self._failure)


def _clear_caches():
    """A remembered answer would keep a test from reaching the conditions behind it."""
    for name, module in list(sys.modules.items()):
        if name.startswith("kya."):
            for value in vars(module).values():
                if isinstance(value, _CACHED):
                    value.cache_clear()


def _in_child(work):
    with TemporaryFile() as answer:
        if not (child := os.fork()):
            try:
                os.setpgid(0, 0)
                try:
                    pickle.dump((work(), None), answer)
                except Exception as error:
                    known = isinstance(error, UnsoundTrialError)
                    pickle.dump((None, str(error) if known else traceback.format_exc()), answer)
                answer.flush()
            finally:
                os._exit(0)
        try:
            status = os.waitpid(child, 0)[1]
        finally:
            with suppress(ProcessLookupError):  # the workers that its tests left behind
                os.killpg(child, signal.SIGKILL)
        if not answer.tell():
            raise UnsoundTrialError(f"a trial died, with status {status}")
        answer.seek(0)
        result, problem = pickle.load(answer)
    if problem:
        raise UnsoundTrialError(problem)
    return result
