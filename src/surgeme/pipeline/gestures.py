"""A trained recogniser's file."""

from surgeme.core.errors import InputError
from surgeme.core.types import PathArg
from surgeme.gestures.recogniser import Recogniser, pack, unpack
from surgeme.io.archive import read_archive, write_archive

_KIND, _VERSION = "gesture model", 1


def save_recogniser(recogniser: Recogniser, path: PathArg) -> None:
    write_archive(path, _KIND, _VERSION, pack(recogniser))


def load_recogniser(path: PathArg) -> Recogniser:
    """Open a gesture model that `train_gestures` wrote."""
    state = read_archive(path, _KIND, _VERSION)
    try:
        return unpack(state)
    except (KeyError, TypeError, ValueError, IndexError) as error:
        raise InputError(f"is a damaged {_KIND} ({error}). Train it again.", path) from None
