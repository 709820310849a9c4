"""Single pictures and masks."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from surgeme.core.errors import InputError
from surgeme.core.frames import MAX_PIXELS
from surgeme.core.types import Array, PathArg
from surgeme.io.atomic import replacing

_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "WEBP", "PPM", "GIF")
_DEEP = ("I", "F")  # the first letter of Pillow's modes with over 8 bits
_LABELS = 8  # a mask with no more levels than this holds labels, not soft edges


def read_mask(path: PathArg) -> Array:
    """True where a mask is painted: white or a colour on black, or anything on transparency."""
    with _opened(path) as image:
        image = ImageOps.exif_transpose(image)
        if image.mode[0] in _DEEP:
            paint = np.asarray(image).astype(float)
        else:
            rgba = np.asarray(image.convert("RGBA"))
            paint = np.maximum.reduce([rgba[..., i] for i in range(3)]) * (rgba[..., 3] / 255)
            if not paint.any():
                paint = rgba[..., 3].astype(float)
    low, high = paint.min(), paint.max()
    if low == high:
        raise InputError("is all one shade. Paint the inside of the vessel white on black.", path)
    level = (paint - low) / (high - low)
    if len(np.unique(level)) <= _LABELS and np.mean(level == 0) > np.mean(level[level > 0] < 0.05):
        return np.asarray(level > 0)
    if np.mean(abs(level - 0.5) < 0.3) > 0.15:
        raise InputError(
            "looks like a photograph, not a mask. Paint the inside of the vessel white on black.",
            path,
        )
    return np.asarray(level > 0.5)


def picture_format(path: PathArg) -> str:
    """The format for an output's name. Call it before long work, to refuse a bad name early."""
    name = Image.registered_extensions().get(Path(path).suffix.lower())
    if name is None or name not in _FORMATS:
        raise InputError("a picture's name must end in .png, .jpg, .tif or .bmp.", path)
    return name


def write_picture(path: PathArg, picture: Array) -> None:
    """Save a grey or RGB picture in 8 bits, or a mask, in the format that the name implies."""
    image = Image.fromarray(picture * np.uint8(255) if picture.dtype == bool else picture)
    with replacing(path) as scratch:
        image.save(scratch, picture_format(path))


def count_pages(path: PathArg) -> int:
    """The frames in a TIFF stack; other pictures are one frame, whatever previews they carry."""
    with _opened(path) as image:
        return getattr(image, "n_frames", 1) if image.format == "TIFF" else 1


def read_page(path: PathArg, page: int, colour: bool) -> Array:
    """One page of a picture file, at the depth that it was stored in."""
    with _opened(path) as image:
        image.seek(page)
        mode = "RGB" if colour and image.mode not in ("1", "L", "LA") else "L"
        image.draft(mode, None)  # a JPEG then decodes its luma alone
        ImageOps.exif_transpose(image, in_place=True)
        return np.asarray(image if image.mode[0] in _DEEP else image.convert(mode))


def grey_window(samples: Iterable[Array]) -> tuple[float, float]:
    """The values to show as black and white, so that a whole video has one scale.

    A few dead or hot pixels are left out, and the margin keeps a thin wire, which may be the
    darkest thing in view, from being cut off with them.
    """
    values = np.concatenate([sample[::2, ::2].ravel() for sample in samples]).astype(float)
    values = values[np.isfinite(values)]
    if not len(values):
        return 0.0, 1.0
    least, low, high, most = np.percentile(values, [0, 0.1, 99.9, 100])
    margin = (high - low) / 2 or np.inf
    least, most = max(least, low - margin), min(most, high + margin)
    room = (most - least) / 16 or 1.0
    return float(least - room), float(most + room)


def to_bytes(values: Array, window: tuple[float, float]) -> Array:
    """Deep values in 8 bits, with the ends of `window` as black and white."""
    black, white = window
    scaled = (values.astype(np.float32) - black) * (255 / (white - black)) + 0.5
    return np.fmin(np.fmax(scaled, 0), 255).astype(np.uint8)


@contextmanager
def _opened(path: PathArg) -> Iterator[Image.Image]:
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield image
    except FileNotFoundError:
        raise InputError("no such file. Give the path of a picture.", path) from None
    except Image.DecompressionBombError:
        raise InputError(f"has over {MAX_PIXELS >> 20} megapixels. Scale it down.", path) from None
    except OSError, ValueError, SyntaxError, EOFError, TypeError:
        raise InputError(
            "is not a picture, or is damaged. Save it as PNG, JPEG, TIFF or BMP.", path
        ) from None
