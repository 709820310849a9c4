import cv2
import numpy as np
import pytest
from scipy import ndimage

from surgeme.core.errors import Unmeasurable
from surgeme.io.pictures import read_mask
from surgeme.simulate.guidewire import SimulatedWire
from surgeme.vision.lumen import distance_map, lumen_from_outlines, lumen_from_threshold, sample
from surgeme.vision.walls import auto_lumen


def dice(one, other):
    return 2 * (one & other).sum() / (one.sum() + other.sum())


@pytest.fixture(scope="module")
def clip():
    return SimulatedWire(skill=1, collisions=0)


def test_distances_agree_with_scipy_and_the_edge_is_no_wall(clip):
    expected = ndimage.distance_transform_edt(clip.lumen)
    points = np.random.default_rng(0).uniform(0, 319, (500, 2))
    found = sample(distance_map(clip.lumen), points)
    assert found == pytest.approx(ndimage.map_coordinates(expected, points.T[::-1], order=1), 1e-4)
    assert sample(distance_map(clip.lumen), clip.truth.shape[0, 0]) == pytest.approx(24, abs=1)
    assert np.isnan(sample(expected, np.array([np.nan, 3])))


def test_overlapping_outlines_are_joined():
    squares = [[(x, 2), (x + 4, 2), (x + 4, 6), (x, 6)] for x in (1, 3)]
    lumen = lumen_from_outlines(squares, (10, 12))
    assert lumen[2:7, 1:8].all()
    assert lumen.sum() == 35


@pytest.mark.parametrize("bright", [False, True])
def test_a_threshold_takes_the_side_of_the_wire_within_its_region(clip, bright):
    picture, level = (255 - clip.background, 255 - 168) if bright else (clip.background, 168)
    lumen = lumen_from_threshold(picture, level, clip.truth.tip, [(192, 0), (383, 319)])
    assert not lumen[:, :192].any()
    assert dice(lumen[:, 192:], clip.lumen[:, 192:]) > 0.97


@pytest.mark.parametrize(
    "change",
    [
        lambda picture: picture,
        lambda picture: 255 - picture,
        lambda picture: picture * np.linspace(1, 0.65, 384),
        lambda picture: picture + np.random.default_rng(0).normal(0, 12, picture.shape),
    ],
    ids=["plain", "bright", "uneven light", "noisy"],
)
def test_auto_finds_the_walls_even_with_the_wire_in_the_picture(clip, change):
    picture = np.clip(change(list(clip)[-1].grey), 0, 255).astype(np.uint8)
    assert dice(auto_lumen(picture, clip.truth.tip, 3), clip.lumen) > 0.98


def test_auto_asks_for_a_mask_where_walls_are_lines_or_absent(clip):
    outline = np.full(clip.lumen.shape, 180, np.uint8)
    outline[np.abs(clip.phantom.clearance) < 0.7] = 160
    board = cv2.copyMakeBorder(outline[15:, 30:-30], 15, 0, 30, 30, cv2.BORDER_CONSTANT, value=20)
    for picture in (outline, board, np.full_like(outline, 99)):
        with pytest.raises(Unmeasurable, match="mask"):
            auto_lumen(picture, clip.truth.tip, 3)


def real_scene(data, picture, name):
    truth = np.genfromtxt(data / f"video/clips/{name}.truth.csv", delimiter=",", skip_header=1)
    return cv2.imread(data / "video/backgrounds" / picture, 0), truth[:, 2:4]


def test_auto_matches_the_authors_mask_of_a_real_phantom(data):
    mask = read_mask(data / "video/real/flat-aorta/vessel_mask.jpg")
    mask[:, :26] = mask[:, [26]]  # a false strip
    assert dice(auto_lumen(*real_scene(data, "flat.jpg", "flat"), 7), mask) >= 0.97


def test_auto_declines_a_real_transparent_phantom(data):
    with pytest.raises(Unmeasurable, match="mask"):
        auto_lumen(*real_scene(data, "camera.png", "camera"), 2)
