"""The index of one folder or file."""

import heapq
import json
import math
import os
import sqlite3
import time
from array import array
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from agent_cli.core.errors import ConfigError
from agent_cli.core.events import Progress
from agent_cli.documents import storage, walk
from agent_cli.documents.terms import Query

if TYPE_CHECKING:
    from agent_cli.documents.tables.columns import Value
    from agent_cli.documents.tables.table import Table

Kind = Literal["prose", "cells", "outline"]
"""Running text; some rows of a table; a table's column names and distinct texts."""
_BATCH_SECONDS = 0.7
_SELECT = (
    "SELECT f.path, p.page, p.heading, p.text, p.sheet, p.id "
    "FROM passages p JOIN files f ON f.id = p.file"
)


@dataclass(frozen=True)
class Hit:
    path: str
    page: int | None
    heading: str
    text: str
    sheet: int | None
    id: int
    index: "Index"


@dataclass(frozen=True)
class Problem:
    path: str
    reason: str
    skipped: bool
    """False where the file was read, with a gap or an assumption."""

    def __str__(self) -> str:
        return f"{'Skipped ' * self.skipped}{self.path}: {self.reason}"


class Index:
    """For one thread at a time. Any number may be open on a folder."""

    def __init__(self, root: Path) -> None:
        if not root.exists():
            storage.remove_orphans()
            raise ConfigError(f"There is no folder or file {root}. Check the path.")
        self.root = Path(os.path.realpath(root))
        self.base = self.root if self.root.is_dir() else self.root.parent
        """Where paths start."""
        self.file = storage.index_file(root)
        self._connection: sqlite3.Connection | None = None

    @property
    def _db(self) -> sqlite3.Connection:
        self._connection = self._connection or storage.connect(self.root)
        return self._connection

    def close(self) -> None:
        if self._connection:
            storage.disconnect(self._connection)
        self._connection = None

    def refresh(self) -> Generator[Progress, None, None]:
        """Read what has changed. No lock is held while it yields."""
        try:
            yield from self._refresh()
        except sqlite3.Error as error:
            if not storage.is_damage(error):
                raise
            self.close()
            storage.remove(self.file)
            yield from self._refresh()
        # From here on it sees one state, whatever another process writes.
        self._db.execute("BEGIN")

    def matches(self, query: Query, kinds: Sequence[Kind], limit: int) -> list[Hit]:
        ranked = "SELECT rowid FROM words WHERE words MATCH ? ORDER BY bm25(words) LIMIT ?"
        expression = f"{{{' '.join(kinds)}}} : ({query.expression})"
        return self._hits(f"{_SELECT} WHERE p.id IN ({ranked})", expression, limit)

    def unembedded(self, model: str) -> list[Hit]:
        """The passages of running text that have no vector from this model."""
        done = "SELECT passage FROM vectors WHERE model = ?"
        return self._hits(f"{_SELECT} WHERE p.kind = 'prose' AND p.id NOT IN ({done})", model)

    def keep_vector(self, hit: Hit, model: str, vector: Sequence[float]) -> None:
        self._db.rollback()
        with storage.writing(self._db):
            # Another process may have given the id to other text.
            self._db.execute(
                "REPLACE INTO vectors SELECT id, ?, ? FROM passages WHERE id = ? AND text = ?",
                (model, array("f", vector).tobytes(), hit.id, hit.text),
            )
        self._db.execute("BEGIN")

    def nearest(self, model: str, vector: Sequence[float], limit: int) -> list[tuple[float, Hit]]:
        """Each with its distance."""
        sql = "SELECT passage, vector FROM vectors WHERE model = ? AND length(vector) = ?"
        rows = self._db.execute(sql, (model, len(array("f", vector).tobytes())))
        best = heapq.nsmallest(limit, ((math.dist(vector, array("f", v)), at) for at, v in rows))
        return [(far, self._hits(f"{_SELECT} WHERE p.id = ?", at)[0]) for far, at in best]

    def passages(self, path: str) -> list[Hit]:
        """Those of one file, in order."""
        where = "WHERE f.path = ? AND p.kind != 'outline' ORDER BY p.id"
        return self._hits(f"{_SELECT} {where}", os.fsencode(path))

    def paths(self, limit: int) -> list[str]:
        sql = "SELECT path FROM files WHERE skipped IS NULL LIMIT ?"
        return [_shown(path) for (path,) in self._db.execute(sql, (limit,))]

    def frequencies(self, terms: Iterable[str]) -> dict[str, int]:
        """How many passages hold each."""
        sql = "SELECT total(doc) FROM vocabulary WHERE term = ?"
        return {term: int(self._db.execute(sql, (term,)).fetchone()[0]) for term in terms}

    def count(self, what: Literal["files", "passages", "sheets"]) -> int:
        where = "WHERE skipped IS NULL" if what == "files" else ""
        return int(self._db.execute(f"SELECT count(*) FROM {what} {where}").fetchone()[0])

    def problems(self) -> list[Problem]:
        found = []
        for path, skipped, notes in self._db.execute(
            "SELECT path, skipped, notes FROM files "
            "WHERE skipped IS NOT NULL OR notes IS NOT NULL ORDER BY path"
        ):
            reasons = [skipped] if skipped else json.loads(notes)
            found += [Problem(_shown(path), reason, bool(skipped)) for reason in reasons]
        return found

    def tables(self) -> dict[int, "Table"]:
        from agent_cli.documents.tables.columns import Column
        from agent_cli.documents.tables.table import Table

        found = {}
        for sheet, path, text in self._db.execute(
            "SELECT s.id, f.path, s.about FROM sheets s JOIN files f ON f.id = s.file "
            "ORDER BY f.path, s.id"
        ):
            about = json.loads(text)
            columns = [Column(**column) for column in about["columns"]]
            found[sheet] = Table(**{**about, "columns": columns, "path": _shown(path)})
        return found

    def rows(self, sheet: int) -> list[list["Value"]]:
        return list(self.each_row(sheet))

    def each_row(self, sheet: int) -> Iterator[list["Value"]]:
        """In order, with only a few in memory at a time."""
        sql = "SELECT rows FROM chunks WHERE sheet = ? ORDER BY id"
        for (text,) in self._db.execute(sql, (sheet,)):
            yield from json.loads(text)

    def databases(self) -> list[str]:
        """The paths of the SQLite files. They are queried in place, so nothing of them is kept."""
        sql = "SELECT path FROM files WHERE is_database ORDER BY path"
        return [os.fsdecode(path) for (path,) in self._db.execute(sql)]

    def _hits(self, sql: str, *values: object) -> list[Hit]:
        return [
            Hit(_shown(path), page, heading, text, sheet, row, self)
            for path, page, heading, text, sheet, row in self._db.execute(sql, values)
        ]

    def _refresh(self) -> Generator[Progress, None, None]:
        self._db.rollback()
        if self.root == self.base:
            stamps = walk.stamps(self.root)
        else:
            stamps = {self.root.name: walk.stamp(self.root)}
        known = {os.fsdecode(p): s for p, s in self._db.execute("SELECT path, stamp FROM files")}
        stale = sorted(
            (n for n in known.keys() | stamps if known.get(n) != stamps.get(n)), reverse=True
        )
        label, total = f"Reading {self.root.name}", len(stale)
        while stale:
            yield Progress(label, total - len(stale), total)
            self._update(stale, stamps)
        storage.scrub(self._db)
        if total:
            storage.remove_orphans()
            yield Progress(label, total, total)

    def _update(self, stale: list[str], stamps: dict[str, str]) -> None:
        """One transaction's worth of `stale`, less what another process has done meanwhile."""
        from agent_cli.core.folder import Folder
        from agent_cli.documents.indexing import add_file, drop_file

        db, folder = self._db, Folder(self.base)
        with storage.writing(db):
            end = time.monotonic() + _BATCH_SECONDS
            while stale and time.monotonic() < end:
                name = stale.pop()
                sql = "SELECT id, stamp FROM files WHERE path = ?"
                file, stamp = db.execute(sql, (os.fsencode(name),)).fetchone() or (None, None)
                if stamp != stamps.get(name):
                    if file:
                        drop_file(db, file, name)
                        storage.note_remains(db)
                    if name in stamps:
                        add_file(db, folder, name, stamps[name])


def _shown(path: bytes) -> str:
    return path.decode(errors="replace")
