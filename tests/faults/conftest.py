import pytest

from tests.samples import AFTER_THE_LOGS, SAMPLES


@pytest.fixture
def imported(kya):
    """A ledger in `.kya` that holds one passing run of `bot`, pinned in `my.pin`."""
    kya("init", "--now", AFTER_THE_LOGS)
    log = SAMPLES / "inspect-mixed.eval", "--agent", "bot", "--pass-rate", "0.6"
    result = kya("import", *log, "--now", AFTER_THE_LOGS, "--json").json
    kya("pin", "--out", "my.pin")
    return result
