"""What the report calls metrics, stages and the parts of a study."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from surgeme.core.units import UNKNOWN
from surgeme.report.words import number
from surgeme.skill.findings import Findings
from surgeme.skill.table import Column

_TOOLS = {"left": "left tool", "right": "right tool"}


class Names:
    """A column's tool is named only where the same metric was measured on several."""

    def __init__(self, findings: Findings, labels: Mapping[str, str]) -> None:
        self.catalogue, self.labels = findings.catalogue, labels
        pairs = {(column.metric, column.tool) for column in findings.table.columns}
        self.tools = Counter(metric for metric, _ in pairs)

    def metric(self, name: str) -> str:
        return str(self.catalogue[name].title) if name in self.catalogue else name

    def tool(self, column: Column) -> str:
        return _TOOLS.get(column.tool, column.tool) if self.tools[column.metric] > 1 else ""

    def column(self, column: Column) -> str:
        """As in "Path length, left tool, in G2"."""
        parts = [self.metric(column.metric), self.tool(column), _during(column)]
        return ", ".join(filter(None, parts))

    def cell(self, column: Column, *, stage: bool = False) -> tuple[str, str]:
        """For a table: the metric, and small print such as "left tool, mm, in G2"."""
        details = [self.tool(column), unit_name(column.unit), _during(column) if stage else ""]
        return self.metric(column.metric), ", ".join(filter(None, details))

    def with_unit(self, column: Column) -> str:
        return self.column(column) + bracketed(unit_name(column.unit))

    def label(self, label: str) -> str:
        """A gesture or stage, with its plain words if the study has any."""
        return f"{label}: {self.labels[label]}" if label in self.labels else label


def _during(column: Column) -> str:
    return "" if column.kind == "all" else f"in {column.stage}"


def unit_name(unit: str) -> str:
    return "unit unknown" if UNKNOWN in unit else "" if unit == "count" else unit


def quantity(value: float, unit: str) -> str:
    return f"{number(value)}\u00a0{'' if UNKNOWN in unit else unit_name(unit)}".strip()


def bracketed(text: str) -> str:
    return f" ({text})" if text else ""


def task_name(task: str) -> str:
    return task.replace("_", " ") or "Trials with no task"


def level_name(factor: str, level: str) -> str:
    bare = factor == "difficulty" and level.casefold() in ("low", "medium", "moderate", "high")
    return f"{level} difficulty" if bare else task_name(level) if factor == "task" else level


def stratum(levels: Mapping[str, Any], *, task: bool = False) -> str:
    """The trials that a result is about, as in "expert, robotic, low difficulty"."""
    factors = ("task", "group", "condition", "difficulty")[0 if task else 1 :]
    return ", ".join(level_name(f, levels[f]) for f in factors if levels.get(f))
