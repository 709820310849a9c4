"""Which lumen a trial has: the one given, or the one that its settings describe."""

from pathlib import Path

import numpy as np

from surgeme.core.errors import InputError, Unmeasurable
from surgeme.core.settings.anatomy import AnatomySettings
from surgeme.core.types import Array, PathArg
from surgeme.io.pictures import read_mask
from surgeme.vision.lumen import distance_map, lumen_from_outlines, lumen_from_threshold, sample
from surgeme.vision.walls import auto_lumen
from surgeme.vision.wire import Wire

#: A mask's file, the word `auto`, or an array that is true inside the vessel.
type LumenArg = PathArg | Array | None

_MAX_SIDE = 8192  # pixels, for outlines with no picture to bound them
_SAMPLES = 200  # of the wire, to say where it has been


def choose_lumen(
    given: LumenArg, anatomy: AnatomySettings, wire: Wire, background: Array | None
) -> Array | None:
    """None if no lumen is asked for; `Unmeasurable` if the one asked for cannot be had."""
    given = anatomy.lumen if given is None else given
    if isinstance(given, np.ndarray):
        lumen = _fitting(given.astype(bool), wire, background, None)
    elif given is not None and not _is_auto(given):
        lumen = _fitting(read_mask(given), wire, background, given)
    elif given is None and anatomy.outlines:
        lumen = lumen_from_outlines(anatomy.outlines, _canvas(anatomy, background))
    elif given is None and anatomy.threshold is None:
        return None
    elif background is None:
        raise Unmeasurable("there is no video to find the lumen in. Give a lumen mask")
    elif given is None and anatomy.threshold is not None:
        lumen = lumen_from_threshold(
            background, anatomy.threshold, _places(wire), anatomy.region, anatomy.inside
        )
    else:
        lumen = auto_lumen(background, _places(wire), wire.width)
    _require_wire_inside(lumen, wire)
    return lumen


def given_mask(given: LumenArg, anatomy: AnatomySettings, size: tuple[int, int]) -> LumenArg:
    """A mask read and checked at once, so that a wrong one does not cost a pass over a video."""
    given = anatomy.lumen if given is None else given
    if given is None or isinstance(given, np.ndarray) or _is_auto(given):
        return given
    return _sized(read_mask(given), size[::-1], given)


def _is_auto(given: PathArg) -> bool:
    """A sheet's cell arrives as a path in the study's folder."""
    return Path(given).name.strip().casefold() == "auto" and not Path(given).is_file()


def _sized(mask: Array, shape: tuple[int, ...], file: PathArg | None) -> Array:
    if mask.shape != shape:
        raise InputError(
            f"the lumen mask is {mask.shape[1]}×{mask.shape[0]} pixels, but the picture is "
            f"{shape[1]}×{shape[0]}. Paint it on the picture from `surgeme track --save-scene`.",
            file,
        )
    return mask


def _fitting(mask: Array, wire: Wire, background: Array | None, file: PathArg | None) -> Array:
    if mask.ndim != 2:
        raise InputError("a lumen must be an array of rows and columns, true inside the vessel.")
    if background is not None:
        return _sized(mask, background.shape, file)
    beyond = ((wire.tip < -1) | (wire.tip > mask.shape[::-1])).any(axis=1)
    if beyond.sum() > 0.05 * len(wire):
        raise InputError(
            f"the lumen mask is {mask.shape[1]}×{mask.shape[0]} pixels, and the tip goes beyond "
            "it. Give a mask of the size of the picture that was tracked, and check the unit and "
            "the pixel size.",
            file,
        )
    return mask


def _canvas(anatomy: AnatomySettings, background: Array | None) -> tuple[int, ...]:
    if background is not None:
        return tuple(background.shape)
    far = np.concatenate(anatomy.outlines).max(axis=0)
    if far.max() > _MAX_SIDE:
        raise InputError(f"anatomy.outlines: a point lies beyond {_MAX_SIDE}. Give them in pixels.")
    return tuple(max(int(side), 0) + 3 for side in far[::-1])


def _places(wire: Wire) -> Array:
    """Points that the wire has covered. Near the entry it may not yet be in the vessel."""
    rows = slice(None, None, len(wire) // _SAMPLES + 1)
    if wire.shape is None or not wire.shaped.any():
        return wire.tip[rows]
    shapes = wire.shape[rows][wire.shaped[rows]]
    return np.concatenate([wire.tip[rows], shapes[:, shapes.shape[1] // 3 :: 4].reshape(-1, 2)])


def _require_wire_inside(lumen: Array, wire: Wire) -> None:
    """An inverted or misplaced lumen would read as a trial spent pressing on the wall."""
    if lumen.all() or not lumen.any():
        covers = "the whole picture" if lumen.any() else "nothing"
        raise Unmeasurable(f"the lumen covers {covers}. Check its mask, outlines or threshold")
    outside = np.mean(sample(distance_map(~lumen), wire.tip) > wire.width) if len(wire) else 0
    if outside > 0.5:
        raise Unmeasurable(
            f"the tip is outside the lumen for {outside:.0%} of the time. Check that the lumen "
            "is the white part of its mask, and was drawn for this camera position"
        )
