"""`surgeme track`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from surgeme.cli.console import progress_bar, remark, say, show_json
from surgeme.cli.options import Json, Lumen, SettingsFile
from surgeme.core.errors import InputError
from surgeme.core.words import counted

app = typer.Typer()


def _option(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=text)


@app.command()
def track(
    video: Annotated[
        Path, Argument(metavar="VIDEO", help="A video, a DICOM run, or a folder of pictures.")
    ],
    out: Annotated[Path, _option("CSV", "The track to write, a row per frame.")],
    lumen: Lumen = None,
    screen: Annotated[
        bool, Option("--screen", help="The video shows a filmed monitor: rectify it to 720x576.")
    ] = False,
    fps: Annotated[float | None, _option("N", "Frames a second, for a folder of pictures.")] = None,
    overlay: Annotated[Path | None, _option("MP4", "Also draw the track on the video.")] = None,
    method: Annotated[
        str | None, _option("NAME", "auto, or the papers' shi-tomasi, lucas-kanade or ncc.")
    ] = None,
    tip: Annotated[str | None, _option("X,Y", "Hint: the tip in frame 0 or --tip-frame.")] = None,
    tip_frame: Annotated[int | None, _option("N", "The frame of --tip, from 0.")] = None,
    entry: Annotated[str | None, _option("X,Y", "Hint: where the wire comes into view.")] = None,
    region: Annotated[str | None, _option("X,Y,W,H", "Hint: where to look.")] = None,
    empty: Annotated[Path | None, _option("PICTURE", "Hint: the phantom with no wire.")] = None,
    corners: Annotated[
        str | None, _option("X,Y,...", "The screen's four corners, clockwise from top left.")
    ] = None,
    threshold: Annotated[float | None, _option("GREY", "The grey level, for shi-tomasi.")] = None,
    interlace: Annotated[
        str | None, _option("FIELD", "top, bottom or none, if the file's own flag is wrong.")
    ] = None,
    points: Annotated[Path | None, _option("CSV", "Manual tips, as frame,x,y.")] = None,
    shapes: Annotated[Path | None, _option("CSV", "Drawn shapes, a row per point.")] = None,
    save_shapes: Annotated[Path | None, _option("CSV", "Write the wire's shapes.")] = None,
    save_scene: Annotated[
        Path | None, _option("PNG", "Write a picture to paint a mask on.")
    ] = None,
    save_lumen: Annotated[Path | None, _option("PNG", "Write the lumen that was used.")] = None,
    cache: Annotated[Path | None, _option("DIR", "Keep tracks here, and reuse them.")] = None,
    settings: SettingsFile = None,
    json: Json = False,
) -> None:
    """Track a guidewire or catheter in a video, with no clicks.

    Positions are pixels of the picture as a player shows it, from the top left.

    Example: surgeme track trial.mp4 --out trial.csv --lumen lumen.png --overlay check.mp4
    """
    from surgeme.api.video import track_cache, video_trial
    from surgeme.pipeline.track_files import Outputs, track_to_files

    trial = video_trial(
        video, settings, points, shapes, method=method, fps=fps, screen=screen or None,
        tip=_numbers("--tip", tip, 2), tip_frame=tip_frame, entry=_numbers("--entry", entry, 2),
        region=_numbers("--region", region, 4), corners=_corners(corners), empty=empty,
        threshold=threshold, interlace=interlace,
    )  # fmt: skip
    outputs = Outputs(out, overlay, save_shapes, save_scene, save_lumen)
    outputs.check([settings])
    with progress_bar() as progress:
        summary = track_to_files(trial, outputs, lumen, track_cache(cache), progress).summary
    remark(*summary["notes"])
    if json:
        show_json(summary)
        return
    seen = summary["frames"] - summary["lost"]
    say(f"The tip was seen in {seen:,} of {counted(summary['frames'], 'frame')}.")
    if summary["collisions"] is not None:
        say(f"{counted(summary['collisions'], 'collision')} with the wall.")
    say(*(f"Wrote {path}" for path in outputs if path))


def _numbers(option: str, text: str | None, count: int) -> list[float] | None:
    if text is None:
        return None
    try:
        numbers = [float(n.strip("()[]")) for n in text.replace(",", " ").replace(";", " ").split()]
    except ValueError:
        numbers = []
    if len(numbers) != count:
        raise InputError(f"{option} takes {count} numbers with commas between, not '{text}'.")
    return numbers


def _corners(text: str | None) -> list[list[float]] | None:
    numbers = _numbers("--corners", text, 8)
    return None if numbers is None else [numbers[i : i + 2] for i in range(0, 8, 2)]
