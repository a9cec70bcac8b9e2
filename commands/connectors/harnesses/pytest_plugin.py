"""The entry point that pytest loads at every start."""

import pytest

from . import is_asked


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """The earliest hook, so that `kya run` can tell a broken conftest.py from lost results."""
    if is_asked():
        from .pytest_session import SessionReporter

        early_config.pluginmanager.register(SessionReporter(early_config), "kya-session")
