"""Multi-frame DICOM. Only the tags named here are read, and none of them is about the patient."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from pydicom import Dataset, dcmread
from pydicom.encaps import get_frame
from pydicom.pixels import apply_color_lut, iter_pixels, pixel_array
from pydicom.uid import DeflatedExplicitVRLittleEndian, JPEGExtended12Bit, MPEGTransferSyntaxes
from pydicom.valuerep import DT

from surgeme.core.errors import InputError
from surgeme.core.types import Array
from surgeme.io.video.stack import StackVideo

_MAX_FRAMES = 1_000_000
_TAGS = """
    Rows Columns BitsStored NumberOfFrames PhotometricInterpretation BurnedInAnnotation
    FrameTime FrameTimeVector CineRate RecommendedDisplayFrameRate
    PixelSpacing ImagerPixelSpacing PixelAspectRatio EstimatedRadiographicMagnificationFactor
    DistanceSourceToDetector DistanceSourceToPatient
    SharedFunctionalGroupsSequence PerFrameFunctionalGroupsSequence
    RedPaletteColorLookupTableDescriptor RedPaletteColorLookupTableData
    GreenPaletteColorLookupTableData BluePaletteColorLookupTableData
"""


class DicomVideo(StackVideo):
    format = "dicom"

    def __init__(self, path: Path, fps: float | None) -> None:
        super().__init__(path)
        with _reading(path, "is damaged DICOM. Export it again."):
            self._tags = tags = dcmread(
                path, stop_before_pixels=True, specific_tags=[*_TAGS.split()]
            )
            self._source = self._pixel_source()
            self.set_size(int(tags.Columns), int(tags.Rows))
            self._count = count = int(tags.get("NumberOfFrames") or 1)
            if not 0 < count <= _MAX_FRAMES:
                raise InputError(f"claims {count} frames; the limit is {_MAX_FRAMES}.", path)
            times, stretch = self._times(count, fps), self._spacing()
        self.inverted = tags.get("PhotometricInterpretation") == "MONOCHROME1"
        if tags.get("BurnedInAnnotation") == "YES":
            self.note("The DICOM file says that text, maybe the patient's name, is in its pixels.")
        self.prepare(times, stretch)

    def stored(self, index: int, colour: bool) -> Array:
        syntax = self._tags.file_meta.TransferSyntaxUID
        problem = f"its frames ({syntax.name}) cannot be decoded. Export it again, uncompressed."
        with _reading(self.path, problem):
            if syntax == JPEGExtended12Bit and self._tags.BitsStored > 8:
                return _deep_jpeg(
                    get_frame(self._encapsulated, index, number_of_frames=self._count)
                )
            return self._coloured(pixel_array(self._source, index=index), colour)

    @cached_property
    def _encapsulated(self) -> bytes:
        return bytes(dcmread(self.path, specific_tags=["PixelData"]).PixelData)

    def in_turn(self, colour: bool) -> Iterator[Array]:
        frames = iter_pixels(self._source)
        with suppress(InputError):
            for _ in self.times:
                with _reading(self.path, "is damaged."):
                    values = self._coloured(next(frames), colour)
                yield values

    def _coloured(self, values: Array, colour: bool) -> Array:
        if self._tags.PhotometricInterpretation == "PALETTE COLOR":
            values = apply_color_lut(values, self._tags)
            values = (values >> 8 * (values.itemsize - 1)).astype(np.uint8)
        return values if colour or values.ndim == 2 else cv2.cvtColor(values, cv2.COLOR_RGB2GRAY)

    def _pixel_source(self) -> Path | Dataset:
        """The path, from which a frame is read at a time, unless the file is zipped as a whole."""
        syntax = self._tags.file_meta.TransferSyntaxUID
        if "Rows" not in self._tags:
            raise InputError("is DICOM with no pictures. Give the file of the run.", self.path)
        if syntax in MPEGTransferSyntaxes:
            raise InputError("wraps an MPEG video in DICOM. Export it as MP4.", self.path)
        return dcmread(self.path) if syntax == DeflatedExplicitVRLittleEndian else self.path

    def _times(self, count: int, fps: float | None) -> Array:
        own = _own_times(self._tags, count)
        if fps is not None:
            if own is not None and count > 1:
                self.note_overruled(fps, (count - 1) / own[-1])
            return np.arange(count) / fps
        if own is None:
            # The rate at which to replay a run need not be the one at which it was taken.
            shown = _positive(self._tags.get("RecommendedDisplayFrameRate"))
            raise self.no_rate(f", only to replay it at {shown[0]:g} a second" if shown else "")
        return own

    def _spacing(self) -> float:
        """Set the pixel size, and return a pixel's width over its height."""
        spacing = _positive(self._find("PixelSpacing", "PixelMeasuresSequence"), 2)
        detector = _positive(
            self._find("ImagerPixelSpacing", "FramePixelDataPropertiesSequence"), 2
        )
        if spacing and spacing != detector:  # equal values mean that it was not calibrated
            self.pixel_size = spacing[0]
        elif detector:
            magnification = self._magnification()
            self.pixel_size = detector[0] / (magnification or 1)
            self.note(
                f"The pixel size is the detector's over a magnification of {magnification:.3g}."
                if magnification
                else "The pixel size is the detector's, and the file gives no magnification: "
                "lengths are larger than in the vessel. Set pixel_size to correct them."
            )
        height, width = (
            spacing or detector or _positive(self._tags.get("PixelAspectRatio"), 2) or (1, 1)
        )
        return width / height

    def _magnification(self) -> float | None:
        if factor := _positive(self._tags.get("EstimatedRadiographicMagnificationFactor")):
            return factor[0]
        far = _positive(self._tags.get("DistanceSourceToDetector"))
        near = _positive(self._tags.get("DistanceSourceToPatient"))
        return far[0] / near[0] if far and near else None

    def _find(self, keyword: str, group: str) -> Any:
        """A tag from the top level or, in an enhanced file, from its functional group."""
        tags = self._tags
        holders = [tags]
        for name in ("SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence"):
            if tags.get(name):
                holders += tags.get(name)[0].get(group) or []
        return next((holder.get(keyword) for holder in holders if holder.get(keyword)), None)


