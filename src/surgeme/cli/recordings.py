"""The commands on one recording: info, convert and metrics."""

from pathlib import Path
from typing import Annotated

import typer

from surgeme.cli import options as o
from surgeme.cli.console import progress_bar, remark, say, show_json, show_table

app = typer.Typer()


@app.command()
def info(
    file: o.File,
    settings: o.SettingsFile = None,
    format: o.Format = None,
    rate: o.Rate = None,
    force: o.Force = None,
    master: o.Master = None,
    stages: o.Stages = None,
    lumen: o.Lumen = None,
    json: o.Json = False,
) -> None:
    """Show a file's format, streams, rates and channels.

    Example: surgeme info poses.tsv
    """
    from surgeme.api import recordings

    found = recordings.info(
        file, settings=settings, format=format, rate=rate, force=force, master=master,
        stages=stages, lumen=lumen,
    )  # fmt: skip
    if json:
        return show_json(found)
    say(f"Format: {found['format']}")
    keys = ("tool", "samples", "valid", "rate", "duration", "gaps")
    show_table(
        ("tool", "samples", "valid", "rate (Hz)", "duration (s)", "long gaps", "channels"),
        (
            [*(stream[key] for key in keys), _channels(stream["units"])]
            for stream in found["streams"]
        ),
    )
    return remark(*found["notes"])


def _channels(units: dict[str, str]) -> str:
    unitless = ("orientation", "frame")
    return ", ".join(c if c in unitless else f"{c} ({unit})" for c, unit in units.items())


@app.command()
def convert(
    file: o.File,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the tables.")],
    settings: o.SettingsFile = None,
    format: o.Format = None,
    rate: o.Rate = None,
    force: o.Force = None,
    master: o.Master = None,
    stages: o.Stages = None,
    lumen: o.Lumen = None,
    json: o.Json = False,
) -> None:
    """Write a plain motion table for each stream of a file.

    Example: surgeme convert poses.tsv --out tables
    """
    from surgeme.api import recordings

    paths = recordings.convert(
        file, out, settings=settings, format=format, rate=rate, force=force, master=master,
        stages=stages, lumen=lumen,
    )  # fmt: skip
    if json:
        show_json({"files": paths})
    else:
        say(*map(str, paths))


@app.command()
def metrics(
    file: o.File,
    settings: o.SettingsFile = None,
    smoothing: o.Smoothing = None,
    format: o.Format = None,
    rate: o.Rate = None,
    force: o.Force = None,
    master: o.Master = None,
    labels: o.Labels = None,
    stages: o.Stages = None,
    lumen: o.Lumen = None,
    out: Annotated[Path | None, typer.Option(metavar="CSV", help="Also write the rows.")] = None,
    json: o.Json = False,
) -> None:
    """Measure one recording, by tool, stage and gesture.

    Example: surgeme metrics trial1.csv --force trial1_force.csv --stages trial1_stages.csv
    """
    from surgeme.api.recordings import measurements
    from surgeme.core.measurement import Measurement
    from surgeme.io.atomic import refuse_overwrite
    from surgeme.io.export import write_csv

    if out:
        refuse_overwrite(out, (file, settings, force, master, labels, stages, lumen))
    with progress_bar() as progress:
        rows, recording = measurements(
            file, settings, smoothing, progress=progress, format=format, rate=rate, force=force,
            master=master, labels=labels, stages=stages, lumen=lumen,
        )  # fmt: skip
    if out:
        write_csv(out, Measurement._fields, rows)
    if json:
        show_json(rows)
    else:
        show_table(Measurement._fields, (row._replace(reason=row.reason or "") for row in rows))
    remark(*recording.notes)
