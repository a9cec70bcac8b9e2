import signal

import pytest

from kya.commands import record_run
from kya.ledger import Ledger
from kya.ledger.format.errors import RefusedError
from tests.commands.operations.runs.harness import outcomes, payloads, rereadings, standing


@pytest.fixture
def loop(kya):
    kya("init")
    with Ledger(".kya") as ledger:
        yield lambda items="abcd", **more: record_run(
            ledger, items if more else list(items), agent="bot", agent_version="1", task="t", **more
        )


def test_the_items_are_committed_first_and_one_never_reported_is_no_pass(kya, loop):
    with loop() as run:
        assert len(payloads("attempt-start")) == 1
        run.score("a", True)
        run.score("b", False)
        run.error("c")
    assert outcomes() == ["CIEM"]
    assert standing(kya, "t", code=2) == ("unmet", 1, 4, 1)
    assert rereadings(kya) == []


def test_numbers_are_judged_by_the_policy_and_nan_is_an_error(kya, loop):
    with loop({1: "why?", 2: "how?"}, epochs=2) as run:
        for item, epoch, value in [(1, 1, 0.7), (1, 2, 1), (2, 1, 0.69), (2, 2, float("nan"))]:
            run.score(item, value, epoch=epoch)
    assert standing(kya, "t", code=0, bar="pass_score = 0.7\npass_rate = 0.5") == ("met", 2, 4, 1)
    assert payloads("pass-rate-evaluator")[0]["questions"]


@pytest.mark.parametrize(
    ("stop", "raised"),
    [
        (lambda: 1 / 0, ZeroDivisionError),
        (lambda: signal.default_int_handler(2, None), KeyboardInterrupt),
        (lambda: signal.raise_signal(signal.SIGTERM), SystemExit),
    ],
)
def test_a_loop_that_is_stopped_keeps_its_failures(kya, loop, stop, raised):
    with pytest.raises(raised), loop() as run:
        run.score("a", False)
        stop()
    with loop() as run:
        for item in "abcd":
            run.score(item, True)
    assert standing(kya, "t", code=2) == ("unmet", 4, 5, 2)


def test_a_result_cannot_be_replaced_or_made_up(kya, loop):
    with loop() as run:
        run.score("a", False)
        for item, value in [("a", True), ("z", True), ("b", "True"), ("b", None)]:
            with pytest.raises(RefusedError):
                run.score(item, value)
    with pytest.raises(RefusedError, match="has ended"):
        run.score("b", True)
    assert outcomes() == ["IMMM"]