def _deep_jpeg(data: bytes) -> Array:
    """pydicom reads lossy JPEG of 12 bits only through a GPL package. FFmpeg reads it too."""
    import av

    return av.CodecContext.create("mjpeg", "r").decode(av.Packet(data))[0].to_ndarray()


def _own_times(tags: Dataset, count: int) -> Array | None:
    """The first of the file's clocks that runs forward through all the frames."""
    if count == 1:
        return np.zeros(1)
    return next((t for t in _clocks(tags, count) if len(t) == count and all(np.diff(t) > 0)), None)


def _clocks(tags: Dataset, count: int) -> Iterator[Array]:
    steps = np.array(tags.get("FrameTimeVector") or [], float, ndmin=1) / 1e3
    # The vector should open with a 0 for the first frame, which some writers leave out.
    yield np.cumsum([0, *(steps[1:] if len(steps) == count else steps)])
    groups = tags.get("PerFrameFunctionalGroupsSequence") or []
    contents = [item for group in groups for item in group.get("FrameContentSequence") or []]
    for keyword in ("FrameReferenceDateTime", "FrameAcquisitionDateTime"):
        stamps: list[Any] = [DT(item.get(keyword)) for item in contents if item.get(keyword)]
        yield np.array([(stamp - stamps[0]).total_seconds() for stamp in stamps])
    if step := _positive(tags.get("FrameTime")):
        yield np.arange(count) * step[0] / 1e3
    if rate := _positive(tags.get("CineRate")):
        yield np.arange(count) / rate[0]


def _positive(value: Any, count: int = 1) -> list[float] | None:
    """A tag's numbers, if there are `count` and all make sense."""
    numbers = np.array(value or [], float, ndmin=1)
    usable = len(numbers) == count and all((numbers > 0) & np.isfinite(numbers))
    return numbers.tolist() if usable else None


@contextmanager
def _reading(path: Path, problem: str) -> Iterator[None]:
    """pydicom raises errors of many kinds, and they and its warnings may quote any field."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except Exception:
        raise InputError(problem, path) from None
