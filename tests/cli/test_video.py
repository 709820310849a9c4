"""`surgeme track` and `surgeme.track`, and a video as a trial."""

import json
import shutil

import cv2
import numpy as np
import pandas as pd
import pytest

import surgeme
from surgeme.io.pictures import read_mask, write_picture
from surgeme.io.points import read_shapes, write_points
from surgeme.io.video import open_video
from surgeme.io.video.writer import write_video
from surgeme.simulate.guidewire import SimulatedWire

CLIP = SimulatedWire(seed=3, skill=0.9, collisions=1, target="left_subclavian")
TRUTH = CLIP.truth
COLUMNS = ["frame", "time", "x", "y", "confidence", "status"]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clip")
    write_video(folder / "wire.mp4", CLIP, preset="ultrafast")
    write_picture(folder / "lumen.png", CLIP.lumen)
    write_picture(folder / "small.png", CLIP.lumen[::2, ::2])
    return folder


@pytest.fixture
def video(files, monkeypatch):
    monkeypatch.setenv("SURGEME_CACHE", str(files / "cache"))
    return files / "wire.mp4"


def errors(table):
    return np.linalg.norm(table[["x", "y"]].to_numpy() - TRUTH.tip, axis=1)


def test_a_video_gives_a_track_and_every_other_output(run, video, tmp_path):
    out, overlay, shapes, scene, lumen = (
        tmp_path / name for name in ("t.csv", "o.mp4", "s.csv", "scene.png", "l.png")
    )
    result = run(
        "track", video, "--out", out, "--lumen", "auto", "--overlay", overlay, "--json",
        "--save-shapes", shapes, "--save-scene", scene, "--save-lumen", lumen,
    )  # fmt: skip
    table, summary = pd.read_csv(out), json.loads(result.stdout)
    assert list(table) == [*COLUMNS, "wall_distance", "collision"]
    assert np.mean(errors(table) < 2) > 0.98
    assert (summary["frames"], summary["collisions"]) == (len(TRUTH), 1)
    assert [frame.time for frame in open_video(overlay)] == pytest.approx(TRUTH.time, abs=1e-3)
    assert read_shapes(shapes)[40][-1] == pytest.approx(TRUTH.tip[40], abs=2)
    assert np.median(np.abs(cv2.imread(scene, 0) - CLIP.background.astype(int))) <= 2
    assert np.mean(read_mask(lumen) == CLIP.lumen) > 0.99


def test_a_video_and_its_track_give_the_same_metrics(video, files, tmp_path):
    surgeme.track(video, tmp_path / "t.csv", lumen=files / "lumen.png")
    settings = {"pixel_size": 0.5}
    direct = surgeme.measure(video, settings=settings, lumen=files / "lumen.png")
    saved = surgeme.measure(tmp_path / "t.csv", settings=settings)
    for name in (
        "path_length",
        "speed_peaks",
        "dimensionless_jerk",
        "collisions",
        "tip_wall_distance",
    ):
        one, other = (t.set_index("metric").loc[name] for t in (direct, saved))
        assert (one.value, one.unit) == (pytest.approx(other.value, rel=1e-3), other.unit)
    true = np.linalg.norm(np.diff(TRUTH.tip, axis=0), axis=1).sum() * 0.5
    assert direct.set_index("metric").value["path_length"] == pytest.approx(true, rel=0.03)


def test_manual_marks_replace_the_trackers_and_their_files_are_kept(video, tmp_path):
    (x, y), points, shapes = TRUTH.tip[30].round() + 1, tmp_path / "p.csv", tmp_path / "s.csv"
    points.write_text(text := f"frame,x,y\n30,{x},{y}\n50,,\n")
    shapes.write_text(f"frame,x,y\n30,{x},{y}\n30,{x},300\n")
    table = surgeme.track(video, points=points, shapes=shapes, save_shapes=tmp_path / "out.csv")
    assert table.loc[30, ["x", "y", "status"]].tolist() == [x, y, "manual"]
    assert table.status[[29, 31, 50]].tolist() == ["tracked", "tracked", "lost"]
    drawn = read_shapes(tmp_path / "out.csv")[30]
    assert drawn == pytest.approx(np.linspace([x, 300], [x, y], 64), abs=0.01)
    assert points.read_text() == text


