from dataclasses import replace

import numpy as np
import pytest

from surgeme.core.errors import InputError
from surgeme.core.segments import Segment, Segments
from surgeme.gestures.labels import merged_names, true_codes


def test_a_merge_goes_by_the_gestures_numbers():
    assert merged_names(["G11", "G1", "G2", "G3", "G5", "G6", "G8"], "11234455") == {
        "G1": "G1+G2", "G2": "G1+G2", "G3": "G3", "G5": "G5+G6", "G6": "G5+G6", "G8": "G8",
    }  # fmt: skip


@pytest.mark.parametrize("merge", ["123", "1,1", {"G9": "G1"}])
def test_a_merge_that_cannot_be_meant_is_refused(merge):
    with pytest.raises(InputError, match="merge"):
        merged_names(["G1", "G2", "G3"], merge)


def test_breaks_taps_and_time_outside_the_task_have_no_code(strokes):
    segments = {
        "gesture": Segments([Segment(0, 4, "a"), Segment(4, 9, "b"), Segment(2, 3, "break")]),
        "tap": Segments([Segment(5, 6, "tap")]),
    }
    recording = replace(strokes(0), segments=segments, start=1, end=8)
    codes = true_codes(recording, np.arange(10.0), ["a", "b"])
    assert codes.tolist() == [-1, 0, -1, 0, 1, -1, 1, 1, -1, -1]
