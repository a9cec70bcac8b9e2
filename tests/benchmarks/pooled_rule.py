"""How often the pooled rule blocks a healthy build, and passes a weak one that is rerun.

python -m tests.benchmarks.pooled_rule [--trials N] [--seed N]
"""

import argparse
from collections import Counter
from random import Random
from types import SimpleNamespace

from kya.commands.support.arguments import as_policy
from kya.ledger.format.times import DAY, HOUR, later
from kya.projections.campaigns.task_results import ItemResult, TaskResults
from kya.projections.verdict.pool import Pool
from kya.projections.verdict.runs import TaskRun
from tests.ledger.support import NOW, key
from tests.requirements import policy_of, requiring

_SIZES = (30, 35, 40, 45, 50)
_MOST_RERUNS = 20
_RULES = ("Any failed run blocks", "Best run wins", "Pooled", "With confidence 0.95")
_EVERY, _BEST, _POOLED, _CONFIDENT = _RULES


def drawn_run(random, size, true_rate, number, at):
    """The event stands in for a signed record, of which a pool reads only these members."""
    outcomes = random.choices(["pass", "fail"], [true_rate, 1 - true_rate], k=size)
    items = [ItemResult(f"item-{n}", outcome) for n, outcome in enumerate(outcomes)]
    return TaskRun(
        results=TaskResults(task="refunds", scorer="match", items=items),
        event=SimpleNamespace(seq=number, record_digest=str(number)),
        receipts=(),
        identity=str(number),
        ran_at=at,
        ages_from=at,
        reached_its_end=True,
        was_planned=False,
        is_in_doubt=False,
        is_of_this_version=True,
    )


def gate(bar, confidence=None):
    requirement = requiring(passRate=bar, confidence=confidence)
    policy = as_policy(policy_of({key("assessor").public: "self"}, requirement))
    return lambda runs: Pool(policy.tasks[0], runs, policy, runs[-1].ran_at).outcome[0] == "met"


def nights_blocked(random, trials, bar, nights):
    """A healthy build runs five tasks each night, and is asked about each night."""
    is_met, blocked = gate(bar), Counter()
    for _ in range(trials):
        tasks, has_failed = {size: [] for size in _SIZES}, False
        for night in range(nights):
            for size, runs in tasks.items():
                runs.append(drawn_run(random, size, 0.9, night, later(NOW, night * DAY)))
                has_failed = has_failed or not is_met(runs[-1:])
            blocked[_EVERY] += has_failed
            blocked[_POOLED] += not all(map(is_met, tasks.values()))
    return {rule: count / (trials * nights) for rule, count in blocked.items()}


def greens_won(random, trials, true_rate):
    """A weak build is run again until the gate says yes, or its owner gives up."""
    is_met, is_sure, won = gate("17/20"), gate("17/20", "19/20"), Counter()
    for _ in range(trials):
        times = (later(NOW, number * HOUR) for number in range(_MOST_RERUNS))
        runs = [drawn_run(random, 50, true_rate, *each) for each in enumerate(times)]
        so_far = [runs[:count] for count in range(1, _MOST_RERUNS + 1)]
        greens = [each for each in so_far if is_met(each)]
        won[_EVERY] += is_met(runs[:1])
        won[_BEST] += any(is_met([run]) for run in runs)
        won[_POOLED] += bool(greens)
        won[_CONFIDENT] += any(map(is_sure, greens))  # confidence only adds a condition
    return {rule: count / trials for rule, count in won.items()}


def rows(trials, seed):
    healthy = "Healthy, bar {}, a build lives {} nights: nights blocked"
    for bar, shown, nights in (("4/5", "0.80", 4), ("4/5", "0.80", 30), ("17/20", "0.85", 4)):
        name = healthy.format(shown, nights)
        builds = trials if nights == 4 else max(1, trials // 10)
        yield name, nights_blocked(Random(f"{seed} {name}"), builds, bar, nights)
    for true_rate in (0.75, 0.8):
        name = f"Weak, true rate {true_rate:.2f}, bar 0.85: gets a green"
        yield name, greens_won(Random(f"{seed} {name}"), trials, true_rate)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000, help="a tenth of it for 30 nights")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    print(f"| Case | {' | '.join(_RULES)} |\n|---|---|---|---|---|")
    for name, shares in rows(options.trials, options.seed):
        cells = (f"{shares[rule]:.1%}" if rule in shares else "" for rule in _RULES)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
