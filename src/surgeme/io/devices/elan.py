"""ELAN: its own files (.eaf), and its tab-delimited export with or without a header."""

import re
from pathlib import Path

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.segments import Segment
from surgeme.io.cells import clock_seconds
from surgeme.io.devices.xml import read_xml
from surgeme.io.rows import split_cells
from surgeme.io.text import read_text

_TIME = re.compile(r"\d+:\d\d:\d\d[.,]\d+|\d+[.,]\d+|\d+")
_BEGIN = re.compile(r"(?i)begin time - ")

#: Segments, each with its tier.
Annotations = list[tuple[str, Segment]]


def is_document(head: str) -> bool:
    return "<ANNOTATION_DOCUMENT" in head


def is_export(head: str) -> bool:
    """Without a header, a row is the tier, the participant, times, and the annotation."""
    return _separator(head) is not None


def _separator(text: str) -> str | None:
    """ELAN writes tabs, but a spreadsheet may have saved the export again."""
    row = rf"[^\t\d][^\t]*\t([^\t\d][^\t]*)?(\t({_TIME.pattern})){{2,}}\t"
    for mark in "\t;,":
        first = next((line for line in text.splitlines() if mark in line), "")
        joined = "\t".join(split_cells(first[:9999], mark))
        if re.match(row, joined) or _BEGIN.search(first):
            return mark
    return None


def read_document(path: Path) -> Annotations:
    """An annotation with no text takes its tier's name. Tiers that only comment are left out."""
    document = read_xml(path)
    header = document.find("HEADER")
    if header is not None and header.get("TIME_UNITS", "milliseconds") != "milliseconds":
        raise InputError("does not count in milliseconds. Save it with a newer ELAN.", path)
    slots = list(document.iter("TIME_SLOT"))
    stated = {i: v for i, s in enumerate(slots) if (v := s.get("TIME_VALUE", "")).isdecimal()}
    if not stated:
        return []
    # ELAN shows slots with no time of their own evenly between their neighbours.
    times = np.interp(range(len(slots)), list(stated), np.array(list(stated.values()), float))
    seconds = {slot.get("TIME_SLOT_ID"): t / 1e3 for slot, t in zip(slots, times, strict=True)}
    annotations = []
    for tier in document.iter("TIER"):
        name = tier.get("TIER_ID", "")
        for entry in tier.iter("ALIGNABLE_ANNOTATION"):
            start, end = (seconds.get(entry.get(f"TIME_SLOT_REF{i}")) for i in (1, 2))
            if start is None or end is None or end < start:
                raise InputError(f"an annotation of '{name}' has no valid times. Redo it.", path)
            text = " ".join((entry.findtext("ANNOTATION_VALUE") or "").split())
            annotations.append((name, Segment(float(start), float(end), text or name)))
    return annotations


def read_export(path: Path) -> Annotations:
    text = read_text(path)
    mark, lines = _separator(text) or "\t", enumerate(text.split("\n"), 1)
    rows = {i: split_cells(x[:9999], mark) for i, x in lines if mark in x.strip(f" {mark}")}
    header: list[str] = next(iter(rows.values()), [])
    headed = any(map(_BEGIN.match, header))
    annotations = []
    for line, row in list(rows.items())[headed:]:
        try:
            annotations += _by_header(header, row) if headed else [_by_place(row)]
        except ValueError, IndexError:
            raise InputError("lacks a begin or end time. Export it again.", path, line) from None
    return annotations


def _span(begin: str, end: str) -> tuple[float, float]:
    if not (_TIME.fullmatch(begin) and _TIME.fullmatch(end)):
        raise ValueError("not times")
    scale = 1e3 if begin.isdecimal() and end.isdecimal() else 1
    start, stop = clock_seconds([begin.replace(",", "."), end.replace(",", ".")]) / scale
    if stop < start:
        raise ValueError("ends before it starts")
    return float(start), float(stop)


def _by_header(header: list[str], row: list[str]) -> Annotations:
    """A column for each tier."""
    names = [heading.casefold().partition(" - ")[0] for heading in header]
    span = _span(row[names.index("begin time")], row[names.index("end time")])
    others = ("begin time", "end time", "duration", "file", "file path")
    return [
        (tier, Segment(*span, text.strip()))
        for tier, name, text in zip(header, names, row, strict=False)
        if name not in others and text.strip()
    ]


def _by_place(row: list[str]) -> tuple[str, Segment]:
    """The begin, the end and perhaps the duration each come in the same one to three spellings."""
    spellings = [re.sub(r"\d", "", cell) for cell in row[2:-1] if _TIME.fullmatch(cell)]
    count = len(set(spellings))
    text = row[2 + len(spellings)].strip()
    return row[0], Segment(*_span(row[2], row[2 + count]), text or row[0])
