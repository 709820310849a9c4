import csv
import json

import numpy as np
import pytest

import surgeme


def table(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_a_broken_trial_is_named_and_the_rest_are_analysed(run, plain_study, tmp_path):
    study = plain_study(tmp_path / "study")
    (study / "s0_trial1.csv").unlink()
    (study / "s1_trial1.csv").write_text("time,x,y\n0,1,oops\n1,2,3\n")
    before = {path: path.read_bytes() for path in study.iterdir()}
    result = run("analyze", study, "--out", tmp_path / "out", "--json")
    assert result.exit_code == 3
    failed = json.loads(result.stdout)["failed"]
    assert list(failed) == ["s0_trial1", "s1_trial1"]
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "s1_trial1.csv, line 2" in page and str(tmp_path) not in page
    assert len({row["trial"] for row in table(tmp_path / "out" / "metrics.csv")}) == 6
    assert {path: path.read_bytes() for path in study.iterdir()} == before


def test_a_study_with_no_usable_trial_is_bad_input(run, tmp_path):
    (tmp_path / "trials.csv").write_text("trial,surgeon,motion\na,1,gone.csv\n")
    result = run("analyze", tmp_path, "--out", tmp_path / "out")
    assert result.exit_code == 2 and "gone.csv: no such file" in result.stderr


@pytest.mark.parametrize(("task", "status", "trials"), [("Suturing", 3, 38), ("Knot_Tying", 0, 36)])
def test_jigsaws_gives_a_full_report(run, jigsaws, tmp_path, task, status, trials):
    assert run("analyze", jigsaws(task), "--out", tmp_path).exit_code == status
    rows = table(tmp_path / "metrics.csv")
    assert len({row["trial"] for row in rows}) == trials
    assert {row["kind"] for row in rows} == {"all", "gesture"}
    assert table(tmp_path / "comparisons.csv") and list((tmp_path / "figures").glob("*.svg"))
    assert 0 <= json.loads((tmp_path / "validation.json").read_text())["accuracy"] <= 100


def test_init_drafts_a_study_that_runs(run, reaches, write_table, tmp_path):
    time, position, _ = reaches(30)
    for name in ("Expert01_trial1", "Expert01_trial2", "Novice01_trial10"):
        write_table(tmp_path / "motion" / f"{name}.csv", "time,x,y,z", time, position)
        write_table(tmp_path / f"{name}_force.csv", "time,fx", time, np.sin(time))
    (tmp_path / "Expert01_trial1 stages.csv").write_text("start,end,label\n0,5,a\n")
    (tmp_path / "notes.txt").write_text("Recorded on a Monday.\n")
    result = run("init", tmp_path)
    assert result.exit_code == 0 and "guesses" in result.stdout
    first, _, last = surgeme.load_study(tmp_path).trials
    assert set(first.files) == {"motion", "force", "stages"}
    assert (last.surgeon, last.group, last.order) == ("Novice01", "novice", 10)
    assert not surgeme.analyze(tmp_path).failed
    assert "exists already" in run("init", tmp_path).stderr


def test_init_makes_no_surgeon_out_of_a_trial_number(reaches, write_table, tmp_path):
    for name in ("trial1", "trial2"):
        write_table(tmp_path / f"{name}.csv", "time,x,y,z", *reaches(30)[:2])
    assert any("Fill in each trial's surgeon" in note for note in surgeme.init(tmp_path))
    assert [row["surgeon"] for row in table(tmp_path / "trials.csv")] == ["", ""]


@pytest.mark.parametrize("kind", ["suturing", "drilling"])
def test_demo(run, tmp_path, kind):
    result = run("demo", "--kind", kind, "--out", tmp_path)
    assert result.exit_code == 0 and str(tmp_path / "report.html") in result.stdout
    assert "simulated" in (tmp_path / "report.html").read_text("utf-8").lower()


def test_demo_leaves_a_real_study_alone(run, plain_study, tmp_path):
    sheet = plain_study(tmp_path / "study", 1, 1) / "trials.csv"
    before = sheet.read_text()
    assert run("demo", "--kind", "suturing", "--out", tmp_path).exit_code == 2
    assert sheet.read_text() == before
