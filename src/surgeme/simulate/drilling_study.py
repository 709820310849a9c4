"""A folder of simulated mastoidectomies: NDI poses and ATI forces, each on its own clock."""

from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.segments import BREAK
from surgeme.core.types import Mapper, PathArg, Progress, silent
from surgeme.io.atomic import write_text
from surgeme.io.export import write_csv, write_labels
from surgeme.signals.pivot import calibrate_pivot
from surgeme.simulate.drilling import ACTIONS, simulate_drilling, simulate_pivoting
from surgeme.simulate.drilling_files import write_ndi, write_netft

_SKILL = {"novice": 0.15, "intermediate": 0.5, "expert": 0.85}
_SPECIMENS = 5
_SETTINGS = """\
name = "Simulated drilling"
force_bias = 0.5  # the specimen's weight, taken before the first tap

[pose]
reference = "port_2"  # the marker on the specimen
tip = [{:.3f}, {:.3f}, {:.3f}]  # surgeme calibrate pivot.tsv

[sync]
method = "taps"

[label_names]
rough_boundary = "rough boundary exposure"
fine_boundary = "fine boundary exposure"
obliteration = "obliteration"
"""


class _Procedure(NamedTuple):
    surgeon: str
    group: str
    order: int
    skill: float
    seed: int


def write_study(
    folder: PathArg,
    seed: int = 0,
    mapper: Mapper = map,
    progress: Progress = silent,
    *,
    surgeons: int = 9,
    repetitions: int = 2,
    seconds: float = 12.0,
) -> Path:
    """Each trial has five actions of about `seconds`, in its own order. Returns the folder."""
    if surgeons < 1 or repetitions < 1:
        raise InputError("A study needs at least one surgeon and one repetition.")
    folder = Path(folder)
    rng, attempts = np.random.default_rng(seed), []
    for number, group in zip(range(1, surgeons + 1), cycle(_SKILL)):
        talent = _SKILL[group] + rng.uniform(-0.1, 0.1)
        for order in range(1, repetitions + 1):
            skill = min(1.0, talent + 0.03 * order + rng.normal(0, 0.03))
            attempts.append(_Procedure(f"S{number}", group, order, skill, int(rng.integers(2**31))))
    rows: list[dict[str, Any]] = []
    for row in mapper(partial(_write_trial, folder, seconds), attempts):
        rows.append(row | {"specimen": f"bone-{len(rows) % _SPECIMENS + 1}"})
        progress("Simulating", len(rows), len(attempts))
    pivoting = simulate_pivoting(seed)
    write_ndi(folder / "pivot.tsv", [pivoting])
    tip = calibrate_pivot(pivoting.channels["position"], pivoting.channels["orientation"]).tip
    write_text(folder / "study.toml", _SETTINGS.format(*tip))
    write_csv(folder / "trials.csv", list(rows[0]), (row.values() for row in rows))
    return folder


def _actions(rng: np.random.Generator) -> list[str]:
    """Every action once, then two more, and now and then a break."""
    actions = rng.permutation(ACTIONS).tolist()
    for _ in range(2):
        actions.append(str(rng.choice([action for action in ACTIONS if action != actions[-1]])))
    if rng.random() < 0.25:
        actions.insert(3, BREAK)
    return actions


def _write_trial(folder: Path, seconds: float, attempt: _Procedure) -> dict[str, Any]:
    """Write the trial's files and return its row of the sheet."""
    rng = np.random.default_rng([attempt.seed, 1])
    pace = 1.2 - 0.4 * attempt.skill
    trial = simulate_drilling(
        attempt.seed, actions=_actions(rng), seconds=seconds * pace, skill=attempt.skill
    )
    name = f"{attempt.surgeon}-{attempt.order}"
    files = {
        "motion": f"ndi/{name}.tsv",
        "force": f"ati/{name}.csv",
        "labels": f"labels/{name}.csv",
    }
    markers = list(trial.tracker.streams.values())
    write_ndi(folder / files["motion"], markers, int(rng.integers(10_000, 500_000)))
    write_netft(folder / files["force"], trial.sensor.streams["force"])
    write_labels(folder / files["labels"], trial.actions)
    return {
        "trial": name,
        "surgeon": attempt.surgeon,
        "group": attempt.group,
        "task": "mastoidectomy",
        "order": attempt.order,
        "rating": int(np.clip(round(8 + 20 * attempt.skill + rng.normal(0, 1.5)), 6, 30)),
        "start": round(trial.actions[0].start, 6),
        "end": round(trial.actions[-1].end, 6),
        **files,
    }
