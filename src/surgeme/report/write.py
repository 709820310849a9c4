"""A study's results as a folder: the page, its tables and its figures."""

import csv
from importlib import import_module
from pathlib import Path

from markupsafe import Markup

from surgeme.core.types import PathArg
from surgeme.io.atomic import replacing, write_text
from surgeme.io.export import to_json, write_csv
from surgeme.pipeline.results import Results
from surgeme.report.gallery import Gallery
from surgeme.report.page import render
from surgeme.report.sections import SECTIONS
from surgeme.report.style import house_style


def write_report(results: Results, out: PathArg) -> Path:
    """Write comparisons.csv, validation.json, figures/ and report.html. Returns the page's path."""
    out, comparisons = Path(out), results.comparisons
    cells = comparisons.astype(object).where(comparisons.notna(), None)
    write_csv(out / "comparisons.csv", list(comparisons), cells.to_numpy().tolist())
    write_text(out / "validation.json", to_json(results.validation) + "\n")
    gallery = Gallery()
    page = report_page(results, gallery)
    _write_figures(gallery, out / "figures")
    write_text(out / "report.html", page)
    return out / "report.html"


def report_page(results: Results, gallery: Gallery) -> str:
    """The whole report as one page that needs no other file. Its figures join `gallery`."""
    sections = []
    with house_style():
        for name in SECTIONS:
            section = import_module(f"surgeme.report.sections.{name}")
            if (context := section.context(results, gallery)) is not None:
                html = Markup(render(f"{name}.html", **context))
                sections.append({"name": name, "title": section.TITLE, "html": html})
    return render("report.html", title=results.study.name.replace("_", " "), sections=sections)


def _write_figures(gallery: Gallery, folder: Path) -> None:
    """An earlier run's figure would pass for one of this run's, so those it listed are removed."""
    index = folder / "captions.csv"
    pictures = {f"{name}.svg": picture for name, picture in gallery.pictures.items()}
    if index.is_file():
        lines = index.read_text(encoding="utf-8", errors="replace").splitlines()
        stale = {row[0] for row in csv.reader(lines) if row} - set(pictures)
        for path in list(folder.glob("*.svg")):
            if path.name in stale:
                path.unlink()
    for name, picture in pictures.items():
        with replacing(folder / name, durable=False) as scratch:
            scratch.write_bytes(picture.svg.encode())
    write_csv(index, ("file", "caption"), ((name, p.caption) for name, p in pictures.items()))
