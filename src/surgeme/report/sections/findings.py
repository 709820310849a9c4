"""The study's answers, first and in plain words."""

from typing import Any

from surgeme.core.words import counted, listed
from surgeme.pipeline.results import Results
from surgeme.report.gallery import Gallery
from surgeme.report.names import stratum
from surgeme.report.outline import names_of, tasks_of
from surgeme.report.tabulate import grouped, tests_of
from surgeme.report.verdicts import classification_verdict, comparison_verdict, typical_values
from surgeme.report.words import number
from surgeme.skill.comparisons import EXPLORATORY, PRIMARY

TITLE = "Findings"


def context(results: Results, gallery: Gallery) -> dict[str, Any]:
    findings, names = results.findings, names_of(results)
    settings = results.study.settings.analysis
    tests = grouped(tests_of(findings, [PRIMARY, *EXPLORATORY.values()]), lambda test: test.task)
    classified = grouped(findings.validation["classification"], lambda entry: entry["task"])
    tasks = []
    for task in tasks_of(results):
        questions = grouped(tests.get(task.name, ()), lambda test: test.compare).values()
        verdicts = [comparison_verdict(own, names, settings.alpha) for own in questions]
        if task.name in classified:
            verdicts.append(classification_verdict(classified[task.name], settings.alpha))
        primary = [column for column in findings.primary if column in task.table.columns]
        if primary and all(test.reason for test in tests.get(task.name, ())):
            verdicts.append(typical_values(task.table, primary, names))
        tasks.append({"title": task.title, "verdicts": verdicts})
    return {
        "facts": _facts(results),
        "tasks": tasks,
        "primary": list(dict.fromkeys(names.metric(c.metric) for c in findings.primary)),
        "declared": settings.primary is not None,
        "compared": bool(tests),
        "warnings": [*_failures(results), *_unfinished(results)],
        "notes": findings.notes,
    }


def _facts(results: Results) -> list[tuple[str, str]]:
    table = results.findings.table
    counts = {
        "surgeon": len({result.trial.surgeon for result in results.measured}),
        **{factor: len(table.levels(factor)) for factor in ("group", "task", "condition")},
    }
    measured, listed_ = len(results.measured), len(results.trials)
    minutes = sum(result.span[1] - result.span[0] for result in results.measured) / 60
    time = (minutes / 60, "hours") if minutes > 180 else (minutes, "minutes")
    return [
        (f"{measured:,}", f"of {counted(listed_, 'trial')} measured"),
        *(
            (f"{count:,}", counted(count, noun).partition(" ")[2])
            for noun, count in counts.items()
            if count > 1 or noun == "surgeon"
        ),
        (number(time[0], 2), f"{time[1]} recorded"),
    ]


def _failures(results: Results) -> list[str]:
    if not results.failed:
        return []
    return [
        f"{counted(len(results.failed), 'trial')} could not be measured: "
        f"{listed(results.failed, 5)}. See Data quality for why."
    ]


def _unfinished(results: Results) -> list[str]:
    cells = results.findings.validation["unfinished"]
    if not any(cell["unfinished"] for cell in cells):
        return []
    tasks = len({cell["task"] for cell in cells}) > 1
    counts = [
        f"{cell['unfinished']} of {cell['attempts']} ({stratum(cell, task=tasks) or 'no group'})"
        for cell in cells
    ]
    return [
        f"Attempts left unfinished: {listed(counts)}. Giving up makes every metric look good, so "
        "they are left out of all comparisons. That flatters a group that gave up more often."
    ]
