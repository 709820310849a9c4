from dataclasses import replace

import numpy as np
import pytest

from surgeme.core.errors import InputError
from surgeme.core.recording import Recording
from surgeme.core.scene import Scene
from surgeme.core.segments import Segment, Segments
from surgeme.core.settings import Settings
from surgeme.core.stream import Stream
from surgeme.core.study import Trial
from surgeme.io.pictures import write_picture
from surgeme.pipeline.anatomy import add_anatomy, wall_columns
from surgeme.simulate.guidewire import SimulatedWire

CLIP = SimulatedWire(seed=2, skill=0.5, collisions=2, shake=1)
TUBE = [[0, 10], [120, 10], [120, 30], [0, 30]]


def trial(pixel_size=None, target=None, files=None, **anatomy):
    settings = Settings(pixel_size=pixel_size, anatomy=anatomy)
    return Trial("a", target=target, files=files or {}, settings=settings)


def filmed(scale=1.0, unit="px"):
    channels = {"position": CLIP.truth.scene_tip * scale, "shape": CLIP.truth.scene_shape * scale}
    stream = Stream(CLIP.time, channels, dict.fromkeys(channels, unit))
    return Recording({"tip": stream}, scene=Scene(background=CLIP.background))


def tabled(*stops, unit="px"):
    """A tip alone that takes ten seconds from each x to the next, along y = 15."""
    time = np.arange(100 * (len(stops) - 1) + 1) / 10
    x = np.interp(time / 10, range(len(stops)), stops)
    position = np.column_stack([x, np.full_like(x, 15)])
    return Recording({"probe": Stream(time, {"position": position}, {"position": unit})})


def gate(x):
    return [[x, 0], [x, 40]]


def stages(recording):
    return [(round(s.start, 3), round(s.end, 3), s.label) for s in recording.segments["stage"]]


def test_every_source_of_a_lumen_gives_the_same_collisions(tmp_path):
    write_picture(tmp_path / "lumen.png", CLIP.lumen)
    results = [
        add_anatomy(filmed(), trial(files={"lumen": tmp_path / "lumen.png"})),
        add_anatomy(filmed(), trial(files={"lumen": tmp_path / "Auto"})),
        add_anatomy(filmed(), trial(lumen="auto")),
        add_anatomy(filmed(), trial(threshold=168)),
        add_anatomy(filmed(), trial(lumen="missing.png"), lumen=CLIP.lumen),
    ]
    assert [len(result.segments["collision"]) for result in results] == [2] * 5


def test_millimetres_scale_distances_and_change_no_event():
    pixels = add_anatomy(filmed(), trial(), 3, CLIP.lumen)
    scaled = add_anatomy(filmed(0.5, "mm"), trial(pixel_size=0.5), 3, CLIP.lumen)
    assert scaled.segments == pixels.segments
    for name in ("wall_distance", "shape_wall_distance"):
        one, other = pixels.streams["tip"], scaled.streams["tip"]
        assert other.channels[name] == pytest.approx(one.channels[name] / 2)
        assert (one.unit(name), other.unit(name)) == ("px", "mm")


def test_a_plain_table_has_distances_and_contacts_but_no_collisions():
    result = add_anatomy(tabled(0, 100), trial(outlines=[TUBE], contact_distance=7))
    assert result.streams["probe"].channels["wall_distance"] == pytest.approx(6)
    assert len(result.segments["contact"]) == 1
    assert "collision" not in result.segments


def test_track_columns_are_in_the_scene_and_empty_where_lost():
    tip = CLIP.truth.tip.copy()
    tip[:3] = np.nan
    columns = wall_columns(replace(CLIP.truth, tip=tip), Settings(), CLIP.lumen)
    true = CLIP.phantom.clearance_at(CLIP.truth.scene_tip)
    assert np.isnan(columns["wall_distance"][:3]).all()
    assert np.quantile(np.abs(columns["wall_distance"] - true)[3:], 0.9) < 1
    colliding = CLIP.collision_spans.codes(CLIP.time, ["collision"]) + 1
    assert np.mean(columns["collision"] == colliding) > 0.95
    tip_only = replace(CLIP.truth, shape=CLIP.truth.shape * np.nan)
    assert np.isnan(wall_columns(tip_only, Settings(), CLIP.lumen)["collision"]).all()


