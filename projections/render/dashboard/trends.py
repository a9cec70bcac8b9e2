"""An agent's builds: each task's pass rate over them, and their list."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from ...answers.agents.recent_builds import BuildRate, Stretch, TaskTrend
from ...answers.changes.forms import BuildHistoryJson, BuildTaskJson
from ...answers.changes.reading import Build
from ...verdict.forms import RequirementJson
from ..changes.words import task_name
from ..dossier.words import aside, count
from ..html import blocks as b
from ..text.requirements import percent, rate_of

_CHARTS = 12
_KEY: list[tuple[b.Tone, str]] = [
    ("plain", "a build's rate; choose one to open it"),
    ("bad", "below the bar, which is dashed"),
    ("warn", "an incident was reported"),
]


def build_link(label: b.Inline, agent: str, subject: str) -> b.Link:
    return b.Link(label, "/build", {"id": agent, "subject": subject})


def diff_link(label: str, agent: str, old: Build, new: str) -> b.Link:
    return b.Link(label, "/diff", {"id": agent, "old": old.subjects[0], "new": new})


def rates_section(
    agent: str, stretch: Stretch, requirements: Sequence[RequirementJson]
) -> Iterator[b.Section]:
    trends, builds = stretch.trends(requirements), stretch.builds
    if not trends or len(builds) < 2:
        return
    lanes = [_lane(agent, trend, builds) for trend in trends[:_CHARTS]]
    incidents = [
        b.TimelineMark(
            _across(place, builds),
            "warn",
            f"{build['build']}: {each['id']}, {each['severity']}, {each['state']}",
        )
        for place, build in enumerate(builds)
        for each in build["incidents"]
    ]
    blocks: list[b.Block] = [b.Trends(lanes, incidents, (_end(builds[0]), _end(builds[-1])), _KEY)]
    if rest := len(trends) - len(lanes):
        blocks.append(b.Paragraph(b.Aside(f"The list of builds has {count(rest, 'more task')}.")))
    yield b.Section(f"Pass rates over {count(len(builds), 'build')}", blocks)


def builds_section(
    agent: str, stretch: Stretch, requirements: Sequence[RequirementJson], per_page: int
) -> b.Section:
    trends = stretch.trends(requirements)
    short = {(*each.key, rate.place) for each in trends for rate in each.rates if rate.is_below_bar}
    earlier = [stretch.previous, *(each.build for each in stretch.graded)]
    rows = []
    for place, build in enumerate(stretch.builds):
        subject, before = build["subjects"][0], earlier[place]
        results = [
            part
            for task in build["tasks"]
            for part in (_result(task, (task["task"], task["scorer"], place) in short), " ")
        ]
        results += [b.Badge(f"incident {each['id']}", "warn") for each in build["incidents"]]
        rows.append(
            (
                build_link(build["build"], agent, subject),
                (build["lastRanAt"] or "")[:10] or "never",
                tuple(results),
                diff_link("What changed", agent, before, subject) if before else "",
            )
        )
    links = [
        b.Link(label, "/agent", {"id": agent, "newer": newer or None})
        for label, newer, exist in (
            ("Newer builds", max(0, stretch.newer - per_page), stretch.newer),
            ("Older builds", stretch.newer + per_page, stretch.previous),
        )
        if exist
    ]
    table = b.Table(("Build", "Last ran", "Passed", "Diff"), rows[::-1], is_dense=True)
    every_run = aside("These count every run of a build, whatever its age or size.")
    return b.Section("Builds", [b.Paragraph(every_run), table, b.Pager(links)])


def _result(task: BuildTaskJson, is_short: bool) -> b.Badge:
    found = "no threshold" if task["ungraded"] else f"{task['passed']}/{task['counted']}"
    words = f"{task_name(task['task'], task['scorer'])} {found}"
    return b.Badge(f"{words}, below the bar", "bad") if is_short else b.Badge(words)


def _lane(agent: str, trend: TaskTrend, builds: Sequence[BuildHistoryJson]) -> b.ChartLane:
    shares = [Fraction(each.passed, each.counted) for each in trend.rates]
    lowest = min([*shares, *([] if trend.bar is None else [trend.bar])])
    floor = max(Fraction(0), Fraction(int(lowest * 10 - Fraction(1, 2)), 10))

    def down(share: Fraction) -> float:
        return round(float(100 * (1 - share) / (1 - floor)), 2)

    def point(rate: BuildRate, share: Fraction) -> b.Point:
        build = builds[rate.place]
        label = f"{build['build']}: {rate.passed} of {rate.counted}"
        link = build_link(label, agent, build["subjects"][0])
        tone: b.Tone = "bad" if rate.is_below_bar else "plain"
        return b.Point(_across(rate.place, builds), down(share), tone, link)

    last = trend.rates[-1]
    latest = rate_of({"passed": last.passed, "counted": last.counted, "runs": 1})
    bar = "no bar" if trend.bar is None else f"bar {percent(trend.bar)}"
    return b.ChartLane(
        (task_name(*trend.key), b.Aside(f"latest {latest}, {bar}")),
        list(map(point, trend.rates, shares)),
        None if trend.bar is None else down(trend.bar),
        percent(floor),
        round(100 / len(builds), 3),
    )


def _across(place: int, builds: Sequence[BuildHistoryJson]) -> float:
    return round(100 * (place + 0.5) / len(builds), 3)


def _end(build: BuildHistoryJson) -> str:
    return ", ".join(filter(None, (build["version"][:12], (build["firstRanAt"] or "")[:10])))
