import csv
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from surgeme.core.errors import InputError
from surgeme.io.archive import read_archive, write_archive
from surgeme.io.atomic import replacing
from surgeme.io.export import as_cell, from_cell, write_csv
from surgeme.io.formats import read_recording
from surgeme.io.labels import read_labels
from surgeme.io.study import read_study


def study(folder, sheet, settings=None, encoding="utf-8"):
    (folder / "trials.csv").write_text(sheet, encoding)
    if settings is not None:
        (folder / "study.toml").write_text(settings, encoding)
    return read_study(folder)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_sheet_as_people_save_it(tmp_path, encoding):
    (tmp_path / "Données").mkdir()
    (tmp_path / "Données" / "A.csv").touch()
    first, second = study(
        tmp_path,
        "Study of 2024;;\n\n Trial ;SURGEON;Group;Rating;Completed;Motion;Force offset;Site\n"
        "a;007;Expert;12,5;Yes;données\\a.CSV;-1,5;Zürich\n;;;\nb;7;expert. ;;no;b.csv;;\n"
        "Total;;;12,5;;;;\n",
        'name = "Étude"\n[Motion]\nRate = 30\n',
        encoding,
    ).trials
    assert (first.surgeon, second.surgeon) == ("007", "7")
    assert first.group == second.group == "Expert"
    assert (first.rating, second.rating, second.completed) == (12.5, None, False)
    assert first.files["motion"].is_file()
    assert (first.settings.force.offset, second.settings.force.offset) == (-1.5, None)
    assert (first.settings.name, first.settings.motion.rate) == ("Étude", 30)
    assert first.extra == {"site": "Zürich"}


SHEET = "trial,surgeon,motion\na,1,a.csv\n"


@pytest.mark.parametrize(
    ("sheet", "settings", "message"),
    [
        ("trial,motion\na,a.csv\n", None, "no column 'surgeon'"),
        (SHEET + "A,2,b.csv\n", None, "line 3: trial 'A' is listed twice"),
        ("trial,surgeon,motion,rating\na,1,a.csv,good\n", None, "line 2: in column rating"),
        ("trial,surgeon,motion,completed\na,1,a.csv,maybe\n", None, "line 2.*yes or no"),
        (SHEET, "smothing = 3", "study.toml: unknown key 'smothing'. Did you mean 'smoothing'"),
        (SHEET, "pixel_size = 0,2", "line 1.*decimal point"),
        (SHEET, "pixel_size = -1", "pixel_size: should be greater than 0"),
        (SHEET, "version = 2", "version"),
    ],
)
def test_a_refusal_names_the_place(tmp_path, sheet, settings, message):
    with pytest.raises(InputError, match=message):
        study(tmp_path, sheet, settings)


def test_files_in_the_settings_are_relative_to_them(tmp_path):
    settings = study(tmp_path, SHEET, '[anatomy]\nlumen = "masks/a.png"').settings
    assert settings.anatomy.lumen == str(tmp_path / "masks" / "a.png")


def test_jigsaws_as_downloaded(jigsaws):
    suturing = read_study(jigsaws("Suturing"))
    assert len(suturing.trials) == 39
    assert "Suturing_H002" in suturing.notes[0]
    trial = suturing.trials[0]
    assert (trial.surgeon, trial.group, trial.order, trial.rating) == ("B", "novice", 1, 13)
    raw = np.loadtxt(trial.files["motion"])
    streams = read_recording(trial.files["motion"]).streams
    assert np.array_equal(streams["right"].channels["position"], 1000 * raw[:, 38:41])
    assert np.array_equal(streams["left"].channels["gripper"], raw[:, 75])
    first, last, label = trial.files["labels"].read_text().split()[:3]
    assert read_labels(trial.files["labels"])[0][:3] == (
        (int(first) - 1) / 30,
        int(last) / 30,
        label,
    )


@given(st.text("=+-@'\t a1", max_size=5))
def test_text_stays_text_in_a_spreadsheet(text):
    assert as_cell(text).lstrip(" ")[:1] not in list("=+-@\t")
    assert from_cell(as_cell(text)) == text


def test_numbers_stay_numbers_and_missing_is_empty(tmp_path):
    write_csv(tmp_path / "a.csv", ["a", "b", "c", "d"], [(-1.5, None, float("nan"), "=1+1")])
    with (tmp_path / "a.csv").open() as file:
        assert list(csv.reader(file))[1] == ["-1.5", "", "", "'=1+1"]


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(OSError, match="full"), replacing(tmp_path / "a") as scratch:
        scratch.write_text("ne")
        raise OSError("full")
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("a", "old")]


def test_an_archive_holds_no_code_and_knows_its_kind(tmp_path):
    path = tmp_path / "model"
    write_archive(path, "model", 2, {"weights": [np.arange(3)]})
    assert read_archive(path, "model", 2)["weights"][0].tolist() == [0, 1, 2]
    with pytest.raises(InputError, match="newer"):
        read_archive(path, "model", 1)
    with pytest.raises(InputError, match="is a model, but a track is needed"):
        read_archive(path, "track", 2)
    with zipfile.ZipFile(path) as good, zipfile.ZipFile(tmp_path / "bad", "w") as bad:
        bad.writestr("surgeme.json", good.read("surgeme.json"))
        with bad.open("0.npy", "w") as member:
            np.save(member, np.array([print], dtype=object))
    with pytest.raises(InputError, match="damaged"):
        read_archive(tmp_path / "bad", "model", 2)
