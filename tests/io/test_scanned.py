"""The compiled reader gives what the plain one gives, to the last bit."""

import random

import numpy as np
import pytest

from surgeme.core.errors import InputError
from surgeme.io import scanned, sheets
from surgeme.io.scanned import Lines, ScannedRows


def parsed(tmp_path, cells):
    (tmp_path / "cells").write_bytes("".join(f"0,{cell}\r\n" for cell in cells).encode())
    return ScannedRows(Lines(tmp_path / "cells"), 1, ",").parse(1, [[0]], ".").blocks[0][:, 0]


@pytest.mark.parametrize(
    "form", ["{!r}", "{:.4f}", " {:+.9E} ", "{:.18e}", '"{:.17g}"', "{:20.8f}"]
)
def test_numbers_are_rounded_as_python_rounds_them(tmp_path, form):
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=5000) * 10.0 ** rng.integers(-25, 10, 5000)
    cells = [form.format(number) for number in numbers.tolist()]
    assert parsed(tmp_path, cells).tolist() == [float(cell.strip('"')) for cell in cells]


def test_what_is_no_plain_number_is_handed_back(tmp_path):
    odd = ["1e", "-", ".", "1.2.3", "1 2", "0x1", "OK", "1e999", '"1,5"', "1" * 25, "--1"]
    assert np.isinf(parsed(tmp_path, odd)).all()
    assert np.isnan(parsed(tmp_path, ["", " ", '""'])).all()


def outcome(path, monkeypatch, small):
    monkeypatch.setattr(sheets, "SMALL", small)
    try:
        table = sheets.read_table(path, sheets.having({"a"}, {"b"}))
        return table.blocks([[2, 0]])[0].tobytes(), table.texts(1), table.notes
    except InputError as error:
        return str(error)


def test_both_readers_agree_on_untidy_tables(tmp_path, monkeypatch):
    monkeypatch.setattr(sheets, "COMPILE_FROM", 0)
    monkeypatch.setattr(scanned, "_CELLS_A_TASK", 16)  # so that threads share the rows
    rng, path = random.Random(0), tmp_path / "table"
    odd = ["", " ", "NA", "1e3", "+2", '"3"', '"é; ,"', "x", " 4 ", "1.234", "1,5", "−1", "1;2"]
    for _ in range(400):
        mark, end = rng.choice(",;\t|"), rng.choice(["\n", "\r\n"])
        point = "." if mark == "," else rng.choice(".,")
        rows = [[f"{rng.uniform(-9, 9):.2f}".replace(".", point) for _ in "abc"] for _ in range(14)]
        for _ in range(rng.randrange(3)):
            rng.choice(rows[1:])[rng.randrange(3)] = rng.choice(odd)
        rows.insert(rng.randrange(14), rng.choice([[], ["", ""], list("abc"), ["1", "2"]]))
        text = "".join(mark.join(row) + end for row in [["Title"], list("abc"), *rows])
        path.write_bytes(text[: len(text) - rng.choice([0, 0, 1, 3, 8])].encode())
        assert outcome(path, monkeypatch, 0) == outcome(path, monkeypatch, 2**40), text


def test_too_many_lines_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(scanned, "MAX_LINES", 1000)
    (tmp_path / "lines").write_bytes(b"\n" * 2000)
    with pytest.raises(InputError, match="limit of 1,000 lines"):
        Lines(tmp_path / "lines")
