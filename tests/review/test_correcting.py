import csv

import numpy as np
import pytest
from playwright.sync_api import expect

import surgeme
from surgeme.io.pictures import read_mask
from surgeme.io.points import read_points, read_shapes
from surgeme.io.study import read_study
from surgeme.io.video.writer import write_video


def measured(folder, metric, trial="a"):
    rows = surgeme.analyze(folder, jobs=1).metrics
    return rows.query("trial == @trial and metric == @metric and kind == 'all'").value.iloc[0]


def test_a_corrected_tip_survives_reloading_and_changes_the_metrics(filmed, wire, serve, visit):
    tab = visit(serve(filmed))
    tab.open_trial("a")
    before = tab.metric("path_length").get_attribute("title")
    tip = wire.truth.tip[30] + (25, 0)
    tab.press("c")
    tab.go_to_frame(30)
    tab.press("t")
    tab.click(wire.size, tip)
    expect(tab.page.get_by_text("Corrected by hand")).to_be_visible()
    tab.go_to_frame(50)
    tab.press("h")
    tab.saved()

    tab.page.reload()
    tab.settle()
    tab.go_to_frame(30)
    expect(tab.page.get_by_text("Corrected by hand")).to_be_visible()
    tab.press("m")
    after = float(tab.metric("path_length").get_attribute("title"))
    assert abs(after - float(before)) > 1
    with tab.page.expect_download() as download:
        tab.page.get_by_role("link", name="Track (CSV)").click()
    rows = list(csv.DictReader(download.value.path().read_text().splitlines()))
    assert (rows[30]["status"], rows[50]["status"]) == ("manual", "lost")
    assert [float(rows[30][axis]) for axis in "xy"] == pytest.approx(tip, abs=0.8)
    # With no cache this tracks the video afresh.
    assert measured(filmed, "path_length") == pytest.approx(after)

    tab.press("Control+z Control+z")
    expect(tab.metric("path_length")).to_have_attribute("title", before)


def test_the_next_doubtful_frame_is_where_the_wire_vanishes(filmed, wire, serve, visit):
    empty = wire.truth.background
    frames = ((f.time, empty if 35 <= n < 45 else f.grey) for n, f in enumerate(wire))
    write_video(filmed / "a.mp4", frames, preset="ultrafast")
    tab = visit(serve(filmed))
    tab.open_trial("a")
    tab.go_to_frame(20)
    tab.press("c n")
    expect(tab.page.locator(".frame")).to_have_text("Frame 35")
    tab.click(wire.size, wire.truth.tip[35])
    tab.saved()
    assert list(read_points(read_study(filmed).trials[0].files["points"])) == [35]


def test_a_drawn_lumen_and_landmarks_are_measured_and_shared(filmed, wire, serve, visit):
    tab = visit(serve(filmed))
    tab.open_trial("a")
    expect(tab.metric("tip_wall_distance")).to_have_count(0)
    tab.press("c v")
    tab.click(wire.size, (100, 10), (370, 10), (370, 315), (100, 315))
    tab.press("Enter")
    tab.saved()
    tab.press("x")
    tab.click(wire.size, (90, 200), (150, 200), (150, 250), (90, 250))
    tab.press("Enter g")
    level = wire.truth.tip[25, 1]
    tab.click(wire.size, (200, level), (360, level))
    tab.answer("arch")
    tab.press("s")
    tab.click(wire.size, (20, 100), (220, 100))
    tab.answer("50")
    tab.press("a")
    tab.click(wire.size, (210, 60))
    tab.answer("carotid")
    tab.press("w")
    tab.click(wire.size, (270, 315), (272, 290), (270, 270))
    tab.press("Enter")
    tab.page.get_by_role("button", name="Share with").click()
    tab.page.get_by_role("button", name="Share", exact=True).click()
    expect(tab.page.get_by_text("Shared with 1 trial.")).to_be_visible()

    a, b = read_study(filmed).trials
    drawn = np.zeros(wire.lumen.shape, bool)
    drawn[10:316, 100:371], drawn[200:251, :151] = True, False
    assert np.mean(read_mask(a.files["lumen"]) != drawn) < 0.012  # a click is good to a pixel
    assert b.files["lumen"] == a.files["lumen"] and b.settings == a.settings
    assert b.settings.pixel_size == pytest.approx(0.25, rel=0.01)
    assert b.settings.anatomy.targets["carotid"].point == pytest.approx((210, 60), abs=0.8)
    assert read_shapes(a.files["shapes"])[0].shape == (3, 2) and "shapes" not in b.files
    x, y = wire.truth.tip.T
    clearance = np.nanmean(np.minimum.reduce([371 - x, y - 9, np.abs(316 - y)]))
    rows = surgeme.analyze(filmed, jobs=1).metrics.query("trial == 'b'").set_index("stage")
    distances = rows.query("metric == 'tip_wall_distance'").value
    assert distances["all"] == pytest.approx(0.25 * clearance, rel=0.08)
    assert "arch" in distances

    tab.press("Control+z")
    expect(tab.page.get_by_text("Undone: Share")).to_be_visible()
    assert "lumen" not in read_study(filmed).trials[1].files


def test_screen_corners_are_taken_in_any_order(filmed, wire, serve, visit):
    tab = visit(serve(filmed))
    tab.open_trial("a")
    tab.press("c r")
    corners = np.array([(10, 20), (370, 15), (375, 310), (15, 305)])
    tab.click(wire.size, *corners[[2, 0, 3, 1]])
    tab.saved()
    stored = read_study(filmed).trials[0].settings.video.corners
    assert np.abs(corners - stored).max() < 0.8


def test_a_clock_offset_moves_the_force(reaches, serve, visit):
    rows = "".join(f"{n / 20},{5 * (n == 40)}\n" for n in range(200))
    (reaches / "force.csv").write_text(f"time,fz (N)\n{rows}")
    sheet = "trial,surgeon,motion,force,force_offset,start\na,Ann,a.csv,force.csv,0,2.5\n"
    (reaches / "trials.csv").write_text(sheet)
    tab = visit(serve(reaches))
    tab.open_trial("a")
    expect(tab.metric("max_force")).to_have_text("0 N")
    tab.press("o")
    tab.page.get_by_label("Offset of the force", exact=True).fill("1")
    tab.press("Enter")
    tab.page.get_by_label("Offset of the force: later").click()
    tab.press("m")
    expect(tab.metric("max_force")).to_have_text("5 N")
    tab.saved()
    assert read_study(reaches).trials[0].settings.force.offset == pytest.approx(1.05)
