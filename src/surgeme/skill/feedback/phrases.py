"""What a trainee can be told. Every tip asks for less: none for more force, pace or contact."""

from collections.abc import Mapping
from typing import NamedTuple

from surgeme.core.units import UNKNOWN
from surgeme.skill.model.domains import OCCURRENCES
from surgeme.skill.table import ANY_TOOL, Column


class Phrase(NamedTuple):
    theme: str
    finding: str  # of the whole trial; `{part}` and `{tool}` are filled in
    in_part: str | None = None  # of a gesture or stage; None where only the whole trial counts
    least_ratio: float = 1.1  # to the band's edge, below which it is not worth a word


# Force and tremor count over the whole trial only: a gesture that should bear no load is all
# noise, and one misplaced boundary would multiply it.
PHRASES = {
    "max_force": Phrase("force", "The force{of} peaked at {value}"),
    "mean_force": Phrase("force", "The force{of} averaged {value}"),
    "time_above_force": Phrase("force", "The force{of} was above its limit for {value}"),
    "max_torque": Phrase("force", "The torque{of} peaked at {value}"),
    "collisions": Phrase("wall", "Collisions with the wall numbered {value}"),
    "contact_time": Phrase("wall", "The tip was at the wall for {value}"),
    "tip_wall_distance": Phrase("wall", "The tip kept only {value} clear of the wall on average"),
    "tremor": Phrase("tremor", "Tremor{of} measured {value}", least_ratio=1.5),
    "duration": Phrase("time", "The task took {value}", "{part} took {value}{each}"),
    "idle_time": Phrase(
        "time", "{tool} paused for {value} in all", "{tool} paused for {value}{each} {during}"
    ),
    "path_length": Phrase(
        "path", "{tool} travelled {value}", "{tool} travelled {value}{each} {during}"
    ),
    "angular_path": Phrase(
        "rotation", "{tool} turned through {value}", "{tool} turned through {value}{each} {during}"
    ),
    "submovements": Phrase(
        "smoothness",
        "{tool} made {value} separate movements",
        "{tool} made {value} separate movements{each} {during}",
    ),
    "gripper_actuations": Phrase("grasp", "{tool} grasped {value} times"),
    "retractions": Phrase("repeats", "Pull-backs of the wire numbered {value}"),
    OCCURRENCES: Phrase("repeats", "", "{part} came up {value} times"),
}
SAFETY = ("force", "wall")

#: Each theme's heading and tip.
THEMES = {
    "force": ("Use less force", "Ease off as soon as you feel resistance, and line up again."),
    "wall": ("Stay clear of the wall", "When the tip stops, draw back a little and steer again."),
    "tremor": ("Steady your hands", "Rest your forearms, and loosen your grip."),
    "time": ("Hesitate less", "Settle on the next move before you begin it; do not hurry it."),
    "path": ("Take the direct way", "Aim first, and keep each movement small."),
    "rotation": ("Turn the tool less", "Set the angle once, before you close in."),
    "smoothness": ("Make fewer corrections", "Try for one even movement, not several short ones."),
    "grasp": ("Regrasp less", "Line up the jaws before you close them."),
    "repeats": ("Get it right first time", "Check the position before you commit to the move."),
}


def amount(value: float, unit: str = "") -> str:
    """To two figures, or to the nearest whole number."""
    text = f"{value:,.0f}" if abs(value) >= 9.95 else f"{float(f'{value:.2g}'):g}"
    if unit == "deg":
        return f"{text}°"
    return text if unit in ("", "count") else f"{text} {'units' if UNKNOWN in unit else unit}"


def clock(seconds: float) -> str:
    minutes, seconds = divmod(max(int(seconds), 0), 60)
    return f"{minutes}:{seconds:02}"


def part_name(kind: str, label: str, names: Mapping[str, str]) -> str:
    return names.get(label) or f"{kind} {label if len(label) < 4 else f'“{label}”'}"


def during(name: str) -> str:
    return f"while {name}" if name.partition(" ")[0].endswith("ing") else f"in {name}"


def finding(column: Column, value: float, part: str, repeated: bool) -> str:
    phrase, named = PHRASES[column.metric], column.tool != ANY_TOOL
    tool = f"the {column.tool} tool" if named else "the tool"
    text = (phrase.finding if column.kind == "all" else phrase.in_part or "").format(
        value=amount(value, column.unit),
        tool=tool,
        of=f" of {tool}" * named,
        part=part,
        during=during(part),
        each=" on average" * repeated,
    )
    return text[0].upper() + text[1:]
