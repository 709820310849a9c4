"""Changing a study's manual work: every edit is checked, saved at once, and can be undone."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from surgeme.core.study import Study
from surgeme.io.corrections import DATABASE, FOLDER
from surgeme.io.corrections.files import SUFFIXES, mark_file
from surgeme.io.corrections.marks import encoded
from surgeme.io.corrections.overlay import Overlay
from surgeme.io.corrections.store import Author, Changes, Store

#: A trial's name and a key.
Cell = tuple[str, str]


class Editor:
    """`study` is as its own files describe it, without corrections."""

    def __init__(self, study: Study) -> None:
        self.store = Store(study.folder / FOLDER / DATABASE)
        self._files = study.folder / FOLDER / "files"
        self.overlay = Overlay(study, self._files)

    @staticmethod
    def page(trial: str) -> str:
        """The line of undo for edits made while looking at a trial."""
        return f"trial:{trial}"

    def file(self, key: str, text: str | None) -> Path | None:
        """The ordinary file that holds a mark, for the keys that have one."""
        return mark_file(self._files, key, text) if key in SUFFIXES and text else None

    def edit(
        self,
        page: str,
        title: str,
        values: Mapping[Cell, Any],
        reset: Iterable[Cell] = (),
        author: Author | None = None,
    ) -> None:
        """Set `values`, and give each of `reset` back to the study's own files, as one edit."""
        changes: dict[Cell, str | None] = dict.fromkeys(reset)
        changes |= {cell: encoded(cell[1], value) for cell, value in values.items()}
        marks = self.store.read()[1]
        for (trial, key), text in changes.items():
            own = marks.setdefault(trial, {})
            own.pop(key, None)
            own |= {} if text is None else {key: text}
        for trial in {trial for trial, _ in values}:
            self.overlay.trial(trial, marks[trial])
        self.store.edit(page, title, changes, author, self._write_files)

    def step(self, page: str, forward: bool, author: Author | None = None) -> str | None:
        """Undo or redo. Returns the edit's title, or None if there was none."""
        return self.store.step(page, forward, author, self._write_files)

    def tidy(self) -> None:
        """Remove the files of earlier versions. Undoing writes them again."""
        with suppress(OSError):  # the folder may be read-only
            found = {path for key in SUFFIXES for path in self._files.glob(f"{key}-*")}
            marks = self.store.read()[1].values()
            for path in found - {self.file(*mark) for own in marks for mark in own.items()}:
                path.unlink()

    def _write_files(self, changes: Changes) -> None:
        for (_, key), text in changes.items():
            self.file(key, text)
