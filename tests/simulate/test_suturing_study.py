import numpy as np

from surgeme.io.formats import read_recording
from surgeme.io.study import read_study
from surgeme.simulate.suturing_study import write_study


def test_the_study_reads_back_with_two_arms_ratings_and_names(tmp_path):
    steps = []
    write_study(tmp_path, progress=lambda *a: steps.append(a), surgeons=3, repetitions=2)
    study = read_study(tmp_path)
    assert steps[-1][1:] == (6, 6)
    assert [t.group for t in study.trials[::2]] == ["novice", "intermediate", "expert"]
    assert (np.diff([t.rating for t in study.trials[::2]]) > 0).all()
    assert {"rater1", "rater2", "flow"} <= study.trials[0].ratings.keys()
    assert study.label_names["G2"] == "positioning the needle"
    streams = read_recording(study.trials[0].files["motion"]).streams
    assert list(streams) == ["left", "right"]
    assert streams["left"].channels.keys() == {"position", "orientation", "gripper", "force"}
    assert streams["left"].unit("position") == "mm"


def test_the_seed_alone_decides_the_files(tmp_path):
    def backwards(function, items):
        return [function(item) for item in items[::-1]][::-1]

    def written(name, *args):
        folder = write_study(tmp_path / name, *args, surgeons=2, repetitions=1, stitches=1)
        return (folder / "motion" / "S2-1.csv").read_bytes()

    assert written("a", 1) == written("b", 1, backwards) != written("c", 2)