def test_a_track_is_kept_by_content_and_settings(files, tmp_path):
    def is_tracked_afresh(video, **options):
        calls = []
        surgeme.track(video, cache=tmp_path, progress=lambda *c: calls.append(c), **options)
        return bool(calls)

    video, hint = files / "wire.mp4", {"method": "ncc", "tip": tuple(TRUTH.tip[0])}
    assert is_tracked_afresh(video, **hint)
    assert not is_tracked_afresh(shutil.copy(video, tmp_path / "b.mp4"), lumen=CLIP.lumen, **hint)
    assert is_tracked_afresh(video, fps=10, **hint)
    write_video(tmp_path / "b.mp4", list(CLIP)[:5])
    assert is_tracked_afresh(tmp_path / "b.mp4", **hint)


def test_a_click_tracks_only_the_frames_around_it_whatever_came_before(tmp_path):
    def clicked(frames, cache):
        write_points(tmp_path / "p.csv", {n: tuple(long.truth.tip[n] + 1) for n in frames})
        totals = []
        table = surgeme.track(
            tmp_path / "v.mp4", points=tmp_path / "p.csv", cache=tmp_path / cache,
            progress=lambda task, done, total: totals.extend([total] * (done == 1)),
        )  # fmt: skip
        return table, totals

    long = SimulatedWire(seed=3, skill=0.3, seconds=10, pixel_size=0.8)
    write_video(tmp_path / "v.mp4", long, preset="ultrafast")
    assert clicked([20], "a")[1] == [200, 61]
    table, totals = clicked([20, 150], "a")
    assert totals == [81]
    assert clicked([20, 150], "a")[1] == []
    pd.testing.assert_frame_equal(table, clicked([20, 150], "b")[0])
    assert (clicked([150], "a")[0].status == "manual").sum() == 1
    assert len(list((tmp_path / "a").glob("*/*"))) == 2


def test_no_tip_is_taken_from_a_picture_that_the_decoder_made_up(video, tmp_path):
    raw = bytearray(video.read_bytes())
    raw[len(raw) // 2 : len(raw) // 2 + 200] = bytes(200)
    (tmp_path / "v.mp4").write_bytes(raw)
    table, damaged = surgeme.track(tmp_path / "v.mp4"), open_video(tmp_path / "v.mp4")
    assert len(list(damaged)) == len(table) > len(damaged.patched) > 0
    assert set(table.status[damaged.patched]) == {"lost"}
    assert table.status.iloc[-1] == "tracked"


def test_a_papers_tracker_leaves_collisions_empty_and_says_why(video):
    table = surgeme.track(video, method="lk", tip=tuple(TRUTH.tip[0]), lumen=CLIP.lumen)
    assert table.collision.isna().all()
    assert table.wall_distance.notna().any()
    assert any("needs the wire's shape" in note for note in table.attrs["notes"])


def test_a_video_with_no_wire_gives_no_track_and_no_metrics(run, tmp_path):
    write_video(tmp_path / "v.mp4", SimulatedWire(contrast=0, seconds=1))
    result = run("track", tmp_path / "v.mp4", "--out", tmp_path / "t.csv")
    assert set(pd.read_csv(tmp_path / "t.csv").status) == {"lost"}
    assert "No wire was found" in result.stderr
    result = run("metrics", tmp_path / "v.mp4")
    assert (result.exit_code, "no wire was found" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--lumen small.png", "192×160 pixels, but the picture is 384×320"),
        ("--empty small.png", "192×160 pixels, but the video is 384×320"),
        ("--lumen absent.png", "no such file"),
        ("--method nnc", "Did you mean 'ncc'"),
        ("--tip 5", "takes 2 numbers"),
        ("--tip 500,10", "outside the picture"),
        ("--method ncc --tip 5,5 --tip-frame 9000", "the last frame is"),
        ("--region 0,0,-5,5", "greater than 0"),
        ("--fps 0", "greater than 0"),
        ("--overlay wire.mp4", "also an input"),
        ("--overlay o.gif", "must end in .mp4"),
        ("--save-scene scene.txt", "must end in .png"),
        ("--save-shapes t.csv", "two outputs"),
        ("--save-lumen l.png", "no lumen to save"),
    ],
)
def test_bad_input_is_explained_and_writes_nothing(run, files, monkeypatch, options, cause):
    monkeypatch.chdir(files)
    result = run("track", "wire.mp4", "--out", "t.csv", *options.split())
    assert result.exit_code == 2
    assert cause in result.stderr
    assert not (files / "t.csv").exists()
