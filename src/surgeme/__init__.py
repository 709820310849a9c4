"""Objective measurement of surgical skill from video, kinematics, poses and forces.

Each name is imported when first used, so that `import surgeme` takes no time.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from surgeme.core.version import __version__

_NAMES = {
    "api.recordings": ("convert", "info", "measure", "read"),
    "api.review": ("correct", "corrections", "least_certain", "undo"),
    "api.segment": ("change_points", "segment"),
    "api.setup": ("calibrate", "sync"),
    "api.studies": ("analyze", "demo", "init", "load_study"),
    "api.video": ("track",),
    "core.errors": ("InputError", "Unmeasurable"),
    "core.recording": ("Recording",),
    "core.segments": ("Segment", "Segments"),
    "core.settings": ("Settings",),
    "core.stream": ("Stream",),
    "core.study": ("Study", "Trial"),
    "metrics.registry": ("metric",),
    "metrics.window": ("Window",),
    "pipeline.results": ("Results",),
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names}
__all__ = ["__version__", *sorted(_HOMES)]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'surgeme' has no attribute '{name}'")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
