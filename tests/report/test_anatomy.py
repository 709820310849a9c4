"""A small simulated study, from its pixels to the report's pictures of the anatomy."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure

from surgeme.io.study import read_study
from surgeme.pipeline.analysis import measure_study
from surgeme.report.figures.scene import draw_collisions, draw_path
from surgeme.report.gallery import Gallery
from surgeme.report.page import render
from surgeme.report.sections.anatomy import context
from surgeme.report.style import house_style
from surgeme.simulate.guidewire_study import write_study
from surgeme.skill.features import feature_table
from surgeme.skill.table import metric_table
from surgeme.vision.lumen import distance_map, sample

NINE = """duration path_length collisions speed_peaks slope_variation_x slope_variation_y
    max_force mean_force vascular_difficulty"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return measure_study(read_study(write_study(tmp_path_factory.mktemp("study"), surgeons=2)))


def section(results):
    with house_style():
        found = context(results, gallery := Gallery())
        return found and render("anatomy.html", **found), gallery.pictures


def with_scenes(results, change):
    trials = [replace(r, scene=replace(r.scene, **change(n))) for n, r in enumerate(results.trials)]
    return replace(results, trials=tuple(trials))


def test_videos_and_force_logs_give_the_guidewire_papers_nine_features(results):
    assert not results.failed
    table = metric_table(results.metrics, results.study.trials, results.catalogue)
    features, missing = feature_table(table, ["guidewire"])
    assert ([column.metric for column in features.columns], missing) == (NINE.split(), [])
    assert set(results.metrics.stage) == {"all", "descending aorta", "arch"}


def test_the_section_has_paths_by_stage_contacts_by_group_and_the_targets(results):
    html, pictures = section(results)
    assert "descending aorta" in pictures["anatomy-paths"].svg
    assert "novice, 4 trials" in pictures["anatomy-contacts"].svg
    assert "Distance to the wall (mm)" in pictures["anatomy-contacts"].svg
    assert "brachiocephalic" in html


def test_millimetres_are_drawn_back_at_their_pixels(results):
    result = max(results.trials, key=lambda r: len(r.segments["collision"]))
    axes = Figure().subplots()
    draw_path(axes, result, {})
    draw_collisions(axes, [result])
    path, crosses = (line.get_xydata() for line in axes.lines)
    assert path[-1] == pytest.approx(result.scene.targets[result.trial.target], abs=6)
    assert len(crosses) == len(result.segments["collision"]) > 0
    assert (sample(distance_map(result.scene.lumen), crosses) < 4).all()


def test_contacts_are_not_pooled_over_a_phantom_that_was_moved(results):
    lumen = results.trials[0].scene.lumen
    moved = with_scenes(results, lambda n: {"lumen": np.roll(lumen, 30 * (n < 3), axis=1)})
    assert "5 trials of 8" in section(moved)[1]["anatomy-contacts"].caption


def test_with_no_lumen_the_paths_stay_and_the_reason_is_given(results):
    html, pictures = section(with_scenes(results, lambda n: {"lumen": None, "why_no_lumen": "<a>"}))
    assert list(pictures) == ["anatomy-paths"]
    assert "No lumen: &lt;a&gt;" in html
