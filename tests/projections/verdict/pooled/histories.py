"""Draw histories and bars from a seeded generator, dense near the edges of the rule."""

from dataclasses import replace

from tests.projections.verdict.pooled.oracle import (
    EDITED,
    ERROR,
    FAIL,
    PASS,
    SKIP,
    Bar,
    Run,
    origin,
)

SIZE = 12
EVALS, SCORED, TESTS = "refunds", "tone", "pytest"
_OLDEST_DAY = 100


def draw_history(random, most=8):
    """Most runs are of one task and build, so that there is something to pool."""
    task = random.choice([EVALS, EVALS, SCORED, TESTS])
    days = random.choice([5, 25, _OLDEST_DAY])
    hours = random.sample(range(1, days * 24, 2), random.randint(1, most))
    history = []
    for hours_ago in sorted(hours, reverse=True):
        run = draw_run(random, hours_ago, task if _chance(random, 0.9) else EVALS)
        unfinished = [each for each in history if _could_be_retried(each, history)]
        if unfinished and _chance(random, 0.4):
            run = draw_retry(random, hours_ago, random.choice(unfinished))
        history.append(run)
    return task, history


def draw_run(random, hours_ago, task):
    planned = SIZE if _chance(random, 0.85) else random.choice([3, SIZE - 1, SIZE + 4])
    ran = planned if task == TESTS or _chance(random, 0.75) else random.randint(1, planned - 1)
    return Run(
        hours_ago,
        _draw_results(random, task, ran),
        planned,
        task=task,
        version=random.choices("213", [8, 1, 1])[0],
        signer=random.choices(["self", "independent", "stranger"], [12, 4, 1])[0],
        questions="q" if task == TESTS or _chance(random, 0.9) else "other",
        corrected=_chance(random, 0.1),
        waived=_chance(random, 0.05),
    )


def draw_retry(random, hours_ago, earlier):
    ran = random.choice([earlier.planned, random.randint(len(earlier.results), earlier.planned)])
    fresh = _draw_results(random, earlier.task, ran)
    retry = replace(earlier, hours_ago=hours_ago, resumes=earlier, corrected=False, waived=False)
    results = (fresh[n] if origin(retry, n) is retry else earlier.results[n] for n in range(ran))
    return replace(retry, results=tuple(results))


def draw_bar(random, task):
    rate = random.choice(["1", "0.9", "0.75", "0.75", "2/3", "0.5"])

    def sometimes(chance, *choices, otherwise=None):
        return random.choice(choices) if _chance(random, chance) else otherwise

    return Bar(
        task=task,
        pass_rate=rate,
        pass_score=sometimes(0.95 if task == SCORED else 0.05, "0.7", "0.25", "1"),
        confidence=sometimes(0.25 if rate != "1" else 0, "0.6", "0.95"),
        min_items=sometimes(0.5, SIZE, SIZE, SIZE - 1, SIZE + 1, otherwise=1),
        questions=sometimes(0.3 if task != TESTS else 0, ("q", SIZE)),
        must_pass=sometimes(0.25, ("*-00",), ("*-11",), ("*-01", "*-1?"), otherwise=()),
        may_skip=sometimes(0.7 if task == TESTS else 0, ("*",), ("*-0?",), otherwise=()),
        by=sometimes(0.2, "self", "independent"),
        max_days=sometimes(0.4, 3, 90, 365, otherwise=30),
        allow_edits=_chance(random, 0.3),
    )


def _draw_results(random, task, count):
    quality = random.choice([1, 1, 1, 0.9, 0.9, 0.75, 0.25])
    trouble = random.choice([0, 0, 0, 0, 0.1, 0.1, 0.3, 0.3, 1])
    odd = {EVALS: [ERROR, EDITED], SCORED: [ERROR], TESTS: [ERROR, SKIP, SKIP]}[task]
    good, bad = ([0.7, 0.75, 1.5], [0.1, 0.25, 0.699]) if task == SCORED else ([PASS], [FAIL])
    weights = [trouble, (1 - trouble) * quality, (1 - trouble) * (1 - quality)]
    return tuple(map(random.choice, random.choices([odd, good, bad], weights, k=count)))


def _could_be_retried(run, history):
    is_unfinished = len(run.results) < run.planned or ERROR in run.results
    return is_unfinished and run.task != TESTS and all(each.resumes != run for each in history)


def _chance(random, probability):
    return random.random() < probability
