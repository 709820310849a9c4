import numpy as np
import pytest
from playwright.sync_api import expect

import surgeme
from surgeme.api.review import correct, least_certain
from surgeme.api.segment import segment
from surgeme.io.labels import read_labels
from surgeme.io.study import read_study
from surgeme.simulate.suturing_study import write_study

SECOND = " Shift+ArrowRight" * 2  # at 20 Hz


def stored(folder, column="labels", trial=0):
    path = read_study(folder).trials[trial].files.get(column)
    return [own[:3] for own in read_labels(path)] if path else []


def test_labels_can_be_undone_after_the_server_is_killed(reaches, launch, visit):
    process, url = launch(reaches)
    tab = visit(url)
    tab.open_trial("a")
    tab.press("l" + SECOND * 2 + " n")
    tab.answer("reach")
    tab.press(SECOND + " n")
    tab.answer("grasp")
    tab.press(SECOND + " i" + SECOND * 2 + " 1")
    tab.saved()
    whole = [(0, 2, "reach"), (2, 3, "grasp"), (4, 6, "reach")]
    assert stored(reaches) == whole
    tab.press("Home" + SECOND + " s 2")
    tab.saved()
    process.kill()
    process.wait()
    tab.press("Delete")
    expect(tab.page.get_by_role("alert")).to_contain_text("Not saved. Surgeme has stopped")

    tab = visit(launch(reaches)[1])
    tab.open_trial("a")
    assert stored(reaches) == [(0, 1, "reach"), (1, 2, "grasp"), *whole[1:]]
    tab.press("Control+z Control+z")
    expect(tab.page.get_by_text("Undone: Split")).to_be_visible()
    assert stored(reaches) == whole
    tab.press("Control+Shift+z")
    expect(tab.page.get_by_text("Redone: Split")).to_be_visible()
    rows = surgeme.analyze(reaches).metrics.query("metric == 'duration' and stage == 'reach'")
    assert (rows.occurrences.item(), rows.value.item()) == (3, pytest.approx(4 / 3))


def test_segments_are_moved_joined_and_deleted(reaches, serve, visit):
    correct(reaches, "a", stages=[(1, 3, "in"), (3, 5, "turn"), (7, 8, "out")])
    tab = visit(serve(reaches))
    tab.open_trial("a")
    tab.press("l k")
    for keys, expected in [
        ("ArrowDown" + SECOND + " ]", [(1, 2, "in"), (2, 5, "turn"), (7, 8, "out")]),
        (SECOND * 4 + " [", [(1, 2, "in"), (2, 5, "turn"), (6, 8, "out")]),
        (". .", [(1, 2, "in"), (2, 5, "turn"), (6.1, 8.1, "out")]),
        ("ArrowUp ,", [(1, 1.95, "in"), (1.95, 4.95, "turn"), (6.1, 8.1, "out")]),
        ("j", [(1, 1.95, "in"), (1.95, 8.1, "turn")]),
        ("ArrowUp Delete", [(1.95, 8.1, "turn")]),
        (SECOND * 3 + " i" + SECOND + " b", [(1.95, 4, "turn"), (4, 5, "break"), (5, 8.1, "turn")]),
    ]:
        tab.press(keys)
        tab.saved()
        assert stored(reaches, "stages") == expected
    box = tab.page.get_by_label("Timeline:").bounding_box()
    start, end = np.interp([8.1, 9], [0, 10], [132, box["width"] - 48])
    tab.page.mouse.move(start, box["y"] + 36)
    tab.page.mouse.down()
    tab.page.mouse.move(end, box["y"] + 36)
    tab.page.mouse.up()
    expect(tab.page.locator("#undo")).to_have_attribute("title", "Undo: Move an edge of “turn”")
    assert stored(reaches, "stages")[-1][1] == pytest.approx(9, abs=0.02)


def test_suggestions_count_only_once_accepted(tmp_path, serve, visit):
    write_study(tmp_path, surgeons=2, repetitions=2, stitches=1, force=False)
    trials = read_study(tmp_path).trials
    for trial in trials[1:]:
        correct(tmp_path, trial.name, labels=[])
    tab = visit(serve(tmp_path))
    tab.open_trial(trials[0].name)
    tab.press("l r")
    expect(tab.page.get_by_text("trained on 1 trial")).to_be_visible()
    tab.press("u")
    unsure = least_certain(tmp_path).trial[0]
    expect(tab.page.locator("#place strong")).to_have_text(unsure)
    row = [trial.name for trial in trials].index(unsure)
    expect(tab.page.get_by_text("to check")).to_be_visible()
    tab.settle()
    assert stored(tmp_path, trial=row) == []
    tab.press("Enter")
    tab.saved()
    assert len(stored(tmp_path, trial=row)) == 1
    tab.press("a")
    tab.saved()
    accepted = read_labels(read_study(tmp_path).trials[row].files["labels"])
    truth = read_labels(trials[row].files["labels"])
    time = np.arange(truth[0].start, truth[-1].end, 0.1)
    assert not accepted.predicted
    assert np.mean(accepted.codes(time, truth.labels) == truth.codes(time, truth.labels)) > 0.5

    tab.press("k p")
    expect(tab.page.get_by_text("to check")).to_be_visible()
    tab.press("Home n")
    tab.answer("opening")
    tab.saved()
    first = segment(trials[row].files["motion"]).boundaries[0]
    assert stored(tmp_path, "stages", row) == [(0, pytest.approx(first), "opening")]


def test_an_answer_that_breaks_off_is_told_as_a_stopped_server(reaches, serve, visit):
    tab = visit(serve(reaches))
    tab.open_trial("a")
    tab.page.evaluate("""() => {
        const start = (stream) => stream.error(new TypeError("network error"));
        window.fetch = async () => new Response(new ReadableStream({ start }));
    }""")
    tab.press("l" + SECOND + " n")
    tab.answer("reach")
    expect(tab.page.get_by_role("alert")).to_contain_text("Surgeme has stopped")