def test_collisions_that_a_wide_mask_hides_are_noted():
    wide = CLIP.phantom.clearance > -4
    found = add_anatomy(filmed(), trial(), lumen=wide)
    assert not found.segments["collision"]
    assert "Not counted as collisions: 2 times" in found.notes[0]
    assert not add_anatomy(filmed(), trial(), lumen=CLIP.lumen).notes
    mended = add_anatomy(filmed(), trial(contact_distance=8), lumen=wide)
    assert (len(mended.segments["collision"]), mended.notes) == (2, ())


def test_a_mask_of_the_wrong_size_is_refused():
    with pytest.raises(InputError, match="192×160 pixels, but the picture is 384×320"):
        add_anatomy(filmed(), trial(), lumen=CLIP.lumen[::2, ::2])
    with pytest.raises(InputError, match="goes beyond"):
        add_anatomy(tabled(0, 100), trial(), lumen=np.eye(50))


@pytest.mark.parametrize(
    ("recording", "anatomy", "lumen", "reason"),
    [
        (filmed(), {}, ~CLIP.lumen, "outside the lumen"),
        (filmed(), {"threshold": 255}, None, "whole picture"),
        (tabled(0, 100), {}, "auto", "no video"),
        (tabled(0, 100, unit="mm"), {"outlines": [TUBE]}, None, "pixel_size"),
    ],
)
def test_a_lumen_that_cannot_be_right_gives_a_reason_and_no_number(
    recording, anatomy, lumen, reason
):
    result = add_anatomy(recording, trial(**anatomy), lumen=lumen)
    assert reason in result.scene.why_no_lumen
    assert reason in result.notes[-1]
    assert all("wall_distance" not in stream.channels for stream in result.streams.values())


def test_stages_start_at_the_first_crossing_and_going_back_restarts_none():
    gates = {"valve": gate(80), "arch": gate(25), "end": gate(90), "side": [[40, 20], [40, 40]]}
    result = add_anatomy(tabled(0, 50, 0, 100), trial(gates=gates, first_stage="entry"))
    assert stages(result) == [(0, 5, "entry"), (5, 28, "arch"), (28, 29, "valve")]
    assert "side" in result.notes[0]


def test_a_gate_passed_unseen_is_told_by_the_shaft():
    recording = filmed()
    first = np.argmax(CLIP.truth.scene_tip[:, 1] < 160)
    late = recording.with_stream("tip", recording.streams["tip"].take(slice(first, None)))
    (stage,) = add_anatomy(late, trial(gates=CLIP.phantom.gates)).segments["stage"]
    assert stage[:2] == (CLIP.time[first], CLIP.time[-1])


def test_a_stages_file_wins_over_gates():
    given = tabled(0, 100).with_segments("stage", Segments([Segment(1, 2, "mine")]))
    assert stages(add_anatomy(given, trial(gates={"arch": gate(25)}))) == [(1, 2, "mine")]


def test_difficulty_comes_from_geometry_a_number_or_a_word():
    targets = {"A": {"diameter": 10, "distance": 70, "angle": 90}, "b": 2, "c": "hard"}
    anatomy = trial(targets=targets).settings.anatomy
    assert [anatomy.difficulty(name) for name in "abcd"] == [6, 2, None, None]
    assert [anatomy.level(name) for name in "abcd"] == ["high", "low", "hard", None]
    assert add_anatomy(tabled(0, 9), trial(target="a", targets=targets)).scene.difficulty == 6
    assert "no 'd'" in add_anatomy(tabled(0, 9), trial(target="d", targets=targets)).notes[0]


@pytest.mark.parametrize(
    ("anatomy", "message"),
    [
        ({"targets": {"a": {"diameter": 3}}}, "distance and angle"),
        ({"lumen": "auto", "threshold": 9}, "only one"),
        ({"outlines": [[[0, 0], [1, 1]]]}, "three points"),
        ({"gates": {"g": [[1, 1], [1, 1]]}}, "different points"),
    ],
)
def test_unusable_settings_are_refused(anatomy, message):
    with pytest.raises(ValueError, match=message):
        trial(**anatomy)
