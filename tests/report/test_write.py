"""Small studies on disk, through the whole pipeline, to the files that a user gets."""

import base64
import csv
import html
import json
import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from surgeme.core.segments import Segment, Segments
from surgeme.io.study import read_study
from surgeme.pipeline.analysis import measure_study
from surgeme.report.sections.gestures import transition_rates
from surgeme.report.write import write_report
from surgeme.skill.comparisons import COLUMNS

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


def people(count, groups=("novice", "expert"), **cells):
    """Rows of a trials sheet. Novices take twice as long."""
    return [
        {"surgeon": f"S{i}", "group": groups[i % len(groups)], "rating": 10 + i, **cells}
        for i in range(count)
    ]


def measure(folder, rows, settings=""):
    """Keys that start with an underscore shape the recording, and stay out of the sheet."""
    rng, sheet = np.random.default_rng(0), []
    for i, row in enumerate(rows):
        length = rng.uniform(3, 4) * (2 if row.get("group") == "novice" else 1)
        time = np.arange(0, length, 1 / row.get("_rate", 30))
        path = row.get("_size", 20) * np.sin(np.outer(time, rng.uniform(1, 2, 2)))
        header = "time,x{0},y{0}".format(row.get("_unit", " (mm)"))
        if not row.get("_missing"):
            table = np.column_stack([time, path])
            np.savetxt(folder / f"{i}.csv", table, "%.5f", ",", header=header, comments="")
        cells = {key: value for key, value in row.items() if key[0] != "_"}
        for column in ("labels", "stages"):
            if labels := row.get(f"_{column}"):
                lines = "".join(f"{t},{t + 1},{label}\n" for t, label in enumerate(labels))
                (folder / f"{i}-{column}.csv").write_text(f"start,end,label\n{lines}", "utf-8")
                cells[column] = f"{i}-{column}.csv"
        sheet.append({"trial": f"T{i}", "motion": f"{i}.csv", **cells})
    with (folder / "trials.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(key for row in sheet for key in row)))
        writer.writeheader()
        writer.writerows(sheet)
    (folder / "study.toml").write_text(settings, "utf-8")
    return measure_study(read_study(folder))


def words(results, out):
    """What a reader sees of the page."""
    page = write_report(results, out).read_text("utf-8")
    text = html.unescape(re.sub("<[^>]+>", " ", page.partition("<body>")[2]))
    text = " ".join(text.split())
    assert not re.search(r"\b(nan|inf|None(?! was))\b|no (significant )?difference", text)
    return text


@pytest.fixture(scope="module")
def usual(tmp_path_factory):
    folder = tmp_path_factory.mktemp("usual")
    rows = people(12, _labels=["G1", "G2", "G1"], _stages=["arch", "valve"])
    rows += [{**rows[0], "completed": "no"}, {**rows[1], "_missing": True}]
    results = measure(folder, rows, '[label_names]\nG1 = "reaching"')
    return results, folder / "out", words(results, folder / "out")


def test_findings_come_first_in_plain_words(usual):
    findings = usual[2].partition("Each surgeon gives one value")[0]
    assert "Do the groups differ? Yes." in findings
    assert re.search(r"Duration: lower for expert than for novice, with a median of 3\.", findings)
    assert "1 trial could not be measured: T13" in findings
    assert "unfinished: 1 of 7 (novice) and 0 of 6 (expert)" in findings


def test_the_methods_say_what_was_done(usual):
    methods = usual[2].rpartition("We analysed")[2]
    for fact in (
        "12 finished trials by 12 surgeons",
        "4 Hz",
        "Mann–Whitney",
        "Holm",
        "label_names",
    ):
        assert fact in methods
    assert "Wilcoxon" not in methods


def test_the_page_needs_no_other_file_and_its_figures_are_kept_as_svg(usual):
    page = (usual[1] / "report.html").read_text("utf-8")
    addresses = re.findall('(?:src|href)="([^"#][^"]*)"', page)
    inside = {base64.b64decode(a.removeprefix("data:image/svg+xml;base64,")) for a in addresses}
    files = {path.stem: path.read_bytes() for path in (usual[1] / "figures").glob("*.svg")}
    assert inside == set(files.values())
    assert set(files) >= {
        "box-plots", "box-plots-by-stage", "ratings", "paths", "speed-profiles", "gesture-ribbons",
        "gesture-transitions", "clusters-groups", "confusion", "correlation-with-duration",
    }  # fmt: skip


def test_the_tables_on_disk_hold_the_results(usual):
    results, out, _ = usual
    with (out / "comparisons.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert tuple(rows[0]) == COLUMNS and len(rows) == len(results.comparisons)
    assert (rows[0]["metric"], rows[0]["n_a"], rows[-1]["n_a"]) == ("duration", "6", "")
    assert float(rows[0]["p"]) == pytest.approx(2 / 924)
    validation = json.loads((out / "validation.json").read_text("utf-8"))
    assert validation["accuracy"] == results.validation["accuracy"] > 80


def test_the_manual_names_every_column_and_key(usual):
    manual = (Path(__file__).parents[2] / "docs/report.md").read_text("utf-8")
    validation = usual[0].validation
    classified, clustered = validation["classification"][0], validation["clustering"][0]
    parts = [
        validation,
        classified,
        *classified["models"],
        clustered,
        clustered["methods"]["k-means"],
    ]
    assert [key for part in (COLUMNS, *parts) for key in part if f"`{key}`" not in manual] == []


def test_gestures_are_counted_with_their_transitions(usual):
    results, _, text = usual
    assert "G1: reaching 24 2 2 G2 12 1 1" in text and "None was predicted" in text
    assert transition_rates(results.measured, ["G1", "G2"]) == pytest.approx(1 - np.eye(2))


def test_predicted_gestures_are_named_as_such(tmp_path):
    results = measure(tmp_path, people(2, _labels=["G1", "G2"]))
    guess = Segments([Segment(0, 1, "G2", 0.9), Segment(1, 2, "G1", 0.6)])
    first, second = results.trials
    results.trials = (
        replace(first, segments={**first.segments, "predicted": guess}),
        replace(second, segments={"gesture": guess}),
    )
    assert re.search("In 1 trial they were predicted[^.]*: T1", words(results, tmp_path / "out"))
    ribbons = (tmp_path / "out/figures/gesture-ribbons.svg").read_text("utf-8")
    assert "T1 · predicted" in ribbons and ">predicted<" in ribbons


def test_a_rerun_removes_its_own_old_figures_and_no_others(tmp_path):
    out = tmp_path / "out"
    write_report(measure(tmp_path, people(1, _labels=["G1", "G2"])), out)
    before = (out / "figures/box-plots.svg").read_bytes()
    (out / "figures/mine.svg").write_text("<svg/>")
    write_report(measure(tmp_path, people(1)), out)
    assert (out / "figures/mine.svg").exists() and not list(out.glob("figures/gesture*"))
    assert (out / "figures/box-plots.svg").read_bytes() == before


def test_users_text_stays_text(tmp_path):
    names = ("<script>", "=1+1")
    rows = people(4, names, task="../$\\x$ 縫合", _labels=names, _stages=names[::-1])
    rows[0] |= {"trial": "<script>", "surgeon": "<script>"}
    rows.append({**rows[1], "trial": "<script>alert(1)", "_missing": True})
    out = tmp_path / "out"
    assert "for <script>" in words(measure(tmp_path, rows, 'name = "</title><script>"'), out)
    assert "<script" not in (out / "report.html").read_text("utf-8")
    for path in out.rglob("*.csv"):
        cells = [cell for row in csv.reader(path.read_text("utf-8").splitlines()) for cell in row]
        assert not any(cell.startswith("=") for cell in cells)
    for path in out.rglob("*.svg"):
        assert not ElementTree.parse(path).findall(".//{*}script")


ODD = {
    "one trial": (people(1), "What was measured?"),
    "one surgeon": (people(1) * 4, "Nothing can be tested with one surgeon"),
    "one group": (people(4, ["expert"]), "There is only one group, expert"),
    "no groups": ([{"surgeon": name} for name in "abc"], "No trial has a group"),
    "one in each group": (people(2), "a test needs 2 surgeons at every level"),
    "three in each group": (people(6), "Do the groups differ? The study is too small to tell"),
    "no tool moves": (people(4, _size=0), "constant"),
    "mixed units and rates": (
        people(4) + people(4, _unit=" (px)", _rate=8) + people(1, _unit=""),
        "differ in their units",
    ),
    "all failed": (people(2, _missing=True), "2 trials could not be measured"),
    "none finished": (people(2, completed="no"), "No finished trial was measured"),
    "tasks and conditions": (
        [r for t in "ab" for c in ("hand", "robot") for r in people(4, task=t, condition=c)],
        "Do the conditions differ?",
    ),
    "a group each": (people(10, "abcdefghij"), "There is no room for every group"),
}


@pytest.mark.parametrize("name", ODD)
def test_an_odd_study_gets_a_report_that_says_so(tmp_path, name):
    rows, expected = ODD[name]
    assert expected in words(measure(tmp_path, rows), tmp_path / "out")
