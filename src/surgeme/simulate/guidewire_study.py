"""A folder of simulated guidewire videos and force logs, laid out as a user's study would be."""

import json
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.types import Mapper, PathArg, Progress, silent
from surgeme.io.atomic import write_text
from surgeme.io.export import write_csv, write_motion
from surgeme.io.pictures import write_picture
from surgeme.io.video.writer import write_video
from surgeme.simulate.guidewire import SimulatedWire
from surgeme.simulate.phantom import Phantom, aortic_phantom

#: The range of skill in each group.
GROUPS = {"novice": (0.05, 0.45), "expert": (0.65, 1.0)}
#: The pace of each kind of equipment: a robot is slower in unpractised hands.
CONDITIONS = {"conventional": 1.25, "robotic": 0.9}
TARGETS = ("left_subclavian", "brachiocephalic")
_LUMEN = "lumen.png"


class _Attempt(NamedTuple):
    surgeon: str
    group: str
    condition: str
    target: str
    skill: float
    pace: float
    seed: int


def write_study(
    folder: PathArg,
    seed: int = 0,
    mapper: Mapper = map,
    progress: Progress = silent,
    *,
    surgeons: int = 12,
) -> Path:
    """Novices and experts in turn, each with both kinds of equipment at an easy and a hard target.

    Six a group is the fewest for which a paired test of the conditions can reach p < 0.05.
    Returns the folder.
    """
    if surgeons < 1:
        raise InputError("A study needs at least one surgeon.")
    folder, phantom = Path(folder), aortic_phantom()
    attempts = _plan(np.random.default_rng(seed), surgeons)
    rows = []
    for row in mapper(partial(_write_trial, folder), attempts):
        rows.append(row)
        progress("Simulating", len(rows), len(attempts))
    write_picture(folder / _LUMEN, phantom.lumen)
    write_text(folder / "study.toml", _settings(phantom))
    write_csv(folder / "trials.csv", list(rows[0]), (row.values() for row in rows))
    return folder


def _plan(rng: np.random.Generator, surgeons: int) -> list[_Attempt]:
    attempts = []
    for number in range(surgeons):
        group = list(GROUPS)[number % len(GROUPS)]
        name, talent = f"S{number + 1:02}", rng.uniform(*GROUPS[group])
        for condition, pace in CONDITIONS.items():
            for target in TARGETS:
                skill = float(np.clip(talent + rng.normal(0, 0.05), 0, 1))
                seed = int(rng.integers(2**31))
                attempts.append(_Attempt(name, group, condition, target, skill, pace, seed))
    return attempts


def _write_trial(folder: Path, attempt: _Attempt) -> dict[str, str]:
    """Write the trial's files and return its row of the sheet."""
    clip = SimulatedWire(attempt.seed, attempt.skill, attempt.target, attempt.pace)
    name = f"{attempt.surgeon}-{attempt.condition}-{attempt.target}"
    video, force = f"video/{name}.mp4", f"force/{name}.csv"
    write_video(folder / video, clip, quality=23, preset="superfast")
    write_motion(folder / force, {"force": clip.force})
    return {
        "trial": name,
        "surgeon": attempt.surgeon,
        "group": attempt.group,
        "condition": attempt.condition,
        "target": attempt.target,
        "video": video,
        "force": force,
        "lumen": _LUMEN,
    }


def _settings(phantom: Phantom) -> str:
    tables: dict[str, Mapping[str, Any]] = {
        "": {"name": "Simulated guidewire navigation", "pixel_size": phantom.pixel_size},
        "[force]": {"offset": 0},
        "[anatomy]": {"first_stage": "descending aorta"},
        "[anatomy.gates]": phantom.gates,
        **{
            f"[anatomy.targets.{name}]": phantom.targets[name].model_dump(exclude_none=True)
            for name in TARGETS
        },
    }
    return "# Simulated data: no person or patient was recorded.\n" + "".join(
        f"{heading}\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in table.items()) + "\n"
        for heading, table in tables.items()
    )
