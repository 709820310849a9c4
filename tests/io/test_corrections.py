import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from surgeme.api.review import correct, corrections, undo
from surgeme.core.errors import InputError
from surgeme.io.corrections import DATABASE, FOLDER
from surgeme.io.corrections.editor import Editor
from surgeme.io.corrections.store import Author, Conflict, Store
from surgeme.io.labels import read_labels
from surgeme.io.pictures import read_mask
from surgeme.io.study import read_study

ROWS = [["trial", "surgeon", "rating", "motion"], ["a", "Ann", 3, "a.csv"], ["b", "", 4, "b.csv"]]


@pytest.fixture
def study(tmp_path):
    (tmp_path / "trials.csv").write_text("".join(",".join(map(str, r)) + "\n" for r in ROWS))
    return tmp_path


def editor(folder):
    return Editor(read_study(folder, corrected=False))


def contents(folder):
    files = (p for p in folder.rglob("*") if p.is_file() and FOLDER not in p.parts)
    return {path: path.read_bytes() for path in files}


def test_a_workbook_is_corrected_without_being_changed(tmp_path):
    book = openpyxl.Workbook()
    for row in ROWS:
        book.active.append(row)
    book.save(tmp_path / "trials.xlsx")
    before = contents(tmp_path)
    assert read_study(tmp_path).trials[1].problem and not (tmp_path / FOLDER).exists()
    correct(tmp_path, "b", surgeon=" ann ", rating=None, rating_kl=7, force_offset=-0.5)
    a, b = read_study(tmp_path).trials
    assert (b.surgeon, b.problem, b.rating, b.ratings) == ("Ann", None, None, {"kl": 7})
    assert (a.settings.force.offset, b.settings.force.offset) == (None, -0.5)
    correct(tmp_path, "b", reset=["rating"])
    assert read_study(tmp_path).trials[1].rating == 4
    assert contents(tmp_path) == before


def test_jigsaws_is_corrected_without_being_changed(jigsaws, tmp_path, run):
    folder = shutil.copytree(jigsaws("Knot_Tying"), tmp_path / "task")
    before, name = contents(folder), read_study(folder).trials[0].name
    correct(folder, name, labels=[(1, 3.5, "G1")])
    [listed] = json.loads(run("corrections", folder, "--json").stdout)
    assert str(read_study(folder).trials[0].files["labels"]) == listed["file"]
    assert "labels (1 trial)" in read_study(folder).notes[-1]
    assert undo(folder, name) == "Set labels"
    assert read_study(folder).trials[0].files["labels"].parent.name == "transcriptions"
    assert contents(folder) == before and corrections(folder).empty


@given(st.lists(st.sampled_from(["undo", "redo", 1, 2, 3]), max_size=10))
def test_undo_and_redo_walk_the_history(tmp_path_factory, steps):
    store = Store(tmp_path_factory.mktemp("store") / DATABASE)
    history, at = [None], 0
    for step in steps:
        if step in ("undo", "redo"):
            store.step("page", step == "redo", None, bool)
            at = min(at + 1, len(history) - 1) if step == "redo" else max(at - 1, 0)
        else:
            store.edit("page", "Edit", {("a", "rating"): str(step)}, None, bool)
            if history[at] != str(step):
                history, at = [*history[: at + 1], str(step)], at + 1
        assert store.read()[1].get("a", {}).get("rating") == history[at]


def test_an_edit_or_undo_never_overwrites_unseen_work(study):
    own, cell = editor(study), ("a", "rating")
    own.edit("study", "First", {cell: 1}, author=Author("one", 0))
    own.edit("study", "Second", {cell: 2}, author=Author("one", 0))
    with pytest.raises(Conflict):
        own.edit("study", "Stale", {("b", "rating"): 9, cell: 9}, author=Author("two", 1))
    with pytest.raises(Conflict):
        own.step("study", False, Author("two", 1))
    own.edit("ratings", "Informed", {cell: 5}, author=Author("two", 2))
    with pytest.raises(Conflict, match="another page"):
        own.step("study", False)
    assert [trial.rating for trial in read_study(study).trials] == [5, 4]


@pytest.mark.parametrize("label", ["a;b;c;d", 'say "x", y', "=1+1", "'quoted", "縫合", "#1", "NA"])
def test_labels_come_back_as_typed(study, label):
    correct(study, "a", labels=[(0, 1.5, label), (1.5, 2, label)])
    found = read_labels(read_study(study).trials[0].files["labels"])
    assert [segment[:3] for segment in found] == [(0, 1.5, label), (1.5, 2, label)]


def test_files_are_tidied_away_and_come_back_with_undo(study):
    (study / "study.toml").write_text('[anatomy]\nlumen = "auto"\n')
    mask = np.random.default_rng(0).random((12, 20)) > 0.5
    correct(study, "a", lumen=mask)
    correct(study, "a", lumen=None)
    a, b = read_study(study).trials
    assert "lumen" not in a.files and not a.settings.anatomy.has_lumen
    assert b.settings.anatomy.has_lumen
    editor(study).tidy()
    assert list((study / FOLDER / "files").iterdir()) == []
    undo(study, "a")
    assert np.array_equal(read_mask(read_study(study).trials[0].files["lumen"]), mask)


def test_work_on_a_renamed_trial_is_kept_and_named(study):
    correct(study, "a", rating=9)
    (study / "trials.csv").write_text("trial,surgeon,motion\nz,Ann,a.csv\n")
    assert read_study(study).notes == (
        "Manual work is kept, but not used, for trials no longer listed: a.",
    )
    with pytest.raises(InputError, match="no trial 'b'"):
        correct(study, "b", rating=1)


def test_a_process_that_dies_within_an_edit_leaves_the_one_before(study):
    correct(study, "a", rating=9)
    path = study / FOLDER / DATABASE
    script = (
        "import os, pathlib, sys; from surgeme.io.corrections.store import Store;"
        "Store(pathlib.Path(sys.argv[1])).edit("
        "'page', 'Edit', {('a', 'rating'): '1' * 10**7}, None, lambda _: os._exit(9))"
    )
    assert subprocess.run([sys.executable, "-c", script, path], check=False).returncode == 9
    assert path.stat().st_size > 10**6  # it had begun to write
    assert read_study(study).trials[0].rating == 9


def test_a_newer_or_damaged_store_is_refused(study):
    correct(study, "a", rating=9)
    path = study / FOLDER / DATABASE
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(InputError, match="newer Surgeme"):
        read_study(study)
    path.write_bytes(b"not a database" * 100)
    with pytest.raises(InputError, match="damaged"):
        read_study(study)
