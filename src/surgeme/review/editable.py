"""The present value of everything that can be corrected on a trial's page.

Values are read from the corrected trial, so an edit starts from the user's own file or setting
where there is no manual work yet.
"""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from surgeme.core.errors import InputError
from surgeme.core.study import Trial
from surgeme.io.corrections.files import mask_mark
from surgeme.io.labels import read_labels
from surgeme.io.points import read_points, read_shapes


def editable(trial: Trial, marks: Mapping[str, str]) -> dict[str, Any]:
    settings = trial.settings
    anatomy = settings.anatomy.model_dump(include={"gates", "targets"}, exclude_none=True)
    return {
        "labels": _read(trial, "labels", _by_hand, []),
        "stages": _read(trial, "stages", _by_hand, []),
        "points": _read(trial, "points", read_points, {}),
        "shapes": _read(trial, "shapes", read_shapes, {}),
        # `auto` stands for any lumen that must be worked out; the result then has its mask.
        "lumen": _read(trial, "lumen", _mask, "auto" if settings.anatomy.has_lumen else None),
        **anatomy,
        "corners": settings.video.corners,
        "scale": json.loads(marks.get("scale", "null")),
        "start": trial.start,
        "end": trial.end,
        "view_only": settings.video.view_only,
        "fps": settings.video.fps,
        "rate": settings.motion.rate,
        "force_rate": settings.force.rate,
        **{f"{c}_offset": getattr(settings, c).offset for c in ("force", "master", "video")},
    }


def _read(trial: Trial, column: str, reader: Callable[[Path], Any], absent: Any) -> Any:
    try:
        return reader(trial.files[column]) if column in trial.files else absent
    except InputError, OSError:  # measuring the trial gives the reason
        return absent


def _by_hand(path: Path) -> list[tuple[float, float, str]]:
    """A file of predictions is offered as suggestions, and is nobody's work until accepted."""
    return [(s.start, s.end, s.label) for s in read_labels(path) if s.confidence is None]


def _mask(path: Path) -> Any:
    from surgeme.io.pictures import read_mask

    return mask_mark(read_mask(path)) if path.is_file() else "auto"
