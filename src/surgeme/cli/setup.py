"""The set-up commands: calibrate and sync."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from surgeme.cli import options as o
from surgeme.cli.console import progress_bar, remark, say, show_json

app = typer.Typer()


@app.command()
def calibrate(
    files: Annotated[
        list[Path],
        Argument(metavar="FILE...", help="Recordings, 4 × 4 matrices, or a folder of those."),
    ],
    tool: Annotated[
        str | None, Option(metavar="NAME", help="The tool that pivots, if there are several.")
    ] = None,
    reference: Annotated[
        str | None, Option(metavar="NAME", help="A marker that is fixed to the divot.")
    ] = None,
    reject_outliers: Annotated[
        bool, Option("--reject-outliers", help="Leave out poses in which the tip slipped.")
    ] = False,
    settings: o.SettingsFile = None,
    format: o.Format = None,
    json: o.Json = False,
) -> None:
    """Find a tool's tip by pivot calibration.

    Record the tool while you swivel it with its tip in a divot.

    Example: surgeme calibrate pivot.tsv
    """
    from surgeme.api import setup

    found = setup.calibrate(
        files, settings=settings, tool=tool, reference=reference, reject_outliers=reject_outliers,
        format=format,
    )  # fmt: skip
    if found["warning"]:
        remark(found["warning"])
    if json:
        return show_json(found)
    unit = "(unit unknown)" if found["unit"] == "unknown" else found["unit"]
    tip, pivot = (", ".join(f"{value:.7g}" for value in found[key]) for key in ("tip", "pivot"))
    return say(
        f"Tip:   {tip} {unit}, uncertain by about {found['uncertainty']:.2g}",
        f"Pivot: {pivot}",
        f"RMS:   {found['rms']:.4g} over {found['used']} poses ({found['rejected']} rejected)",
        f"\nTo use it, put this in study.toml:\n[pose]\ntip = [{tip}]",
    )


@app.command()
def sync(
    file: o.File,
    other: Annotated[
        Path | None, Argument(metavar="[OTHER]", help="A force log, a second tracker or a video.")
    ] = None,
    force: o.Force = None,
    master: o.Master = None,
    method: Annotated[
        str | None, Option(metavar="taps|correlation", help="Else taps first, then correlation.")
    ] = None,
    offset: Annotated[
        float | None, Option(metavar="SECONDS", help="Plot this offset and search for none.")
    ] = None,
    max_shift: Annotated[
        float | None, Option(metavar="SECONDS", help="The most that the two starts can differ.")
    ] = None,
    plot: Annotated[
        Path | None,
        Option("--plot", "--out", metavar="PNG", help="Draw the match; SVG and PDF work too."),
    ] = None,
    rate: o.Rate = None,
    settings: o.SettingsFile = None,
    json: o.Json = False,
) -> None:
    """Find the offset between two devices' clocks.

    Example: surgeme sync poses.tsv forces.csv --plot check.png
    """
    from surgeme.api import setup
    from surgeme.core.errors import InputError

    seconds = [path for path in (other, force, master) if path is not None]
    if len(seconds) != 1:
        raise InputError("Give two files, as in: surgeme sync poses.tsv forces.csv")
    with progress_bar() as progress:
        found = setup.sync(
            file, seconds[0], settings=settings, method=method, offset=offset,
            max_shift=max_shift, rate=rate, plot=plot, progress=progress,
        )  # fmt: skip
    if json:
        return show_json(found)
    say(
        f"Offset: {found['offset']:+.4f} s, to add to the clock of {seconds[0].name}",
        f"Shift:  it starts {abs(found['shift']):.3f} s "
        f"{'before' if found['shift'] < 0 else 'after'} {file.name}",
    )
    if found["drift_ppm"] is not None:
        say(f"Drift:  {found['drift_ppm']:+.0f} ppm")
    if found["taps"]:
        count = sum(map(len, found["taps"]))
        say(f"Match:  {count} taps, which agree to {1e3 * found['residual']:.0f} ms")
    if found["correlation"] is not None:
        say(
            "Match:  r = {correlation:.2f}; next best {next_best_correlation:.2f}".format_map(found)
        )
    return remark(*found["notes"], *([f"Wrote {plot}."] if plot else []))
