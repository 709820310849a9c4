"""The figures of a recogniser's evaluation."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from surgeme.gestures.evaluation import Evaluation
from surgeme.gestures.labels import gestures_of
from surgeme.gestures.lda_bayes.experiments import Cloud
from surgeme.gestures.scoring import average
from surgeme.report import style
from surgeme.report.figures.matrix import draw_matrix
from surgeme.report.figures.ribbons import draw_ribbons
from surgeme.report.words import percent, short

RIBBONS = 12
_POINTS = 3000


def confusion_figure(evaluation: Evaluation) -> Figure:
    labels, counts = evaluation.labels, evaluation.confusion
    columns = [*labels, "none"] if counts[:, -1].any() else labels
    figure, (axes,) = style.panels(height=0.8 + 0.24 * len(labels), left=1.3, top=0.2, bottom=0.9)
    draw_matrix(axes, counts[:, : len(columns)], labels, columns)
    axes.set(xlabel="Predicted", ylabel="Labelled")
    return figure


def ribbon_figure(evaluation: Evaluation) -> Figure:
    """Trials evenly spaced from the best recognised to the worst."""
    scores = [row["accuracy"] for row in evaluation.tables["trials"]]
    ranked = sorted(range(len(scores)), key=lambda i: -(scores[i] or 0))
    ribbons = []
    for place in np.unique(np.linspace(0, len(ranked) - 1, RIBBONS).round().astype(int)):
        outcome = evaluation.outcomes[ranked[place]]
        ribbons.append((outcome.trial, gestures_of(outcome.recording)))
        ribbons.append((f"predicted, {percent(scores[ranked[place]])}", outcome.predicted))
    figure, (axes,) = style.panels(
        height=0.17 * len(ribbons), left=1.7, top=_top(evaluation.labels)
    )
    key = style.colours(evaluation.labels)
    draw_ribbons(axes, ribbons, key)
    style.legend(figure, key)
    return figure


def grid_figure(rows: Sequence[Mapping[str, Any]]) -> Figure:
    """The rate against each of m and s, w, and the classes, averaged over the others."""
    sweeps = {("m", "s"): "Neighbours m, step s", ("w",): "Samples left out, w"}
    if len({row["classes"] for row in rows}) > 1:
        sweeps["classes",] = "Merged classes"
    figure, panels = style.panels(len(sweeps), height=1.7)
    key = style.colours([f"d = {d}" for d in dict.fromkeys(row["d"] for row in rows)])
    for axes, (names, title) in zip(panels, sweeps.items(), strict=True):
        lines: Any = defaultdict(lambda: defaultdict(list))
        for row in rows:
            lines[f"d = {row['d']}"][", ".join(str(row[n]) for n in names)].append(row["accuracy"])
        for name, cells in lines.items():
            means = np.array([average(cell) for cell in cells.values()], dtype=float)
            axes.plot(means, "o-", color=key[name], markersize=3)
        axes.set_xticks(range(len(cells)), list(cells))
        axes.set(xlim=(-0.5, len(cells) - 0.5), xlabel=title, ylabel="Recognition rate (%)")
    style.legend(figure, key)
    return figure


def cloud_figure(clouds: Mapping[str, Cloud], labels: Sequence[str]) -> Figure:
    key, columns = style.colours(labels), min(len(clouds), 2)
    figure, flat = style.panels(
        len(clouds), columns, 3.0, left=0.1, gap=(0.3, 0.4), top=_top(labels) + 0.2, bottom=0.3
    )
    for place, (name, (points, codes, own)) in zip(flat, clouds.items(), strict=True):
        axes: Any = figure.add_axes(place.get_position().bounds, projection="3d")
        place.remove()
        shown = slice(None, None, len(codes) // _POINTS + 1)
        fills = [key[own[code]] for code in codes[shown]]
        axes.scatter(
            *points[shown].T, c=fills, s=3, linewidths=0, depthshade=False, rasterized=True
        )
        axes.set(title=short(name), xlabel="LDA 1", ylabel="LDA 2", zlabel="LDA 3")
        for axis in (axes.xaxis, axes.yaxis, axes.zaxis):
            axis.set_ticklabels([])
            axis.labelpad = -12
    style.legend(figure, key)
    return figure


def _top(labels: Sequence[str]) -> float:
    return 0.3 + 0.2 * (len(labels) // 8)
