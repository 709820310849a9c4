"""A table gives the same result however it was saved, or a message that names the cause."""

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from surgeme.core.errors import InputError
from surgeme.core.settings.source import Source
from surgeme.io.export import write_motion
from surgeme.io.formats import read_recording

TIME = np.arange(40) / 20
POSITION = np.c_[np.arange(40) * 1.25, 1000 + np.arange(40) ** 2 / 8].round(3)
ROWS = [f"{t:.2f},{x:.3f},{y:.3f}" for t, (x, y) in zip(TIME, POSITION, strict=True)]
HEADER = "time,x (mm),y (mm)"


def text(header=HEADER, rows=ROWS):
    return "\n".join([header, *rows]) + "\n"


def timed(spell):
    return [f"{spell(t)},{row.split(',', 1)[1]}" for t, row in zip(TIME, ROWS, strict=True)]


def read(tmp_path, content, **source):
    path = tmp_path / "trial.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_recording(path, Source(**source))


SAME = {
    "clean": text(),
    "tabs": text().replace(",", "\t"),
    "semicolons and decimal commas": text().replace(",", ";").replace(".", ","),
    "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in text().splitlines()),
    "windows": text().replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": text().replace("\n", "\r"),
    "excel unicode": text().replace(",", "\t").encode("utf-16"),
    "cp1252 title": ("Essai n° 3, opérateur é\n\n" + text()).encode("cp1252"),
    "sep line": "sep=,\n" + text(),
    "case and spaces": text(" TIME , X [MM] , Y_mm ").replace(",", " , "),
    "empty rows": text().replace("\n", "\n,,\n\n"),
    "trailing separators": text().replace("\n", ",,\n"),
    "row of units": text("time,x,y\ns,mm,mm"),
    "units twice": text(HEADER + "\n(-),(mm),(mm)"),
    "repeated header": text(rows=[*ROWS[:9], HEADER, *ROWS[9:]]),
    "cut-off last line": text() + "2.00,50.0",
    "no last line end": text().rstrip(),
    "unsorted": text(rows=ROWS[::-1]),
    "milliseconds": text("time_ms,x (mm),y (mm)", timed(lambda t: round(1000 * t))),
    "clock over midnight": text(
        rows=timed(lambda t: f"23:59:{59 + t:05.2f}" if t < 1 else f"00:00:{t - 1:05.2f}")
    ),
    "dates": text(rows=timed(lambda t: f"2024-03-01T10:00:{t:05.2f}Z")),
    "wrapped counter": text(
        "time_ms,x (mm),y (mm)", timed(lambda t: round(65e3 + 1e3 * t) % 2**16)
    ),
}


@pytest.mark.parametrize("way", SAME)
def test_a_table_as_people_save_it(tmp_path, way):
    stream = read(tmp_path, SAME[way]).streams["tool"]
    assert_allclose(stream.time - stream.time[0], TIME, atol=1e-6)
    assert_allclose(stream.channels["position"], POSITION)
    assert stream.unit("position") == "mm"


def test_a_workbook_with_a_title_and_a_second_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Data")
    for row in (["Trial 3"], [], HEADER.split(","), *np.c_[TIME, POSITION].tolist()):
        sheet.append(row)
    book.save(tmp_path / "trial.xlsx")
    stream = read_recording(tmp_path / "trial.xlsx").streams["tool"]
    assert_allclose(stream.channels["position"], POSITION)


REFUSED = {
    "is empty": "",
    "no rows": HEADER + "\n",
    "not a text file": bytes(range(256)) * 100,
    "no motion or force columns": text("time,a,b"),
    "has no time column": text("n,x,y"),
    "may not be in seconds": text(rows=timed(lambda t: round(1000 * t))),
    r"line 5: in column x \(mm\), 'oops'": text(rows=[*ROWS[:3], "0.15,oops,1", *ROWS[4:]]),
    "line 42: the clock goes back": text(rows=ROWS + timed(lambda t: t + 0.01)),
    "decimal commas": text().replace(".", ","),
    "not a unit of position": text("time,x (furlong),y"),
    "two columns for 'x'": text("time,x,x"),
    "lacks the column qw": text("time,qx,qy"),
    "no valid sample": text(rows=[f"{t},," for t in TIME]),
    "limit is 24": text(rows=[*ROWS, "1e9,1,1"]),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refusal_names_the_file_and_the_cause(tmp_path, cause):
    with pytest.raises(InputError, match=rf"trial\.csv.*{cause}"):
        read(tmp_path, REFUSED[cause])


def test_a_unit_is_converted_and_never_guessed(tmp_path):
    assert read(tmp_path, text("time,x,y")).streams["tool"].unit("position") == "unknown"
    stream = read(tmp_path, text("time,x,y"), units={"position": "cm"}).streams["tool"]
    assert_allclose(stream.channels["position"], 10 * POSITION)


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        (text("Stamp,B,A"), {"time": "stamp", "x": "A", "y": "B"}),
        ("\n".join(ROWS) + "\n", {"time": 1, "x": 3, "y": 2}),
    ],
)
def test_a_mapping_reads_any_logger(tmp_path, content, columns):
    stream = read(tmp_path, content, columns=columns).streams["tool"]
    assert_allclose(stream.channels["position"], POSITION[:, ::-1])


def test_tools_side_by_side_survive_writing(tmp_path):
    stream = read(tmp_path, text()).streams["tool"]
    stream.channels["position"][7] = np.nan
    write_motion(tmp_path / "two.csv", {"left": stream, "right": stream})
    again = read_recording(tmp_path / "two.csv").streams
    assert list(again) == ["left", "right"]
    assert_allclose(again["right"].channels["position"], stream.channels["position"])


@given(
    st.lists(st.tuples(st.integers(0, 600), st.integers(0, 30), st.binary(max_size=6)), max_size=6)
)
def test_damage_gives_a_recording_or_a_message(tmp_path_factory, edits):
    content = bytearray(text().encode())
    for at, length, new in edits:
        content[at : at + length] = new
    try:
        recording = read(tmp_path_factory.getbasetemp(), bytes(content))
    except InputError as error:
        assert "trial.csv" in str(error)
    else:
        assert all(np.all(np.diff(s.time) >= 0) for s in recording.streams.values())
