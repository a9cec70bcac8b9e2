"""What the model's rules are made of."""

from functools import wraps

from hypothesis import strategies as st
from hypothesis.stateful import precondition, rule

from tests.ledger.support import hashed
from tests.torture.model.facts import DAY, HOUR, Design
from tests.torture.model.stage import RUNNERS
from tests.world import EVALUATOR

ACTIONS = []
# Counted back from the newest, so that steps tend to meet on one subject.
PICK = st.sampled_from([0, 0, 0, 1, 1, 2, 3, 5])
SIGNER = st.sampled_from(RUNNERS)
STEALABLE = st.sampled_from(["colleague", "reviewer"])
OUTCOME = st.sampled_from(["pass", "pass", "fail", "error"])
BACKDATED = st.sampled_from([0, 0, 5000, 2 * HOUR, 29 * DAY, 31 * DAY])
ANY_EVALUATOR = st.sampled_from([EVALUATOR, EVALUATOR, hashed("harsher")])
DESIGN = st.builds(
    Design,
    version=st.sampled_from(["1", "1", "2", "3", None, None]),
    harness=st.sampled_from(["inspect", "inspect", "newer inspect", "pytest"]),
    model=st.sampled_from([None, "small", "large"]),
    artifact=st.sampled_from([None, None, "one", "two"]),
)


def pick(entries, back):
    return entries[-1 - back % len(entries)]


def action(when=lambda self: True, **arguments):
    """A rule that is counted, and after which the product has to agree with the oracle."""

    def decorate(step):
        ACTIONS.append(step.__name__)

        @wraps(step)
        def checked(self, **given):
            step(self, **given)
            self.reached[step.__name__] += 1
            self.compare()

        return precondition(when)(rule(**arguments)(checked))

    return decorate
