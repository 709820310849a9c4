import json

import numpy as np
import pandas as pd
import pytest

import surgeme
from surgeme.io.video.writer import write_video
from surgeme.simulate.drilling import TIP
from surgeme.simulate.drilling_study import write_study


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return write_study(tmp_path_factory.mktemp("drilling"), surgeons=3, repetitions=1, seconds=5)


def result(done):
    assert done.exit_code == 0, done.stderr
    return json.loads(done.stdout)


def test_the_published_pivot_calibration(run, data):
    folder = data / "devices/pivot"
    found = result(run("calibrate", *folder.iterdir(), "--json"))
    assert found["tip"] == pytest.approx([-14.473, 394.634, -7.407], abs=1e-3)
    assert found["pivot"] == pytest.approx([-804.742, -85.474, -2112.131], abs=1e-3)
    assert found["rms"] == pytest.approx(3.050, abs=1e-3)
    assert surgeme.calibrate(folder)["tip"] == pytest.approx(found["tip"])


def test_calibrating_from_a_recording(run, study):
    found = result(run("calibrate", study / "pivot.tsv", "--reject-outliers", "--json"))
    assert (found["tip"], found["unit"]) == (pytest.approx(TIP, abs=0.1), "mm")
    assert "tip = [-1" in run("calibrate", study / "pivot.tsv").stdout
    refused = run("calibrate", study / "ndi/S1-1.tsv")
    assert refused.exit_code == 2 and "--tool" in refused.stderr


def test_two_real_trackers_with_a_second_cut_from_one(run, data, tmp_path):
    header, *rows = (data / "devices/ndi/OT_19_09_Circle100.tsv").read_text().splitlines(True)
    (tmp_path / "cut.tsv").write_text("".join([header, *rows[20:]]))
    partner, plot = data / "devices/ndi/EM_19_09_Circle100.tsv", tmp_path / "check.svg"
    found = result(run("sync", partner, tmp_path / "cut.tsv", "--plot", plot, "--json"))
    assert (found["method"], found["shift"]) == ("correlation", pytest.approx(1.03, abs=0.05))
    assert "Correlation" in plot.read_text("utf-8")


def test_the_offset_that_sync_gives_is_the_one_a_trial_takes(run, study, tmp_path):
    poses, forces, settings = study / "ndi/S2-1.tsv", study / "ati/S2-1.csv", study / "study.toml"
    found = result(run("sync", poses, "--force", forces, "--settings", settings, "--json"))
    given = surgeme.read(poses, force=forces, settings={"force": {"offset": found["offset"]}})
    tapped = surgeme.read(poses, force=forces, settings=settings)
    assert given.streams["force"].time[0] == pytest.approx(tapped.streams["force"].time[0])
    done = run("sync", poses, forces, "--offset", 1, "--plot", tmp_path / "given.png")
    assert "+1.0000 s" in done.stdout and (tmp_path / "given.png").read_bytes()[1:4] == b"PNG"


def test_files_of_two_trials_are_refused(run, study):
    done = run("sync", study / "ndi/S1-1.tsv", study / "ati/S3-1.csv")
    assert done.exit_code == 2 and "S3-1.csv" in done.stderr


def test_video_against_force(tmp_path):
    def pressed(time):
        return np.exp(-0.5 * ((time[:, None] - [1.0, 1.7, 2.6]) / 0.1) ** 2).sum(axis=1)

    def pictures():
        for tip in np.minimum(120 * time, 150) + 40 * pressed(time - 2):
            picture = np.random.default_rng(round(tip)).normal(200, 2, (200, 320))
            picture[99:102, : round(tip)] = 40
            yield picture.astype(np.uint8)

    time, ticks = np.arange(180) / 30, np.arange(1400) / 200
    write_video(tmp_path / "wire.mp4", zip(time, pictures(), strict=True))
    forces = {"time": ticks, "fx (N)": pressed(ticks - 2.6) + 0.005 * np.sin(ticks**2 * 1e3)}
    pd.DataFrame(forces).to_csv(tmp_path / "force.csv", index=False)
    found = surgeme.sync(tmp_path / "wire.mp4", tmp_path / "force.csv")
    assert found["offset"] == pytest.approx(-0.6, abs=1 / 30)


def test_a_study_in_the_vendors_formats_is_analysed(run, study, tmp_path):
    assert run("analyze", study, "--out", tmp_path, "--jobs", 1).exit_code == 0
    rows = pd.read_csv(tmp_path / "metrics.csv").query("metric == 'mean_force'")
    force = rows.pivot(index="trial", columns="stage", values="value")
    # The actions press in this order only if the force clock was matched and its bias removed.
    assert (force["rough_boundary"] > 1.15 * force["obliteration"]).all()
    assert (force["obliteration"] > 1.3 * force["fine_boundary"]).all()


def test_and_its_actions_are_recognised(run, study, tmp_path):
    settings = tmp_path / "quick.toml"
    settings.write_text((study / "study.toml").read_text() + '[gestures]\neffort = "quick"\n')
    done = run("gestures", "evaluate", study, "--settings", settings, "--jobs", 1, "--json")
    assert result(done)["accuracy"] > 80
