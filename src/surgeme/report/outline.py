"""How a study divides into the parts that the report draws one by one."""

from typing import NamedTuple

from surgeme.pipeline.results import Results
from surgeme.report.names import Names, task_name
from surgeme.report.style import colours
from surgeme.skill.table import MetricTable

MOST_DRAWN = 4  # tasks in a section, so that the report's size has a limit


class Task(NamedTuple):
    name: str
    title: str  # empty where the study has only one task
    table: MetricTable

    def named(self, text: str) -> str:
        """A caption or a file's name, with the task in front if there are several."""
        return f"{self.title}. {text}" if self.title else text


def tasks_of(results: Results) -> list[Task]:
    parts = list(results.findings.table.split("task"))
    return [
        Task(within["task"], task_name(within["task"]) if len(parts) > 1 else "", part.measured())
        for within, part in parts
    ]


def undrawn(tasks: list[Task]) -> list[str]:
    note = f"Only the first {MOST_DRAWN} of {len(tasks)} tasks are drawn."
    return [note] * (len(tasks) > MOST_DRAWN)


def names_of(results: Results) -> Names:
    return Names(
        results.findings, {**results.study.label_names, **results.study.settings.label_names}
    )


def group_colours(results: Results) -> dict[str, str]:
    """The same in every figure. Trials with no group come last."""
    return colours([*results.findings.table.levels("group"), ""])


def group_name(group: str, table: MetricTable) -> str:
    return group or ("no group" if table.levels("group") else "all surgeons")
