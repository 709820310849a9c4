"""A recogniser's evaluation as a folder: a page, its figures, its tables and the predictions."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from surgeme.core.segments import Segment
from surgeme.io.atomic import write_text
from surgeme.io.export import to_json, write_csv
from surgeme.pipeline.gestures_evaluation import StudyEvaluation
from surgeme.report.figures import gesture_evaluation as draw
from surgeme.report.gallery import Gallery
from surgeme.report.page import render
from surgeme.report.style import house_style
from surgeme.report.words import MISSING, fixed

PAGE = "evaluation.html"
_MAX_ROWS, _MAX_CLASSES = 250, 40
_TITLES = {"recognition_rates": "Recognition rates (%), with w samples left out at transitions"}
_HEADINGS = {"f1_10": "F1@10", "f1_25": "F1@25", "f1_50": "F1@50", "f1": "F1"}
_HEADINGS |= {"boundary_f1": "boundary F1", "boundary_error": "boundary error (s)"}


def write_evaluation(result: StudyEvaluation, out: Path) -> Path:
    """Returns the page's path."""
    evaluation = result.evaluation
    tables = {name: rows for name, rows in evaluation.tables.items() if rows}
    with house_style():
        pictures = _gallery(result).pictures.values()
    page = render(
        "gesture_evaluation.html",
        title=f"Gesture recognition: {result.study.name}",
        summary=result.summary(),
        pictures=pictures,
        tables=[_table(name, rows) for name, rows in tables.items()],
    )
    for name, rows in tables.items():
        write_csv(out / f"evaluation-{name}.csv", list(rows[0]), (row.values() for row in rows))
    predictions = (
        (o.trial, o.fold, round(s.start, 6), round(s.end, 6), *s[2:])
        for o in evaluation.outcomes
        for s in o.predicted
    )
    write_csv(out / "evaluation-predictions.csv", ["trial", "fold", *Segment._fields], predictions)
    for picture in pictures:
        write_text(out / f"evaluation-{picture.name}.svg", picture.svg)
    write_text(out / "evaluation.json", to_json(result.summary()))
    write_text(out / PAGE, page)
    return out / PAGE


def _gallery(result: StudyEvaluation) -> Gallery:
    evaluation, gallery = result.evaluation, Gallery()
    gallery.add(
        "ribbons",
        draw.ribbon_figure(evaluation),
        f"Labelled gestures above predicted ones, in up to {draw.RIBBONS} held-out trials from the "
        "best recognised to the worst. Unlabelled time is blank, and is not scored.",
    )
    if len(evaluation.labels) <= _MAX_CLASSES:
        caption = "Held-out samples by labelled and predicted gesture, shaded by share of the row."
        gallery.add("confusion", draw.confusion_figure(evaluation), caption)
    if grid := evaluation.tables.get("grid"):
        caption = (
            "The recognition rate over the grid. Each point is a mean over the other settings."
        )
        gallery.add("grid", draw.grid_figure(grid), caption)
    if result.study.settings.gestures.method == "lda-bayes" and (clouds := result.clouds()):
        caption = (
            "Frames in the first three LDA dimensions. Each projection is fitted on the frames "
            "that it shows, so gestures look further apart than they would in a new trial."
        )
        gallery.add("lda", draw.cloud_figure(clouds, evaluation.labels), caption)
    return gallery


def _table(name: str, rows: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    first = list(rows[0].values())
    return {
        "name": name,
        "title": _TITLES.get(name, name.replace("_", " ").capitalize()),
        "header": [_HEADINGS.get(key, key.replace("_", " ")) for key in rows[0]],
        "rows": [[_cell(*item) for item in row.items()] for row in rows[:_MAX_ROWS]],
        "words": next((n for n, value in enumerate(first) if not isinstance(value, str)), 0),
        "more": len(rows) > _MAX_ROWS,
    }


def _cell(key: str, value: Any) -> str:
    if isinstance(value, float):
        return fixed(value, 2 if "error" in key or abs(value) < 1 else 1)
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value))
    return MISSING if value is None else str(value)
