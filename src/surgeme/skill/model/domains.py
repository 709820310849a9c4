"""The metrics that a rating rests on, by the side of skill that each stands for.

They follow the items of OSATS, and were chosen on those grounds before any was tried.
"""

from collections.abc import Collection

from surgeme.core.errors import InputError, suggest
from surgeme.core.settings.skill import SkillSettings
from surgeme.skill.table import Column

#: How often a gesture or stage occurred. A repeat is usually a failed attempt.
OCCURRENCES = "occurrences"

DOMAINS = {
    "time": ("duration", "idle_time"),
    "economy": ("path_length", "angular_path", "depth_path", "working_volume"),
    "smoothness": ("submovements", "speed_peaks", "sparc", "log_dimensionless_jerk"),
    "steadiness": ("tremor",),
    "handling": ("gripper_actuations", "retractions"),
    "bimanual": ("bimanual_coordination",),
    "safety": (
        "mean_force", "max_force", "max_torque", "collisions", "contact_time", "tip_wall_distance",
    ),
    "pace": ("mean_speed", "mean_acceleration"),
}  # fmt: skip
WHOLE_TRIAL = tuple(metric for metrics in DOMAINS.values() for metric in metrics)
IN_PARTS = ("duration", "path_length", "max_force", "collisions", OCCURRENCES)

_DOMAIN_OF = {metric: domain for domain, metrics in DOMAINS.items() for metric in metrics}


def domain_of(column: Column) -> str:
    """A metric that the user adds is a domain of its own."""
    if column.kind == "all":
        return _DOMAIN_OF.get(column.metric, column.metric)
    return "repeats" if column.metric == OCCURRENCES else "parts"


def check_metrics(settings: SkillSettings, known: Collection[str]) -> None:
    for setting in ("metrics", "benchmarks"):
        for name in getattr(settings, setting):
            if name not in known and (setting, name) != ("benchmarks", "rating"):
                raise InputError(
                    f"[skill] {setting}: '{name}' is no metric. {suggest(name, known)}"
                )
