"""Trials and the settings that they share."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from surgeme.core.settings import Settings

#: The columns of a trials sheet that name files.
FILE_COLUMNS = (
    "video", "motion", "force", "master", "labels", "stages", "lumen", "points", "shapes",
)  # fmt: skip


@dataclass(frozen=True)
class Trial:
    """One row of a trials sheet. A lone recording is a trial with no surgeon."""

    name: str
    surgeon: str = ""
    group: str | None = None
    task: str | None = None
    target: str | None = None
    condition: str | None = None
    specimen: str | None = None
    order: float | None = None
    rating: float | None = None
    completed: bool = True
    start: float | None = None
    end: float | None = None
    action: str | None = None  # set on a training-only recording of one action
    files: Mapping[str, Path] = field(default_factory=dict)  # by column of FILE_COLUMNS
    ratings: Mapping[str, float] = field(default_factory=dict)  # columns `rating_<item or rater>`
    extra: Mapping[str, str] = field(default_factory=dict)  # other columns, carried along
    settings: Settings = field(default_factory=Settings)  # the study's, with this row's changes
    problem: str | None = None  # why the row cannot be used

    def portable(self) -> Trial:
        """With absolute paths, for a worker that may run in another folder."""
        return replace(self, files={column: p.absolute() for column, p in self.files.items()})


@dataclass(frozen=True)
class Study:
    folder: Path
    trials: tuple[Trial, ...]
    settings: Settings = field(default_factory=Settings)
    notes: tuple[str, ...] = ()
    label_names: Mapping[str, str] = field(default_factory=dict)  # "G2": "positioning the needle"

    @property
    def name(self) -> str:
        return self.settings.name or self.folder.resolve().name
