"""Tests and medians as tables of ready text."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import chain
from types import SimpleNamespace
from typing import NamedTuple

from surgeme.core.words import listed
from surgeme.report.names import Names, level_name, stratum
from surgeme.report.words import MISSING, fixed, number, p_value
from surgeme.skill.comparisons import EXPLORATORY, with_duration
from surgeme.skill.findings import Findings
from surgeme.skill.summaries import Summary, summarise
from surgeme.skill.table import Column, MetricTable

QUESTIONS = {
    "group": "Between groups",
    "condition": "Between conditions",
    "difficulty": "Between levels of difficulty",
    "rating": "Against the rating",
}
MOST_ROWS = 1500  # in a section; a browser slows down with many more
_MOST_LEVELS = 6  # whose medians fit across a page


class Test(SimpleNamespace):
    """A row of the comparisons, with its `column`, its `summaries` and `where`, its stratum."""


class Row(NamedTuple):
    cells: list[tuple[str, str]]  # each with the small print under it
    significant: bool = False


class Table(NamedTuple):
    title: str
    header: list[tuple[str, str]]
    rows: list[Row]
    notes: list[str]
    words: int = 1  # how many columns are set left
    folded: bool = True


def tests_of(findings: Findings, families: Iterable[str]) -> list[Test]:
    frame = findings.comparisons[findings.comparisons["family"].isin(list(families))]
    tests = []
    for index, *values in zip(frame.index, *(frame[name].tolist() for name in frame), strict=True):
        row = dict(zip(frame.columns, values, strict=True))
        column = Column(*(row[name] for name in Column._fields))
        summaries = findings.summaries[index]
        tests.append(Test(**row, column=column, summaries=summaries, where=stratum(row)))
    return tests


def grouped[T, K: Hashable](items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def comparison_table(title: str, tests: Sequence[Test], names: Names) -> Table:
    """Tests of one family. Their stratum has a column if it varies, and else joins the title."""
    first = tests[0]
    levels = list(dict.fromkeys(summary.level for test in tests for summary in test.summaries))
    crowded = len(levels) > _MOST_LEVELS
    levels = [] if crowded else levels
    several = any(test.where != first.where for test in tests)
    effects = list(dict.fromkeys(test.effect_size for test in tests))
    header = [
        ("Metric", ""),
        *[("Within", "")] * several,
        *((level_name(first.compare, level), "median, quartiles") for level in levels),
        ("n", ""),
        (effects[0] if len(effects) == 1 else "Effect", "95% interval"),
        ("p", ""),
        ("p", "corrected"),
        ("ρ", "with duration"),
    ]
    rows = []
    for test in chain(*grouped(tests, lambda test: test.column).values()):
        summaries = {summary.level: summary for summary in test.summaries}
        counts = [str(summary.n) for summary in test.summaries if not crowded] or [str(test.n)]
        cells = [
            names.cell(test.column, stage=test.family not in EXPLORATORY.values()),
            *[(test.where, "")] * several,
            *(_spread(summaries[level]) if level in summaries else ("", "") for level in levels),
            (", ".join(counts), ""),
            _effect(test, named=len(effects) > 1),
            (p_value(test.p), ""),
            (p_value(test.p_corrected), ""),
            (fixed(test.duration_correlation), ""),
        ]
        rows.append(Row(cells, test.significant))
    title = title if several or not first.where else f"{title}: {first.where}"
    return Table(title, header, rows, _notes(tests, crowded), 1 + several)


def _spread(summary: Summary) -> tuple[str, str]:
    quartiles = f"{number(summary.q1)} to {number(summary.q3)}" if summary.n > 1 else ""
    return number(summary.median), quartiles


def _effect(test: Test, named: bool) -> tuple[str, str]:
    if test.reason:
        return MISSING, "too few" if test.reason.startswith("needs") else "constant"
    effect = f"{test.effect_size} {fixed(test.effect)}" if named else fixed(test.effect)
    return effect, f"{fixed(test.effect_low)} to {fixed(test.effect_high)}"


def _notes(tests: Sequence[Test], crowded: bool) -> list[str]:
    first = tests[0]
    method = (
        f"Test: {listed(dict.fromkeys(test.test for test in tests))}. Correction: "
        f"{first.correction}, over the {first.family_size:,} in the family “{first.family}”."
    )
    least = min((test.least_p_corrected for test in tests if not test.reason), default=0)
    if least >= 0.01:
        method += f" With so few surgeons, no corrected p could be below {p_value(least)}."
    remarks = dict.fromkeys(
        f"{test.where}: {test.note}" if test.where else test.note for test in tests if test.note
    )
    return [
        method,
        *["There are too many levels to show their medians."] * crowded,
        *list(remarks)[:8],
    ]


def median_tables(task: MetricTable, kind: str, summary: str, names: Names) -> Iterator[Table]:
    """For a task with nothing to compare: the medians alone, a table for each stage."""
    task = task.measured()
    correlation = dict(zip(task.columns, with_duration(task).tolist(), strict=True))
    for levels, part in task.split("group", "condition", "difficulty"):
        part = part.keep(column for column in part.columns if column.kind == kind).measured()
        alone = len(set(part.design["surgeon"])) == 1
        values = part.values if alone else part.by_surgeon(summary).to_numpy()
        header = [("Metric", ""), ("Median", "quartiles")]
        header += [("Trials" if alone else "Surgeons", ""), ("ρ", "with duration")]
        pairs = zip(part.columns, summarise(values), strict=True)
        for stage, own in grouped(pairs, lambda pair: pair[0].stage).items():
            rows = [
                Row(
                    [
                        names.cell(c),
                        _spread(s),
                        (str(s.n), ""),
                        (fixed(correlation[c]), ""),
                    ]
                )
                for c, s in own
            ]
            title = "Whole trial" if kind == "all" else names.label(stage)
            yield Table(" · ".join(filter(None, [title, stratum(levels)])), header, rows, [])


def exploratory_tables(
    task: MetricTable, tests: Sequence[Test], kind: str, summary: str, names: Names
) -> Iterator[Table]:
    """Every other metric of a task: over the whole trial, or in each stage or gesture."""
    if all(test.compare == "rating" for test in tests):
        yield from median_tables(task, kind, summary, names)
    own = (test for test in tests if test.family == EXPLORATORY[kind])
    for (compare, _, stage), rows in grouped(own, lambda t: (t.compare, t.where, t.stage)).items():
        title = "Other metrics" if kind == "all" else names.label(stage)
        yield comparison_table(f"{title} · {QUESTIONS[compare].lower()}", rows, names)


def affordable(tables: Iterable[Table], rows: int) -> tuple[list[Table], bool]:
    """The first tables, up to about that many rows in all, and whether any were left out."""
    kept: list[Table] = []
    for table in tables:
        if rows <= 0:
            return kept, True
        kept.append(table)
        rows -= len(table.rows)
    return kept, False
