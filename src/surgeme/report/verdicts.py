"""The study's questions, answered in plain words.

A test that is not significant leaves its question open. It never shows that things are the same.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from surgeme.core.words import counted, listed
from surgeme.report.names import Names, bracketed, level_name, quantity, stratum
from surgeme.report.tabulate import Test, grouped
from surgeme.report.words import fixed, p_equals, percent, prose
from surgeme.skill.comparisons import PRIMARY
from surgeme.skill.table import Column, MetricTable

_QUESTIONS = {
    "group": "Do the groups differ?",
    "condition": "Do the conditions differ?",
    "difficulty": "Does the target or its difficulty matter?",
    "rating": "Do the metrics follow the ratings?",
}
_MOST_POINTS = 6


class Point(NamedTuple):
    subject: str
    text: str
    evidence: str
    significant: bool


class Verdict(NamedTuple):
    question: str
    answer: str
    detail: str
    points: Sequence[Point] = ()
    afterword: str = ""


def comparison_verdict(tests: Sequence[Test], names: Names, alpha: float) -> Verdict:
    """From the primary and exploratory tests of one question about one task."""
    primary = [test for test in tests if test.family == PRIMARY]
    tested = [test for test in primary if not test.reason]
    found = sum(test.significant for test in tested)
    count = counted(len(tested), "primary test")
    if not tested:
        why = listed(dict.fromkeys(_why(test) for test in primary)) or "none was measured"
        answer, detail = "Not tested.", f"No primary metric could be tested: {why}."
    elif found:
        answer = "Yes."
        detail = f"{found} of {count} {'was' if found == 1 else 'were'} significant."
    elif (least := min(test.least_p_corrected for test in tested)) >= alpha:
        answer = "The study is too small to tell."
        alone = min(test.least_p for test in tested) < alpha
        detail = (
            f"With so few surgeons and {count}, even the clearest possible result would give a "
            f"corrected {p_equals(least)}, so none could reach significance. More surgeons would "
            f"help{', as would fewer primary tests' if alone else ''}."
        )
    else:
        answer = "The study does not settle it."
        detail = (
            f"Of {count}, none was significant after correction. That leaves the question open: "
            "the intervals show how large an effect is still possible."
        )
    if not found and (nominal := sum(test.p < alpha for test in tested)):
        detail += f" Before correction, {nominal} had p\u00a0<\u00a0{alpha:g}."
    points = [
        _point(own, names, alpha) for own in grouped(tested, lambda test: test.column).values()
    ]
    points = sorted(points, key=lambda point: not point.significant)[:_MOST_POINTS]
    others = [test for test in tests if test.family != PRIMARY and not test.reason]
    return Verdict(_QUESTIONS[tests[0].compare], answer, detail, points, _leads(others, names))


def typical_values(task: MetricTable, columns: Sequence[Column], names: Names) -> Verdict:
    """For a task with nothing to test."""
    points = []
    for column, values in zip(columns, task.keep(columns).values.T, strict=True):
        own = values[np.isfinite(values)]
        least, middle, most = (quantity(v, column.unit) for v in np.quantile(own, [0, 0.5, 1]))
        spread = f"Median of {len(own):,} trials, from {least} to {most}." if len(own) > 1 else ""
        points.append(Point(names.column(column), f"{middle}.", spread, False))
    detail = "These values describe the trials, and say nothing of other surgeons."
    return Verdict("What was measured?", "", detail, points[:_MOST_POINTS])


def _why(test: Test) -> str:
    return f"a test {test.reason}" if test.reason.startswith("needs") else str(test.reason)


def _point(tests: Sequence[Test], names: Names, alpha: float) -> Point:
    """One metric, told by its clearest stratum."""
    test = min(tests, key=lambda test: (test.p, -abs(test.effect)))
    evidence = (
        f"{test.effect_size} {fixed(test.effect)} (95% interval {fixed(test.effect_low)} to "
        f"{fixed(test.effect_high)}); {p_equals(test.p)}, corrected {p_equals(test.p_corrected)}."
    )
    if len(tests) > 1:
        found = [other for other in tests if other.significant]
        mixed = len({other.effect > 0 for other in found}) > 1
        evidence += (
            f" The clearest of {len(tests)} tests, of which {len(found) or 'none'} "
            f"{'were' if len(found) > 1 else 'was'} significant"
            f"{', not all in the same direction' if mixed else ''}."
        )
    text = f"{_outcome(test, alpha)}{bracketed(test.where)}."
    return Point(names.column(test.column), text, evidence, test.significant)


def _outcome(test: Test, alpha: float) -> str:
    doubt = "significant only before correction" if test.p < alpha else "not significant"
    if test.compare == "rating":
        trend = f"{'higher' if test.effect > 0 else 'lower'} in surgeons with higher ratings"
        return trend if test.significant else f"{trend}, but {doubt}" if test.p < alpha else doubt
    levels = [level_name(test.compare, summary.level) for summary in test.summaries]
    medians = [quantity(summary.median, test.unit) for summary in test.summaries]
    if test.significant and len(levels) == 2:
        return (
            f"{'lower' if test.effect > 0 else 'higher'} for {levels[1]} than for {levels[0]}, "
            f"with a median of {medians[1]} against {medians[0]}"
        )
    each = listed(f"{median} for {level}" for level, median in zip(levels, medians, strict=True))
    return f"{'differs' if test.significant else doubt}, with medians of {each}"


def _leads(tests: Sequence[Test], names: Names) -> str:
    if not tests:
        return ""
    found = sorted((t for t in tests if t.significant), key=lambda t: (t.kind != "all", t.p))
    start = f"Of {counted(len(tests), 'exploratory test')}, {len(found) or 'none'} passed the"
    start += " false-discovery correction"
    if not found:
        return f"{start}."
    metrics = prose((names.metric(test.metric) for test in found), 5)
    return f"{start}, in {metrics}. Treat these as leads for another study."


def classification_verdict(entries: Sequence[Mapping[str, Any]], alpha: float) -> Verdict:
    """From a task's entries of `validation["classification"]`, one for each condition."""
    question = "Can a new surgeon's group be told from the metrics?"
    done = [entry for entry in entries if not entry["reason"]]
    if not done:
        return Verdict(question, "Not tested.", entries[0]["reason"])
    points = [
        Point(
            stratum(entry) or "Accuracy",
            f"{percent(entry['accuracy'])} of trials were put in the right group, where chance "
            f"gives {percent(entry['accuracy_chance'])} and always naming the largest group "
            f"{percent(entry['largest_group'])}.{_blind_spot(entry)}",
            "95% interval {} to {}; ".format(*map(percent, entry["accuracy_interval"]))
            + f"{p_equals(entry['p'])} against shuffled groups; {entry['surgeons']} surgeons.",
            entry["p"] * len(done) < alpha,
        )
        for entry in done
    ]
    if any(point.significant for point in points):
        answer = "Yes, better than chance."
    elif min(entry["least_p"] for entry in done) * len(done) >= alpha:
        answer = "The study is too small to tell."
    else:
        answer = "The study does not show it."
    detail = "Each surgeon was classified by a model that had seen none of their trials."
    if len(done) > 1:
        detail += f" With {len(done)} conditions, significance needs p < {alpha / len(done):.2g}."
    return Verdict(question, answer, detail, points[:_MOST_POINTS])


def _blind_spot(entry: Mapping[str, Any]) -> str:
    """A fair accuracy can hide a group that is hardly ever recognised."""
    rows = enumerate(zip(entry["groups"], entry["confusion"], strict=True))
    poor = [
        f"{group} ({row[i]} of {sum(row)} right)"
        for i, (group, row) in rows
        if row[i] < sum(row) / 2
    ]
    return f" It mostly failed for {listed(poor)}." if poor else ""
