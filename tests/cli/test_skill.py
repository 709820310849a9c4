import json
import subprocess
import sys

import pandas as pd
import pytest

from surgeme.simulate import guidewire_study, suturing_study


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    suturing_study.write_study(folder, surgeons=6, repetitions=2, stitches=2)
    sheet = pd.read_csv(folder / "trials.csv")
    sheet.drop(columns="labels").to_csv(folder / "trials.csv", index=False)
    return folder


def test_train_then_score(run, study, tmp_path):
    model, trial = tmp_path / "model", study / "motion" / "S1-1.csv"
    assert "Rating: validated" in run("skill", "train", study, "--out", model).stdout
    scored = run("score", trial, "--model", model, "--out", tmp_path / "sheet.html", "--json")
    found = json.loads(scored.stdout)
    assert found["rating_interval"][0] < found["rating"] < found["rating_interval"][1]
    assert found["feedback"][0]["title"] in (tmp_path / "sheet.html").read_text("utf-8")
    assert "no ground for certification" in run("score", trial, "--model", model).stdout
    declined = run("score", trial, "--model", model, "--end", 12, "--json")
    assert (declined.exit_code, json.loads(declined.stdout)["rating"]) == (0, None)
    code = (
        "import sys; from surgeme.api.skill import score; score(*sys.argv[1:]);"
        "sys.exit(bool({'pandas', 'matplotlib', 'sklearn'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", code, trial, model, tmp_path / "b.html"], check=True)


@pytest.mark.parametrize("split", ["surgeon", "repetition", "65/35"])
def test_evaluate_gives_the_contracts_keys_and_warns_of_a_leaky_split(run, study, split):
    figures = json.loads(run("skill", "evaluate", study, "--split", split, "--json").stdout)
    for key in ("accuracy", "spearman", "mae"):
        assert len(figures[f"{key}_interval"]) == 2
        assert {type(figures[key]), type(figures[f"{key}_chance"])} == {float}
    assert len(figures["expert_against_novice"]["results"]) == 4
    assert any("both sides" in note for note in figures["notes"]) == (split != "surgeon")


def test_progress_and_reliability(run, study):
    assert "Benchmarks" in run("skill", "progress", study, "--surgeon", "S2").stdout
    assert len(json.loads(run("skill", "progress", study, "--json").stdout)["cohort"]) == 6
    assert "Raters rater1, rater2: ICC" in run("skill", "reliability", study).stdout


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (("evaluate", "--split", "surgeons"), "Did you mean 'surgeon'"),
        (("evaluate", "--task", "sutures"), "Did you mean 'suturing'"),
        (("evaluate", "--split", "specimen"), "has no specimen"),
        (("progress", "--surgeon", "nobody"), "no surgeon 'nobody'"),
    ],
)
def test_bad_input_gets_a_remedy(run, study, arguments, remedy):
    result = run("skill", *arguments, study)
    assert result.exit_code == 2
    assert remedy in result.stderr


def test_a_trial_that_cannot_be_read_is_named_and_the_rest_are_used(run, study, tmp_path):
    sheet = study / "broken.csv"
    sheet.write_text(
        (study / "trials.csv").read_text("utf-8").replace("S1-1.csv", "no.csv"), "utf-8"
    )
    result = run("skill", "train", sheet, "--out", tmp_path / "model", "--json")
    assert (result.exit_code, list(json.loads(result.stdout)["failed"])) == (3, ["S1-1"])


def test_a_video_is_scored_with_the_lumen_and_settings_in_the_model(run, tmp_path):
    folder = guidewire_study.write_study(tmp_path / "study", surgeons=1)
    assert run("skill", "train", folder, "--out", tmp_path / "model", "-j", 1).exit_code == 0
    for name in ("lumen.png", "study.toml"):
        (folder / name).unlink()
    files = [next(iter(sorted((folder / kind).iterdir()))) for kind in ("force", "video")]
    found = json.loads(run("score", *files, "--model", tmp_path / "model", "--json").stdout)
    rows = {(row["metric"], row["stage"]): row for row in found["measurements"]}
    assert rows["tip_wall_distance", "arch"]["unit"] == "mm"
    assert rows["max_force", "all"]["reference"]
    assert "trained on this trial" in " ".join(found["notes"])
