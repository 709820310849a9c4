"""Progress and reliability as tables of ready text, for the report and for a page of its own."""

from typing import Any

import pandas as pd

from surgeme.core.settings.skill import SkillSettings
from surgeme.pipeline.results import Results
from surgeme.report.feedback import metric_title
from surgeme.report.gallery import Gallery
from surgeme.report.names import quantity, stratum
from surgeme.report.page import render
from surgeme.report.progress_figure import progress_figure
from surgeme.report.style import house_style
from surgeme.report.words import MISSING, fixed, number
from surgeme.skill.progress.cohort import CohortProgress
from surgeme.skill.progress.curves import Cusum
from surgeme.skill.progress.reliability import Reliability

_MOST_FIGURES = 12
_MOST_ROWS = 1000


def progress_page(results: Results, found: CohortProgress) -> str:
    surgeons, name = found.cohort["surgeon"].unique(), results.study.name.replace("_", " ")
    with house_style():
        context = progress_context(found, results.study.settings.skill, Gallery(), _MOST_FIGURES)
    title = f"{name}: {surgeons[0]}" if len(surgeons) == 1 else name
    return render("progress_page.html", title=title, progress=context, reliability=None)


def _rows(frame: pd.DataFrame) -> list[tuple[Any, str]]:
    """Each row, with those of its task, condition and target that differ within the table."""
    varying = [
        c for c in ("task", "condition", "difficulty") if c in frame and frame[c].nunique() > 1
    ]
    return [
        (row, stratum({name: getattr(row, name) for name in varying}, task=True))
        for row in frame.head(_MOST_ROWS).itertuples()
    ]


def _within(name: str, *where: str) -> str:
    return f"{name} ({', '.join(filter(None, where))})" if any(where) else name


def progress_context(
    found: CohortProgress, settings: SkillSettings, gallery: Gallery, figures: int
) -> dict[str, Any]:
    strata = found.cohort[["task", "condition"]].drop_duplicates().to_dict("records")
    pictures = []
    for levels in strata[:figures]:
        where = f" ({stratum(levels, task=True)})" if len(strata) > 1 else ""
        caption = (
            f"Each trainee's trials and fitted learning curve{where}. Dashed lines are benchmarks. "
            "CUSUM rises with a missed trial and falls with a proficient one; moving by the gap "
            "between two dotted lines gives a verdict."
        )
        figure = progress_figure(found, levels, Cusum.of(settings).limit)
        pictures.append(gallery.add(f"progress{where}", figure, caption))
    return {
        "settings": settings,
        "pictures": pictures,
        "undrawn": len(strata) - len(pictures),
        "notes": found.notes,
        "cohort": [_trainee(*row) for row in _rows(found.cohort)],
        "benchmarks": [_benchmark(*row) for row in _rows(found.benchmarks)],
        "curves": [_curve(*row) for row in _rows(found.curves)],
    }


def _trainee(row: Any, where: str) -> list[str]:
    figures = row.trials, row.met, row.proficient_at, row.first_rating, row.last_rating
    return [_within(row.surgeon, where), row.group, row.cusum, *map(number, figures)]


def _benchmark(row: Any, where: str) -> list[str]:
    title = _within(metric_title(row.metric, row.tool), where, row.target)
    return [title, row.reference, quantity(row.benchmark, row.unit)]


def _curve(row: Any, where: str) -> list[str]:
    names = _within(row.surgeon, where), metric_title(row.metric, row.tool), row.trend
    ends = quantity(row.first, row.unit), quantity(row.last, row.unit)
    change = f"{number(row.change_low)} to {number(row.change_high)}"
    return [*names, *ends, MISSING if pd.isna(row.change_low) else change]


def reliability_context(found: Reliability) -> dict[str, Any] | None:
    retest = [
        [
            _within(metric_title(r.metric, r.tool), where), f"{r.subjects:.0f}", fixed(r.icc),
            f"{fixed(r.icc_low)} to {fixed(r.icc_high)}", fixed(r.icc_consistency),
            quantity(r.detectable, r.unit),
        ]
        for r, where in _rows(found.retest[found.retest["reason"].isna()])
    ]  # fmt: skip
    pairs = [
        [
            f"{r.first} and {r.second}", r.trials, fixed(r.kappa), fixed(r.spearman),
            number(r.difference, 2), f"{number(r.limit_low, 2)} to {number(r.limit_high, 2)}",
        ]
        for r, _ in _rows(found.pairs)
    ]  # fmt: skip
    if not (retest or found.raters or found.items):
        return None
    return {"retest": retest, "raters": found.raters, "pairs": pairs, "marked": found.items}
