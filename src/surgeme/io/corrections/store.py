"""The database of manual work: each trial's marks, and the edits that led to them.

SQLite makes an edit happen whole or not at all, whatever is killed and however full the disk, and
keeps two processes apart. No connection stays open, so the folder can be copied at any time.
"""

import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from surgeme.core.errors import InputError

VERSION = 1
_SCHEMA = (
    "CREATE TABLE marks (trial TEXT, key TEXT, value TEXT, revision INTEGER, author TEXT, "
    "PRIMARY KEY (trial, key))",
    "CREATE TABLE edits (id INTEGER PRIMARY KEY, page TEXT, title TEXT, time TEXT, undone INTEGER)",
    "CREATE TABLE changes (edit INTEGER, trial TEXT, key TEXT, before TEXT, after TEXT)",
    "CREATE INDEX marks_by_revision ON marks (revision)",
    "CREATE INDEX edits_by_page ON edits (page, undone)",
    "CREATE INDEX changes_by_edit ON changes (edit)",
    f"PRAGMA user_version = {VERSION}",
)
_LAST_DONE = "SELECT id, title FROM edits WHERE page = ? AND undone = 0 ORDER BY id DESC LIMIT 1"
_FIRST_UNDONE = "SELECT id, title FROM edits WHERE page = ? AND undone = 1 ORDER BY id LIMIT 1"

#: JSON text by trial and key. None takes a mark away.
type Changes = Mapping[tuple[str, str], str | None]
#: Called with the changes before they are committed; raising prevents them.
type Check = Callable[[Changes], None]


class Conflict(InputError):
    """An edit that would overwrite what its author has not seen."""


class Author(NamedTuple):
    """Who edits (a browser tab), and the revision that they were looking at."""

    name: str
    seen: int


@dataclass(frozen=True)
class Store:
    """Each `page` (a trial's, the study's, the rater's) has a line of undo of its own."""

    path: Path

    def revision(self) -> int:
        """It grows with every edit, undo and redo."""
        with self._reading() as database:
            return _revision(database)

    def read(self) -> tuple[int, dict[str, dict[str, str]]]:
        """The revision, and its marks as JSON text by trial and key."""
        marks: dict[str, dict[str, str]] = {}
        with self._reading() as database:
            rows = database.execute("SELECT trial, key, value FROM marks WHERE value IS NOT NULL")
            for trial, key, value in rows:
                marks.setdefault(trial, {})[key] = value
            return _revision(database), marks

    def titles(self, page: str) -> dict[str, str | None]:
        """Of the edits that `undo` and `redo` would take."""
        with self._reading() as database:
            return {
                step: (database.execute(query, (page,)).fetchone() or (0, None))[1]
                for step, query in (("undo", _LAST_DONE), ("redo", _FIRST_UNDONE))
            }

    def edit(
        self, page: str, title: str, changes: Changes, author: Author | None, check: Check
    ) -> None:
        with self._writing() as database:
            before = _replace(database, changes, author)
            rows = [(*cell, before[cell], value) for cell, value in changes.items()]
            if not (rows := [row for row in rows if row[2] != row[3]]):
                return
            check(changes)
            undone = "SELECT id FROM edits WHERE page = ? AND undone = 1"
            database.execute(f"DELETE FROM changes WHERE edit IN ({undone})", (page,))
            database.execute(f"DELETE FROM edits WHERE id IN ({undone})", (page,))
            now = datetime.now(UTC).isoformat(timespec="seconds")
            edit = database.execute(
                "INSERT INTO edits VALUES (NULL, ?, ?, ?, 0)", (page, title, now)
            ).lastrowid
            database.executemany(
                "INSERT INTO changes VALUES (?, ?, ?, ?, ?)", ((edit, *row) for row in rows)
            )

    def step(self, page: str, forward: bool, author: Author | None, check: Check) -> str | None:
        """Undo the page's last edit, or redo one. Returns its title, if there was any."""
        with self._writing() as database:
            found = database.execute(_FIRST_UNDONE if forward else _LAST_DONE, (page,)).fetchone()
            if found is None:
                return None
            edit, title = found
            order = "before, after" if forward else "after, before"
            query = f"SELECT trial, key, {order} FROM changes WHERE edit = ?"
            rows = database.execute(query, (edit,)).fetchall()
            changes = {(trial, key): wanted for trial, key, _, wanted in rows}
            current = _replace(database, changes, author)
            if any(current[trial, key] != expected for trial, key, expected, _ in rows):
                raise Conflict(
                    f"“{title}” was since changed again on another page. Undo that change first."
                )
            check(changes)
            database.execute("UPDATE edits SET undone = ? WHERE id = ?", (not forward, edit))
            return str(title)

    @contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection]:
        """Reading makes no file: a study with no manual work is an empty database."""
        started = self.path.exists() and self.path.stat().st_size
        with self._transaction(self.path if started else ":memory:", "BEGIN") as database:
            yield database

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(exist_ok=True)
        with self._transaction(self.path, "BEGIN IMMEDIATE") as database:
            yield database

    @contextmanager
    def _transaction(self, path: Path | str, begin: str) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(path, timeout=20, isolation_level=None)) as database:
                database.execute("PRAGMA trusted_schema = OFF")
                database.execute(begin)
                version = database.execute("PRAGMA user_version").fetchone()[0]
                if version > VERSION:
                    raise InputError("was written by a newer Surgeme. Upgrade to open it.", path)
                for statement in () if version else _SCHEMA:
                    database.execute(statement)
                yield database
                database.execute("COMMIT")  # closing without it rolls back
        except sqlite3.OperationalError as error:
            raise OSError(None, str(error), str(path)) from None
        except sqlite3.DatabaseError as error:
            raise InputError(
                f"is damaged ({error}). Restore it from a backup, or move its folder away to go "
                "on without the manual work.",
                path,
            ) from None


def _revision(database: sqlite3.Connection) -> int:
    return int(database.execute("SELECT max(revision) FROM marks").fetchone()[0] or 0)


def _replace(database: sqlite3.Connection, changes: Changes, author: Author | None) -> Changes:
    """Returns what was there. A mark that is taken away keeps its row, to say who did that."""
    before, revision = {}, _revision(database) + 1
    for cell, value in changes.items():
        query = "SELECT value, revision, author FROM marks WHERE trial = ? AND key = ?"
        before[cell], changed, by = database.execute(query, cell).fetchone() or (None, 0, None)
        if author and changed > author.seen and by != author.name:
            raise Conflict(
                "This was changed in another tab or window, so your change was not saved. "
                "The page now shows the newer version."
            )
        if before[cell] != value:
            row = (*cell, value, revision, author and author.name)
            database.execute("REPLACE INTO marks VALUES (?, ?, ?, ?, ?)", row)
    return before
