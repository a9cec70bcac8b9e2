import shutil

import pytest

from tests.torture.tampering.evidence import Evidence


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    return Evidence.make(tmp_path_factory.mktemp("evidence"))


@pytest.fixture
def evidence(made_once, kya, tmp_path):
    """A copy in the test's own folder, where `kya` runs."""
    shutil.copytree(made_once.folder, tmp_path, dirs_exist_ok=True)
    return made_once
