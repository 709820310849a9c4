"""Learning curves and CUSUM, a colour for each trainee or, among many, for each group."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from surgeme.report import style
from surgeme.report.feedback import metric_title
from surgeme.report.names import bracketed, unit_name
from surgeme.report.words import short
from surgeme.skill.progress.cohort import CohortProgress
from surgeme.skill.progress.curves import curve_at
from surgeme.skill.table import in_order

_MOST_METRICS = 7
_WHAT = ["metric", "tool", "unit"]


def progress_figure(found: CohortProgress, levels: Mapping[str, str], limit: float) -> Figure:
    def own(frame: pd.DataFrame) -> pd.DataFrame:
        return frame[(frame[list(levels)] == pd.Series(levels)).all(axis=1)]

    cohort, trials, values, curves, benchmarks = map(own, found[:5])
    by = "surgeon" if len(cohort) <= len(style.PALETTE) else "group"
    key = style.colours(in_order(cohort[by]))
    colours = dict(zip(cohort["surgeon"], cohort[by].map(key), strict=True))
    metrics = list(values.groupby(_WHAT, sort=False))[:_MOST_METRICS]
    figure, axes = style.panels(
        len(metrics) + 1, 3 if len(metrics) > 3 else 2, 1.45, top=0.35 + style.legend_height(key)
    )
    for panel, ((metric, tool, unit), points) in zip(axes, metrics, strict=False):
        fits, bars = (
            t[(t[_WHAT] == [metric, tool, unit]).all(axis=1)] for t in (curves, benchmarks)
        )
        _curves(panel, points, fits, colours)
        for level in bars["benchmark"].dropna():
            panel.axhline(level, color=style.INK, linestyle="--", linewidth=0.8)
        panel.set_title(short(metric_title(metric, tool) + bracketed(unit_name(unit)), 34))
    _cusum(axes[-1], trials, colours, limit)
    for panel in axes:
        panel.set_xlabel("Attempt")
        panel.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    style.legend(figure, {label: colour for label, colour in key.items() if label})
    return figure


def _curves(
    axes: Axes, points: pd.DataFrame, fits: pd.DataFrame, colours: Mapping[str, str]
) -> None:
    tried, lines = points.groupby("surgeon")["attempt"].agg(["min", "max"]), []
    for fit in fits.itertuples():
        x = np.linspace(tried["min"][fit.surgeon], tried["max"][fit.surgeon], 20)
        lines.append(np.column_stack([x, curve_at(fit.intercept, fit.slope, fit.power_law, x)]))
    axes.add_collection(LineCollection(lines, colors=fits["surgeon"].map(colours).tolist()))
    axes.scatter(
        points["attempt"], points["value"], 9, points["surgeon"].map(colours).tolist(), lw=0
    )


def _cusum(axes: Axes, trials: pd.DataFrame, colours: Mapping[str, str], limit: float) -> None:
    series = dict(list(trials.groupby("surgeon", sort=False)))
    # Trainees with the same record would hide each other.
    nudges = np.linspace(-1, 1, len(series) + 2)[1:-1] * 0.12 * limit
    lines = [
        np.column_stack(
            [np.r_[own["attempt"].iloc[0] - 1, own["attempt"]], np.r_[0, own["cusum"]] + nudge]
        )
        for own, nudge in zip(series.values(), nudges, strict=True)
    ]
    axes.add_collection(LineCollection(lines, colors=[colours[surgeon] for surgeon in series]))
    low, high = (
        int(min(trials["cusum"].min() / limit, -1)),
        int(max(trials["cusum"].max() / limit, 1)),
    )
    levels = limit * np.arange(low, high + 1)
    axes.hlines(levels, 0, trials["attempt"].max(), colors=style.MUTED, linestyles=":", lw=0.7)
    axes.autoscale_view()
    axes.set_title("CUSUM")
