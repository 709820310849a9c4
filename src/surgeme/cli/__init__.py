"""The `surgeme` command. A module imports its analysis code only when one of its commands runs."""

import atexit
import gc
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from surgeme.core.errors import InputError
from surgeme.core.version import __version__

_MODULES = (
    "studies",
    "recordings",
    "video",
    "setup",
    "segment",
    "gestures",
    "skill",
    "review",
    "live",
)


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # the reader has seen enough, as `head` does
            raise
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            message = f"{place}{error.strerror or error}. Check the path, its rights and the disk."
        except InputError as error:
            message = str(error)
        typer.echo(f"Error: {message}", err=True)
        raise typer.Exit(2)


app = typer.Typer(
    cls=_Commands,
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for _name in _MODULES:
    app.add_typer(import_module(f"{__name__}.{_name}").app)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"surgeme {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Measure surgical skill from video, robot kinematics, tracker poses and force logs.

    Exit status: 0 done, 2 bad input, 3 done but some trials failed.

    Example: surgeme demo
    """


def main() -> None:
    # Importing pandas or Matplotlib makes many objects and no garbage; looking for it takes a
    # tenth of a short command's time, and as much again on the way out.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    app(prog_name="surgeme")
