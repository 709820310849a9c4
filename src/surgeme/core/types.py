"""Type aliases, and the two hooks through which analysis code reaches workers and the user."""

from collections.abc import Callable, Iterable
from os import PathLike
from typing import Any

from numpy.typing import NDArray

type Array = NDArray[Any]
type PathArg = str | PathLike[str]

#: Like the built-in `map`, in order; it may run the calls in other processes.
type Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]

#: Called with what is being done, the steps finished, and the total if known. It may raise to
#: cancel the work.
type Progress = Callable[[str, int, int | None], None]


def silent(task: str, done: int, total: int | None) -> None:
    """The progress hook that shows nothing."""
