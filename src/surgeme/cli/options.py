"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

File = Annotated[Path, Argument(metavar="FILE", help="A recording or a video.")]
StudyFolder = Annotated[Path, Argument(metavar="STUDY", help="A folder with trials.csv.")]
Json = Annotated[bool, Option("--json", help="Print only JSON.")]
SettingsFile = Annotated[
    Path | None, Option("--settings", metavar="TOML", help="Settings, as in study.toml.")
]
Force = Annotated[Path | None, Option("--force", metavar="FILE", help="The trial's force log.")]
Master = Annotated[
    Path | None, Option("--master", metavar="FILE", help="The log of a robot's hand controller.")
]
Stages = Annotated[Path | None, Option("--stages", metavar="FILE", help="The trial's stages.")]
Labels = Annotated[Path | None, Option("--labels", metavar="FILE", help="The trial's gestures.")]
Lumen = Annotated[
    str | None, Option("--lumen", metavar="PNG|auto", help="A mask of the vessel, white inside.")
]
Rate = Annotated[
    float | None, Option("--rate", metavar="HZ", help="Rows a second, for a file with no clock.")
]
Format = Annotated[
    str | None, Option("--format", metavar="NAME", help="The format, if content does not tell.")
]
Smoothing = Annotated[
    str | None,
    Option("--smoothing", metavar="HZ|none", help="The low-pass cut-off; none for raw formulas."),
]
Jobs = Annotated[
    int | None, Option("--jobs", "-j", metavar="N", help="Processes to use; else every core.")
]
Scheduler = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
]


def names(text: str | None) -> list[str]:
    """The value of an option such as `--channels A,B`."""
    return [name.strip() for name in text.split(",")] if text else []
