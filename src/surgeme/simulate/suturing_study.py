"""A folder of simulated suturing trials, laid out as a user's study would be."""

from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.types import Mapper, PathArg, Progress, silent
from surgeme.io.atomic import write_text
from surgeme.io.export import write_csv, write_labels, write_motion
from surgeme.simulate.suturing import practised, simulate_suturing
from surgeme.simulate.suturing_gestures import LABEL_NAMES

#: The range of skill, at the first attempt, in each group.
GROUPS = {"novice": (0.05, 0.3), "intermediate": (0.4, 0.6), "expert": (0.75, 0.95)}


class _Attempt(NamedTuple):
    surgeon: str
    group: str
    order: int
    skill: float
    style: int
    seed: int


def write_study(
    folder: PathArg,
    seed: int = 0,
    mapper: Mapper = map,
    progress: Progress = silent,
    *,
    surgeons: int = 9,
    repetitions: int = 4,
    stitches: int = 4,
    rate: float = 30.0,
    force: bool = True,
) -> Path:
    """Surgeons of three groups in turn, who improve with each repetition. Returns the folder."""
    if surgeons < 1 or repetitions < 1:
        raise InputError("A study needs at least one surgeon and one repetition.")
    folder = Path(folder)
    attempts = _plan(np.random.default_rng(seed), surgeons, repetitions)
    write = partial(_write_trial, folder, stitches=stitches, rate=rate, force=force)
    rows = []
    for row in mapper(write, attempts):
        rows.append(row)
        progress("Simulating", len(rows), len(attempts))
    names = "".join(f'{label} = "{name}"\n' for label, name in LABEL_NAMES.items())
    write_text(folder / "study.toml", f'name = "Simulated suturing"\n\n[label_names]\n{names}')
    write_csv(folder / "trials.csv", list(rows[0]), (row.values() for row in rows))
    return folder


def _plan(rng: np.random.Generator, surgeons: int, repetitions: int) -> list[_Attempt]:
    attempts = []
    for number in range(surgeons):
        group = list(GROUPS)[number % len(GROUPS)]
        talent, style = rng.uniform(*GROUPS[group]), int(rng.integers(2**31))
        name = f"S{number + 1:0{len(str(surgeons))}}"
        for order in range(1, repetitions + 1):
            skill = float(np.clip(practised(talent, order) + rng.normal(0, 0.04), 0, 1))
            attempts.append(_Attempt(name, group, order, skill, style, int(rng.integers(2**31))))
    return attempts


def _write_trial(folder: Path, attempt: _Attempt, **options: Any) -> dict[str, Any]:
    """Write the trial's files and return its row of the sheet."""
    trial = simulate_suturing(attempt.seed, skill=attempt.skill, surgeon=attempt.style, **options)
    name = f"{attempt.surgeon}-{attempt.order}"
    motion, labels = f"motion/{name}.csv", f"labels/{name}.csv"
    write_motion(folder / motion, trial.recording.streams)
    write_labels(folder / labels, trial.recording.segments["gesture"])
    return {
        "trial": name,
        "surgeon": attempt.surgeon,
        "group": attempt.group,
        "task": "suturing",
        "order": attempt.order,
        "rating": trial.rating,
        **{f"rating_{key}": mark for key, mark in trial.ratings.items()},
        "motion": motion,
        "labels": labels,
    }
