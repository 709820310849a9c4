import contextlib
import json
import random

import pytest

from surgeme.core.errors import InputError
from surgeme.io.labels import read_labels

EXPECTED = [(1.5, 4.0, "drill"), (4.0, 6.25, "break")]
EAF = """<?xml version="1.0" encoding="UTF-8"?>
<ANNOTATION_DOCUMENT><HEADER TIME_UNITS="milliseconds"/><TIME_ORDER>
<TIME_SLOT TIME_SLOT_ID="a" TIME_VALUE="1500"/><TIME_SLOT TIME_SLOT_ID="b" TIME_VALUE="4000"/>
<TIME_SLOT TIME_SLOT_ID="c" TIME_VALUE="6250"/></TIME_ORDER>
<TIER TIER_ID="hand"><ANNOTATION><ALIGNABLE_ANNOTATION TIME_SLOT_REF1="a" TIME_SLOT_REF2="b">
<ANNOTATION_VALUE>drill</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER>
<TIER TIER_ID="Break"><ANNOTATION><ALIGNABLE_ANNOTATION TIME_SLOT_REF1="b" TIME_SLOT_REF2="c">
<ANNOTATION_VALUE/></ALIGNABLE_ANNOTATION></ANNOTATION></TIER>
<TIER TIER_ID="remarks"><ANNOTATION><REF_ANNOTATION ANNOTATION_REF="a1">
<ANNOTATION_VALUE>too deep</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION></TIER>
</ANNOTATION_DOCUMENT>"""
EVENTS = [[1.5, "hand", "drill"], [4, "hand", "drill"], [4, "", "break"], [6.25, "", "break"]]
FILES = {
    "eaf": EAF,
    "elan export": (
        "hand\t\t00:00:01.500\t1.5\t00:00:04.000\t4.0\t00:00:02.500\t2.5\tdrill\n"
        "rest\tS1\t00:00:04.000\t4.0\t00:00:06.250\t6.25\t00:00:02.250\t2.25\tbreak\n"
    ),
    "elan milliseconds": "hand\t\t1500\t4000\t2500\tdrill\nrest\t\t4000\t6250\t2250\tbreak\n",
    "elan columns": (
        "Begin Time - ss.msec\tEnd Time - ss.msec\thand\trest\n"
        "1.5\t4.0\tdrill\t\n4.0\t6.25\t\tbreak\n"
    ),
    "boris events": (
        "Observation id,Subject,Behavior,Behavior type,Time\n"
        "a,hand,drill,START,1.5\na,,break,START,4\na,hand,drill,STOP,4\na,,break,STOP,6.25\n"
    ),
    "boris aggregated": (
        "Observation id;Subject;Behavior;Behavior type;Start (s);Stop (s)\n"
        "a;hand;drill;STATE;1,5;4\na;;break;STATE;4;6,25\n"
    ),
    "boris project": json.dumps(
        {
            "time_format": "s",
            "behaviors_conf": {c: {"code": c, "type": "State event"} for c in ("drill", "break")},
            "observations": {"a": {"events": [[*event, "", ""] for event in EVENTS]}},
        }
    ),
}


@pytest.fixture
def read(tmp_path):
    def labels(text, tier=None):
        (tmp_path / "labels").write_text(text)
        return [segment[:3] for segment in read_labels(tmp_path / "labels", tier)]

    return labels


@pytest.mark.parametrize("name", FILES)
def test_each_layout_gives_the_same_segments(read, name):
    assert read(FILES[name]) == EXPECTED
    assert read(FILES[name], "Hand") == EXPECTED[:1]
    with pytest.raises(InputError, match="Did you mean 'hand'"):
        read(FILES[name], "hands")


def test_our_own_layout_is_not_taken_for_elans(read):
    assert read("label\tstart\tend\ndrill\t1.5\t4\nbreak\t4\t6.25\n") == EXPECTED


def test_an_unaligned_slot_lies_between_its_neighbours(read):
    assert read(EAF.replace(' TIME_VALUE="4000"', ""))[0] == (1.5, 3.875, "drill")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("a,,break,STOP,6.25\n", "", "line 3: 'break' starts and never stops"),
        ("a,,break,START,4\n", "", "line 4: 'break' stops without a start"),
        ("a,,break", "b,,break", "several observations"),
    ],
)
def test_boris_events_that_do_not_add_up(read, old, new, message):
    with pytest.raises(InputError, match=message):
        read(FILES["boris events"].replace(old, new))


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_is_read_soundly_or_refused(read, name):
    rng, text = random.Random(0), FILES[name]
    for _ in range(120):
        at = rng.randrange(len(text))
        junk = rng.choice(["", ",", "\t", "\n", '"', "-", "nan", "9", "<", "[", "1e999"])
        with contextlib.suppress(InputError):
            segments = read(text[:at] + junk + text[at + rng.choice([0, 1, 4, 30]) :])
            assert all(start <= end < float("inf") and label for start, end, label in segments)
