import numpy as np
import pytest

from surgeme.core.errors import InputError
from surgeme.io.points import read_points, read_shapes, write_points, write_shapes


@pytest.fixture
def file(tmp_path):
    def write(text):
        (tmp_path / "marks.csv").write_text(text, encoding="utf-8")
        return tmp_path / "marks.csv"

    return write


@pytest.mark.parametrize("points", [{}, {3: None}, {0: (1.5, 2.25), 7: None, 9: (0.0, 4.0)}])
def test_points_come_back_as_written(tmp_path, points):
    write_points(tmp_path / "p.csv", points)
    assert read_points(tmp_path / "p.csv") == points


@pytest.mark.parametrize(
    "text",
    [
        "frame,x,y\n7,,\n2,10.5,20",
        "Y (px);Frame;X (px)\n20;2;10,5\n;7;\n",
        "frame,time,x,y,status\n1,0,5,5,tracked\n2,1,10.5,20,manual\n7,2,,,manual\n8,3,,,lost\n",
    ],
)
def test_points_as_people_save_them(file, text):
    assert read_points(file(text)) == {2: (10.5, 20), 7: None}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("frame,x,y\n1,2,3\n1.5,2,3\n", "line 3.*whole number"),
        ("frame,x,y\n-1,2,3\n", "whole number"),
        ("frame,x,y\n1,2,\n", "both"),
        ("frame,x,y\n1,2,3\n1,4,5\n", "two different tips"),
        ("frame,x (mm),y (mm)\n1,2,3\n", "pixels"),
        ("time,x,y\n1,2,3\n", "no column 'frame'"),
    ],
)
def test_bad_points_are_refused(file, text, cause):
    with pytest.raises(InputError, match=cause):
        read_points(file(text))


@pytest.mark.parametrize(
    "text",
    [
        "frame,x,y\n5,9,9\n5,8,8\n2,0,1\n2,2,3\n2,4,5\n",
        "frame,point,x,y\n2,3,4,5\n5,1,9,9\n2,1,0,1\n5,2,8,8\n2,2,2,3\n",
        "frame,x1,y1,x2,y2,x10,y10\n2,0,1,2,3,4,5\n5,9,9,8,8,,\n",
    ],
)
def test_shapes_in_each_layout(file, text):
    path = file(text)
    write_shapes(path, read_shapes(path))
    shapes = read_shapes(path)
    assert shapes.keys() == {2, 5}
    assert np.array_equal(shapes[2], [[0, 1], [2, 3], [4, 5]])
    assert np.array_equal(shapes[5], [[9, 9], [8, 8]])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("frame,x,y\n2,0,1\n", "one point"),
        ("frame,x,y\n2,0,1\n3,1,1\n2,2,3\n3,2,2\n", "out of order"),
        ("frame,point,x,y\n2,1,0,1\n2,2,1,1\n2,1,0,2\n", "several lines"),
    ],
)
def test_bad_shapes_are_refused(file, text, cause):
    with pytest.raises(InputError, match=cause):
        read_shapes(file(text))
