"""A trial's files together, by the numbers that come out."""

import numpy as np
import pytest

import surgeme
from surgeme.core.errors import InputError

TIME = np.arange(201) / 100


def table(path, header, *columns, form="%.9f"):
    np.savetxt(path, np.transpose(columns), form, ",", header=header, comments="")
    return path


def stages(folder, rows):
    (folder / "stages.csv").write_text("start,end,label\n" + rows, "utf-8")
    return folder / "stages.csv"


def values(rows, metric):
    return rows[rows["metric"] == metric].set_index("stage")["value"]


@pytest.fixture
def motion(tmp_path):
    return table(tmp_path / "motion.csv", "time,x,y", 1.7e9 + TIME, 10 * TIME, 0 * TIME)


@pytest.mark.parametrize(("rate", "decimals"), [(30, 3), (30, 4), (120, 3), (120, 6), (29.97, 2)])
@pytest.mark.parametrize("lost", [[], [7, 20]])
def test_rounded_times_add_no_jerk(tmp_path, rate, decimals, lost):
    share = np.delete(np.linspace(0, 1, round(rate) + 1), lost)
    reach = 100 * (10 * share**3 - 15 * share**4 + 6 * share**5)
    time = (share * round(rate) / rate).round(decimals)
    rows = surgeme.measure(table(tmp_path / "a.csv", "time,x", time, reach), smoothing="none")
    assert values(rows, "dimensionless_jerk")["all"] == pytest.approx(360, rel=0.01)


def test_a_clock_that_really_jitters_is_kept(tmp_path):
    time = (TIME + np.random.default_rng(0).uniform(-0.003, 0.003, len(TIME))).round(3)
    rows = surgeme.measure(table(tmp_path / "a.csv", "time,x", time, time**2), smoothing="none")
    assert values(rows, "mean_acceleration")["all"] == pytest.approx(2, rel=1e-3)


def test_a_force_log_from_zero_starts_with_a_motion_as_long(tmp_path, motion):
    force = table(tmp_path / "force.csv", "time,fz", TIME, 1 + (TIME >= 1))
    recording = surgeme.read(motion, force=force, stages=stages(tmp_path, "0,.9,a\n1.1,2,b\n"))
    means = values(surgeme.measure(recording), "mean_force")
    assert (means["a"], means["b"]) == pytest.approx((1, 2))
    assert "taken to start together" in recording.notes[-1]


def test_a_stage_past_the_end_has_no_totals(tmp_path, motion):
    rows = surgeme.measure(motion, stages=stages(tmp_path, "0,1,−\n1,9,b\n"))
    paths = values(rows, "path_length")
    assert paths["−"] == pytest.approx(10, rel=1e-3) and np.isnan(paths["b"])


@pytest.mark.parametrize("rows", ["0,1000,a\n1000,2000,b\n", "0,1,a\n3,30,b\n30,60,c\n"])
def test_stages_in_another_unit_are_refused(tmp_path, motion, rows):
    with pytest.raises(InputError, match="Give times in seconds"):
        surgeme.read(motion, stages=stages(tmp_path, rows))


def test_too_many_labels_are_refused(tmp_path, motion):
    with pytest.raises(InputError, match="2,000 different labels"):
        surgeme.read(motion, stages=stages(tmp_path, "".join(f"0,1,{i}\n" for i in range(2001))))


@pytest.mark.parametrize("mark", "\t;,")
def test_an_elan_export_saved_again(tmp_path, motion, mark):
    (tmp_path / "elan").write_text(f'Tier{mark}{mark}"0.5"{mark}1.25{mark}pull\n')
    recording = surgeme.read(motion, stages=tmp_path / "elan")
    assert [segment[:3] for segment in recording.segments["stage"]] == [(0.5, 1.25, "pull")]


def test_choices_in_settings_have_any_case_but_names_keep_theirs(tmp_path, motion):
    (tmp_path / "trials.csv").write_text("trial,surgeon,motion\n-,-,\nt,007,motion.csv\n")
    (tmp_path / "study.toml").write_text('name = "Taps"\n[sync]\nmethod = "Taps"\n')
    study = surgeme.load_study(tmp_path)
    assert (study.settings.name, study.settings.sync.method) == ("Taps", "taps")
    assert [trial.surgeon for trial in study.trials] == ["007"]


def test_bridging_is_limited(tmp_path):
    time = (200 * np.arange(50)[:, None] + np.arange(12) / 1e4).ravel()
    with pytest.raises(InputError, match="smaller max_gap"):
        surgeme.measure(table(tmp_path / "a.csv", "time,x", time, time), settings={"max_gap": 1e3})


def test_a_typed_sheet_keeps_a_short_last_row_and_follows_windows_paths(tmp_path, motion):
    rows = "".join(f"{i},{i},motion.csv,{i},{20 + i % 2}\n" for i in range(12))
    last = f'12,12,"""D:\\Lab\\{tmp_path.name}\\Motion.csv""",1,9'
    (tmp_path / "trials.csv").write_text("trial,surgeon,motion,order,rating\n" + rows + last)
    trial = surgeme.load_study(tmp_path).trials[-1]
    assert trial.rating == 9 and trial.files["motion"].samefile(motion)
