"""The command that finds boundaries with no labels."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from surgeme.cli import options as o
from surgeme.cli.console import progress_bar, remark, show_json, show_table

app = typer.Typer()

Out = Annotated[Path | None, Option(metavar="CSV", help="Write the segments as a labels file.")]
Plot = Annotated[Path | None, Option(metavar="PNG|SVG|PDF", help="Draw them over the channels.")]
Penalty = Annotated[
    float, Option(metavar="X", help="Times the default penalty; more gives fewer boundaries.")
]
MinDuration = Annotated[float, Option(metavar="SECONDS", help="The shortest segment.")]
Search = Annotated[
    str, Option(metavar="auto|exact|fast", help="auto is exact up to five minutes, then fast.")
]
Groups = Annotated[int | None, Option(metavar="N", help="The number of groups; else estimated.")]
Names = Annotated[
    str | None, Option(metavar="A,B,...", help="Names for the groups, in order of first use.")
]
Channels = Annotated[
    str | None, Option(metavar="A,B,...", help="The channels to use, as force or left.position.")
]


@app.command()
def segment(
    file: o.File,
    out: Out = None,
    plot: Plot = None,
    penalty: Penalty = 1.0,
    min_duration: MinDuration = 0.7,
    search: Search = "auto",
    groups: Groups = None,
    names: Names = None,
    channels: Channels = None,
    settings: o.SettingsFile = None,
    format: o.Format = None,
    rate: o.Rate = None,
    force: o.Force = None,
    master: o.Master = None,
    stages: o.Stages = None,
    lumen: o.Lumen = None,
    json: o.Json = False,
) -> None:
    """Split a recording into actions, with no labels.

    Example: surgeme segment poses.tsv --force forces.csv --out labels.csv --plot check.png
    """
    from surgeme.api.segment import segment as find
    from surgeme.core.words import counted

    with progress_bar() as progress:
        found = find(
            file, out=out, plot=plot, penalty=penalty, min_duration=min_duration, search=search,
            groups=groups, names=_listed(names), channels=_listed(channels), settings=settings,
            progress=progress, format=format, rate=rate, force=force, master=master,
            stages=stages, lumen=lumen,
        )  # fmt: skip
    rows = [{"start": s.start, "end": s.end, "label": s.label} for s in found.segments]
    if json:
        show_json({"boundaries": found.boundaries, "segments": rows})
    else:
        times = ((f"{s.start:9.2f}", f"{s.end:9.2f}", s.label) for s in found.segments)
        show_table(("start (s)", "  end (s)", "label"), times)
        kinds = counted(len(found.segments.labels), "group")
        remark(f"{counted(len(found.boundaries) + 1, 'segment')} in {kinds}.")
    remark(*found.notes)


def _listed(text: str | None) -> list[str]:
    return [] if text is None else [part.strip() for part in text.split(",")]
