"""A table gives the same result however it was saved, or a message that names the cause."""

from datetime import datetime, timedelta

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


def clock(seconds, form):
    return (datetime(2024, 1, 31, 23, 59, 59) + timedelta(seconds=seconds)).strftime(form)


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
    "dates over a month's end": text(rows=timed(lambda t: clock(t, "%d/%m/%Y %H:%M:%S.%f"))),
    "American dates": text(rows=timed(lambda t: clock(t, "%m/%d/%y %I:%M:%S.%f %p"))),
    "named months": text(rows=timed(lambda t: clock(t, "%d-%b-%Y %H:%M:%S:%f"))),
    "a column of dates": text("date," + HEADER, timed(lambda t: clock(t, "%Y-%m-%d,%H:%M:%S.%f"))),
    "summer time begins": text(
        rows=timed(
            lambda t: f"01:59:{59 + t:05.2f}+01:00" if t < 1 else f"03:00:{t - 1:05.2f}+02:00"
        )
    ),
    "a bare date at midnight": text(
        rows=timed(lambda t: clock(t, "%Y-%m-%d %H:%M:%S.%f").removesuffix(" 00:00:00.000000"))
    ),
    "days": text("time (days),x (mm),y (mm)", timed(lambda t: 0.5 + t / 86400)),
    "spaces": text().replace(",", "   "),
    "run-together names": text("Time in s,PosX (mm),PosY (mm)"),
    "text with separators": text("note," + HEADER, [f'"a, ""b""",{row}' for row in ROWS]),
    "text over two lines": text("note," + HEADER, [f'"a\nb",{row}' for row in ROWS]),
    "quoted decimal commas": text(
        rows=['"' + row.replace(",", '","').replace(".", ",") + '"' for row in ROWS]
    ),
    "thousands": text(
        "time;x (mm);y (mm)",
        [f"{t:.2f};{x};{y:,.3f}" for t, (x, y) in zip(TIME, POSITION, strict=True)],
    ),
    "wrapped counter": text(
        "time_ms,x (mm),y (mm)", timed(lambda t: round(65e3 + 1e3 * t) % 2**16)
    ),
}


@pytest.mark.parametrize("way", SAME)
def test_a_table_as_people_save_it(tmp_path, way, either_parser):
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
    "line 42: its time is 998.05 s from": text(rows=[*ROWS, "1000,1,1"]),
    "line 2: its time is 500 s from": text(rows=["0,1,1", *timed(lambda t: 500 + t)]),
    "spans 48 hours, and the limit is 24": text(
        rows=timed(lambda t: f"0{1 + 2 * (t > 1)}/03/2024 10:00:{t:05.2f}")
    ),
    "limit is 100,000 a second": text(rows=timed(lambda t: 45000 + t / 86400)),
    "line over the limit": "1," * 60_000,
    "limit of 2000 columns": text(HEADER + ",a" * 2000),
    "never closed": text(rows=[*ROWS, '2,"1,1']),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refusal_names_the_file_and_the_cause(tmp_path, cause, either_parser):
    with pytest.raises(InputError, match=rf"trial\.csv.*{cause}"):
        read(tmp_path, REFUSED[cause])


@pytest.mark.parametrize("cell", ["", "NA", "#N/A", "-nan(ind)", "1.#QNAN", "1e38", "-9999"])
def test_a_missing_cell_is_a_gap(tmp_path, cell, either_parser):
    rows = [*ROWS[:9], f"0.45,{cell},1010.125", *ROWS[10:]]
    stream = read(tmp_path, text(rows=rows)).streams["tool"]
    assert np.flatnonzero(~stream.valid).tolist() == [9]


def test_zeros_are_a_gap_only_far_from_the_tool(tmp_path):
    lost = read(tmp_path, text(rows=[*ROWS[:9], "0.45,0,0", *ROWS[10:]]))
    assert np.flatnonzero(~lost.streams["tool"].valid).tolist() == [9]
    rests = text(rows=[f"{t:.2f},{max(0, t - 1) * 50:g},0" for t in TIME])
    assert read(tmp_path, rests).streams["tool"].valid.all()


@pytest.mark.parametrize(("last", "rows"), [("100", 40), ("1", 39), ("-", 39)])
def test_a_short_last_number_is_cut_off_only_if_it_jumps(tmp_path, last, rows):
    before = [f"{t:.2f},0,{100 - (1.95 - t) ** 2:g}" for t in TIME[:-1]]
    assert len(read(tmp_path, text(rows=before) + f"1.95,0,{last}").streams["tool"]) == rows


@pytest.mark.parametrize(("header", "places"), [("time,x,z", [0, 2]), ("time,y,z", [1, 2])])
def test_any_axes_will_do(tmp_path, header, places):
    position = read(tmp_path, text(header)).streams["tool"].channels["position"]
    assert_allclose(position[:, places], POSITION)
    assert not np.delete(position, places, axis=1).any()


def test_a_load_cell_has_one_axis(tmp_path):
    stream = read(tmp_path, text("t,force (kN),other")).streams["tool"]
    assert_allclose(stream.channels["force"], 1000 * POSITION[:, :1])


def test_a_workbook_with_a_stray_far_cell_is_refused_unread(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(HEADER.split(","))
    book.active["XFD1048576"] = 1
    book.save(tmp_path / "trial.xlsx")
    with pytest.raises(InputError, match="stray cells"):
        read_recording(tmp_path / "trial.xlsx")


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
