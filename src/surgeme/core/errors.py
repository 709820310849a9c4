"""The errors that Surgeme raises on purpose."""

from collections.abc import Iterable
from difflib import get_close_matches
from os import PathLike


class InputError(ValueError):
    """Input that cannot be used. The message gives the cause and the remedy."""

    def __init__(
        self, message: str, file: str | PathLike[str] | None = None, line: int | None = None
    ) -> None:
        place = "" if file is None else f"{file}: " if line is None else f"{file}, line {line}: "
        super().__init__(place + message)


class Unmeasurable(Exception):
    """A value that this recording cannot give. The message is the reason shown to the user."""


def suggest(word: str, known: Iterable[str]) -> str:
    """The remedy for a mistyped name: the nearest known one, or else all of them."""
    names = list(known)
    nearest = get_close_matches(word.lower(), names, n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(names)}."
