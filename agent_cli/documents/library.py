"""All the folders that the user named, searched and queried as one."""

import math
import os
import sqlite3
from collections import Counter
from collections.abc import Generator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePath
from types import TracebackType
from typing import TYPE_CHECKING

from agent_cli.core.errors import StoreError, ToolError
from agent_cli.core.events import Progress
from agent_cli.documents import storage
from agent_cli.documents.index import Hit, Index, Kind, Problem
from agent_cli.documents.terms import Query, terms_of

if TYPE_CHECKING:
    from agent_cli.documents.querying import Stored, Tables
    from agent_cli.documents.tables.table import Table

_CANDIDATES = 40
_SATURATION, _LENGTH_WEIGHT = 1.2, 0.5
_MINOR_TERM = 0.4
_MAX_NAMED = 12


class Library:
    """Use it in a `with` block, and run `refresh` first."""

    def __init__(self, paths: Sequence[str]) -> None:
        roots = dict.fromkeys(Path(os.path.realpath(path)) for path in paths)
        self.indexes = [Index(root) for root in roots]
        self._tables: Tables | None = None
        self._sheets: dict[tuple[Index, int], Table] = {}

    def __enter__(self) -> "Library":
        return self

    def __exit__(self, kind: object, error: BaseException | None, _: TracebackType | None) -> None:
        self.close()
        if isinstance(error, sqlite3.Error) and storage.is_damage(error):
            for index in self.indexes:
                storage.remove(index.file)
            raise StoreError("The index was damaged, and is now removed. Try again.") from error
        if isinstance(error, sqlite3.Error):
            raise storage.unusable(error) from error

    def close(self) -> None:
        if self._tables:
            self._tables.close()
        self._tables = None
        for index in self.indexes:
            index.close()

    def refresh(self) -> Generator[Progress, None, None]:
        self.close()
        for index in self.indexes:
            yield from index.refresh()

    def problems(self) -> list[Problem]:
        found = [problem for index in self.indexes for problem in index.problems()]
        return [*found, *self._databases()[1]]

    def warnings(self) -> list[str]:
        """A line for each problem. Of hundreds, such as photos, those with a rare reason show."""
        problems = self.problems()
        counts = Counter(problem.reason for problem in problems)
        problems.sort(key=lambda problem: counts[problem.reason])
        lines = [str(problem) for problem in problems[:_MAX_NAMED]]
        if more := len(problems) - len(lines):
            lines.append(f"There are {more:,} more like these. `agent docs status` lists them all.")
        empty = (index.root for index in self.indexes if not index.count("files"))
        return [*lines, *(f"{root} holds nothing that can be read." for root in empty)]

    def rarity(self, query: Query) -> dict[str, float]:
        """Of each term. FTS5's own is nil for a term in half the passages, which misleads in a
        small folder, and cannot be compared between folders."""
        total = sum(index.count("passages") for index in self.indexes)
        held: Counter[str] = Counter()
        for index in self.indexes:
            held.update(index.frequencies(query.words))
        return {
            term: math.log(1 + (total - held[term] + 0.5) / (held[term] + 0.5))
            * (1 if term in query.keys else _MINOR_TERM)
            for term in query.words
        }

    def search(
        self, query: Query, limit: int, kinds: Sequence[Kind] = ("prose", "cells")
    ) -> list[Hit]:
        """Best first, by BM25. A file that lies under two of the paths comes once."""
        if not query.words:
            return []
        count = min(max(limit, _CANDIDATES), 10**6)
        hits = [hit for index in self.indexes for hit in index.matches(query, kinds, count)]
        if not hits:
            return []
        rarity = self.rarity(query)
        terms = terms_of([f"{context_of(hit)}\n{hit.text}" for hit in hits])
        usual = sum(map(len, terms)) / len(terms) or 1
        scores = [_score(rarity, Counter(each), len(each) / usual) for each in terms]
        best: dict[tuple[object, ...], Hit] = {}
        for at in sorted(range(len(hits)), key=lambda at: -scores[at]):
            hit = hits[at]
            best.setdefault((hit.index.base / hit.path, hit.page, hit.text), hit)
        return list(best.values())[:limit]

    def passages(self, path: str) -> list[Hit]:
        """Those of one file, in order."""
        return next(filter(None, (index.passages(path) for index in self.indexes)), [])

    def prose_paths(self, limit: int) -> list[str]:
        """Some of the files that hold running text."""
        tabular = {table.path for table in self.tables.all}
        paths = (path for index in self.indexes for path in index.paths(limit + len(tabular)))
        return [path for path in paths if path not in tabular and self.passages(path)][:limit]

    @property
    def tables(self) -> "Tables":
        """The sheets, and the tables of any SQLite files, as of the last `refresh`."""
        from agent_cli.documents.querying import Stored, Tables

        if self._tables is None:
            # A file that lies under two of the paths comes once, by the first.
            owners: dict[Path, Index] = {}
            sheets = {
                (index, sheet): Stored(table, partial(index.each_row, sheet), (), str(index.base))
                for index in self.indexes
                for sheet, table in index.tables().items()
                if owners.setdefault(index.base / table.path, index) is index
            }
            self._tables = Tables([*sheets.values(), *self._databases()[0]])
            self._sheets = dict(zip(sheets, self._tables.all, strict=False))
        return self._tables

    def table_of(self, hit: Hit) -> "Table | None":
        return self._sheets.get((hit.index, hit.sheet or 0)) if self.tables.all else None

    def _databases(self) -> tuple[list["Stored"], list[Problem]]:
        files = {i.base / path: (i, path) for i in self.indexes for path in i.databases()}
        stored, problems = [], []
        for file, (index, path) in files.items():
            from agent_cli.documents.querying import database_tables

            try:
                stored += [replace(s, folder=str(index.base)) for s in database_tables(file, path)]
            except ToolError as error:
                problems.append(Problem(path, f"{error.__cause__}.", skipped=True))
        return stored, problems


def context_of(hit: Hit) -> str:
    """The words around a passage that count as its own."""
    return f"{PurePath(hit.path).with_suffix('')}\n{hit.heading}"


def _score(rarity: dict[str, float], counts: Counter[str], length: float) -> float:
    damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * length)
    return sum(weight * counts[term] / (counts[term] + damping) for term, weight in rarity.items())
