import pytest

from tests.commands.server.recording.listeners import POLICY


@pytest.fixture
def detect(kya):
    kya("init")
    kya("claim", "--subject", "bot@1", "--reads-with", "query")
    kya("policy", "observer", POLICY, "assessor", "--routing-enforced-by", "the test")
    return lambda: kya("detect", "--subject", "bot", "--policy", POLICY, "--json", code=None).json
