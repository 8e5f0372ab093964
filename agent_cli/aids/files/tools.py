"""The three tools for the files, and the record of what they have shown."""

import re
import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from agent_cli.core.errors import ToolError
from agent_cli.core.messages import Source
from agent_cli.documents.asking.replies import tool_reply
from agent_cli.documents.index import Hit
from agent_cli.documents.library import Library
from agent_cli.documents.meaning import Meaning, interleaved
from agent_cli.documents.querying import MAX_SECONDS
from agent_cli.documents.terms import Query, key_terms, terms_of
from agent_cli.tools.tool import Tool

_PASSAGES, _TABLES, _ROWS, _MATCHING_ROWS = 4, 3, 40, 4
_PART_BYTES = 6000


class FileTools:
    def __init__(self, library: Library, meaning: Meaning, *, lists_tables: bool) -> None:
        """`lists_tables`: a search also describes the likely tables, for a model that can query."""
        self.lists_tables = lists_tables
        self._library, self._meaning = library, meaning
        # A tool that timed out may still be in the index when the next call starts.
        self._lock = threading.Lock()
        self._shown: list[Hit] = []
        self._queried: list[Source] = []

    def tools(self) -> list[Tool]:
        return [
            Tool.from_function(function, read_only=True, outside_text=True, timeout=2 * MAX_SECONDS)
            for function in (self.search_documents, self.read_document, self.query_tables)
        ]

    def search_documents(self, query: str) -> str:
        """Search the user's files by keywords, in the language of the files."""
        with self._lock:
            library, words = self._library, Query.of(query)
            by_meaning = self._meaning.nearest(library, query, _PASSAGES - 1)
            hits = interleaved(library.search(words, _PASSAGES, ["prose"]), by_meaning)
            hits = [*next(iter(parts_of(hits, _PART_BYTES)), []), *self._rows(words)]
            found = [self._show(hit) for hit in hits]
            outlines = library.search(words, _TABLES, ["outline"])
            tables = [table for table in map(library.table_of, outlines) if table]
            for table in library.tables.likely(words.keys, tables)[:_TABLES] * self.lists_tables:
                found.append(f"[{table.path}] Table {library.tables.outline(table)}")
            return "\n\n".join(found) or "Nothing matches."

    def read_document(self, path: str, part: int = 1) -> str:
        """Read one of the user's files. A long one has several parts."""
        with self._lock:
            if not (parts := parts_of(self._library.passages(path), _PART_BYTES)):
                raise ToolError(f"There is no file {path}. Use a path from search_documents.")
            if not 1 <= part <= len(parts):
                raise ToolError(f"The parts of {path} are 1 to {len(parts)}.")
            return "\n\n".join(
                [*map(self._show, parts[part - 1]), f"[Part {part} of {len(parts)}]"]
            )

    def query_tables(self, sql: str) -> Any:
        """Run a SQLite SELECT on the user's spreadsheets and databases. Dates are YYYY-MM-DD."""
        with self._lock:
            reply, result = tool_reply(self._library.tables, sql, _ROWS)
        self._queried += [Source(table.path) for table in result.tables]
        return reply

    def sources(self, question: str, answer: str) -> tuple[Source, ...]:
        """The tables that were queried, and the passages that hold what the answer adds."""
        found = list(self._queried)
        unexplained = set(key_terms(answer)) - set(key_terms(question))
        least = min(len(unexplained), 3)
        terms = [set(each) for each in terms_of([hit.text for hit in self._shown])]
        while unexplained and terms:
            at = max(range(len(terms)), key=lambda at: _support(unexplained & terms[at]))
            if _support(unexplained & terms[at]) < (3 if found else least):
                break
            found.append(Source(self._shown[at].path, self._shown[at].page))
            unexplained -= terms[at]
        return tuple(dict.fromkeys(found))

    def _show(self, hit: Hit) -> str:
        self._shown.append(hit)
        return f"[{hit.path}{f', page {hit.page}' if hit.page else ''}]\n{hit.text}"

    def _rows(self, words: Query) -> list[Hit]:
        """The few rows of the sheets that match best, if only a few do. A sample would mislead."""
        rows = [
            replace(hit, text=line)
            for hit in self._library.search(words, _PASSAGES, ["cells"])
            for line in hit.text.splitlines()
        ]
        scores = [len(words.keys.keys() & set(terms)) for terms in terms_of([r.text for r in rows])]
        best = [row for row, score in zip(rows, scores, strict=True) if score == max(scores) > 0]
        return best if len(best) <= _MATCHING_ROWS else []


def parts_of(hits: Sequence[Hit], size: int) -> list[list[Hit]]:
    """Neighbouring passages, gathered up to `size` bytes."""
    parts: list[list[Hit]] = []
    room = 0
    for hit in hits:
        if (room := room - (length := len(hit.text.encode(errors="replace")))) < 0 or not parts:
            parts.append([])
            room = size - length
        parts[-1].append(hit)
    return parts


def _support(terms: set[str]) -> int:
    """A figure is better evidence than a word, and survives translation."""
    return sum(3 if re.search(r"\d\d", term) else 1 for term in terms)
