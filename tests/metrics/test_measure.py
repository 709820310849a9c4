import numpy as np
import pytest
from pytest import approx

import surgeme
from surgeme.metrics import registry

TIME = np.arange(301) / 30
LINE = np.outer(TIME, [3, 4])


def test_a_repeated_label_is_averaged_and_never_joined(rows_of):
    rows = rows_of(TIME, stages=[(0, 1, "a"), (1, 6, "b"), (6, 9, "a")], stage="a", position=LINE)
    assert (rows["duration"].value, rows["duration"].occurrences) == (2, 2)
    assert rows["path_length"].value == approx(10)
    assert rows["path_length"].kind == "stage"


def test_stages_add_up_to_the_whole(reaches, values_of):
    time, position, _ = reaches(30, noise=0.1)
    stages = [(0, 5.51, "a"), (5.51, 17, "b")]
    whole, a, b = (values_of(time, None, stages, s, position=position) for s in ("all", "a", "b"))
    for name in ("duration", "path_length", "idle_time", "submovements"):
        assert a[name] + b[name] == approx(whole[name])


def test_a_break_counts_for_nothing(values_of):
    force = np.where((TIME > 2.5) & (TIME < 3.5), 50.0, 1.0)[:, None]
    values = values_of(TIME, stages=[(2, 4, "break")], position=LINE, force=force)
    assert (values["duration"], values["elapsed_time"]) == (8, 10)
    assert (values["path_length"], values["max_force"]) == approx((40, 1))


def recording():
    return surgeme.Recording({"tool": surgeme.Stream(TIME, {"position": LINE}, {"position": "mm"})})


def test_an_added_metric_gets_a_row_with_its_unit():
    @surgeme.metric(unit="{position}")
    def reach(window):
        return window.values("position")[:, 0].max()

    row = surgeme.measure(recording(), metrics=[reach]).set_index("metric").loc["reach"]
    assert (row["value"], row["unit"]) == (30, "mm")


def test_an_added_metric_that_fails_is_missing_with_the_cause():
    broken = surgeme.metric("broken", unit="")(lambda window: 1 / 0)
    table = surgeme.measure(recording(), metrics=[broken]).set_index("metric")
    assert "ZeroDivisionError" in table.loc["broken", "reason"]
    assert table.loc["path_length", "value"] == approx(50)


def test_a_name_cannot_be_taken_twice():
    with pytest.raises(surgeme.InputError, match="Two metrics are named 'duration'"):
        surgeme.measure(recording(), metrics=[surgeme.metric("duration", unit="s")(len)])


def test_an_entry_point_adds_a_metric(tmp_path, monkeypatch):
    (tmp_path / "lab_metrics.py").write_text(
        "import surgeme\n"
        "@surgeme.metric(unit='s')\n"
        "def half_time(window): return window.duration / 2\n"
    )
    (info := tmp_path / "lab-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: lab\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[surgeme.metrics]\nhalf = lab_metrics:half_time\n")
    monkeypatch.syspath_prepend(tmp_path)
    registry.installed.cache_clear()
    try:
        assert surgeme.measure(recording()).set_index("metric").loc["half_time", "value"] == 5
    finally:
        registry.installed.cache_clear()
