"""The tools that a capable model gets for the files, and the record of what it was shown."""

import re
import threading
from typing import Any

from agent_cli.consulting.meaning import Meaning, interleaved
from agent_cli.core.errors import ToolError
from agent_cli.core.messages import Source
from agent_cli.documents.index import Hit
from agent_cli.documents.library import Library
from agent_cli.documents.querying import MAX_SECONDS, run_sql, signature
from agent_cli.documents.tables.table import Table
from agent_cli.documents.terms import Query, key_terms, terms_of
from agent_cli.tools.tool import Tool

_PASSAGES, _TABLES, _ROWS, _EXAMPLES = 4, 3, 40, 6
_PART_CHARACTERS = 5000


class FileTools:
    def __init__(self, library: Library, meaning: Meaning) -> None:
        self._library, self._meaning = library, meaning
        # A tool that timed out may still be in the index when the next call starts.
        self._lock = threading.Lock()
        self._shown: list[Hit] = []
        self._queried: list[Source] = []
        self.was_used = False
        """Whether the model has seen anything from the files."""

    def tools(self) -> list[Tool]:
        functions = (self.search_documents, self.read_document, self.query_tables)
        return [Tool.from_function(f, read_only=True, timeout=2 * MAX_SECONDS) for f in functions]

    def findings(self, text: str, room: int) -> list[str]:
        """The best passages that fit in `room` bytes, and the tables that may bear on the text."""
        query = Query.of(text)
        outlines = self._library.search(query, _TABLES, ["outline"])
        tables = [self._outline(t) for t in map(self._library.table_of, outlines) if t]
        found = []
        for table in tables:
            if (room := room - len(table.encode())) > 0:
                found.append(table)
        by_words = self._library.search(query, _PASSAGES, ["prose"])
        by_meaning = self._meaning.nearest(self._library, text, _PASSAGES - 1)
        for at, hit in enumerate(interleaved(by_words, by_meaning)):
            if (room := room - len(hit.text.encode())) > 0 or not at:
                found.append(self._show(hit))
        self.was_used |= bool(found)
        return found

    def search_documents(self, query: str) -> str:
        """Search the user's files by keywords, in the language of the files."""
        with self._lock:
            return "\n\n".join(self.findings(query, 2 * _PART_CHARACTERS)) or "Nothing matches."

    def read_document(self, path: str, part: int = 1) -> str:
        """Read one of the user's files. A long one has several parts."""
        with self._lock:
            hits = [hit for index in self._library.indexes for hit in index.passages(path)]
            parts: list[list[Hit]] = []
            for hit in hits:
                if not parts or sum(len(each.text) for each in parts[-1]) > _PART_CHARACTERS:
                    parts.append([])
                parts[-1].append(hit)
            if not parts:
                raise ToolError(f"There is no file {path}. Use a path from search_documents.")
            if not 1 <= part <= len(parts):
                raise ToolError(f"The parts of {path} are 1 to {len(parts)}.")
            self.was_used = True
            return "\n\n".join(
                [*map(self._show, parts[part - 1]), f"[Part {part} of {len(parts)}]"]
            )

    def query_tables(self, sql: str) -> Any:
        """Run a SQLite SELECT on the user's spreadsheets. Dates are YYYY-MM-DD."""
        with self._lock:
            # An error lists the tables.
            self.was_used = True
            result = run_sql(self._library, sql, _ROWS)
        self._queried += [Source(table.path) for table in result.tables]
        notes = [note for table in result.tables for note in table.notes]
        notes += [f"Only the first {_ROWS} rows are shown."] * result.more
        return {"rows": result.rows, "notes": notes} if notes else result.rows or "No rows found."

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

    def _outline(self, table: Table) -> str:
        rows = self._library.rows(table)
        lines = [f"[{table.path}] Table {signature(table)}, {table.size} rows. {table.title}"]
        for at, column in enumerate(table.columns[:20]):
            if column.kind == "text":
                values = list(dict.fromkeys(str(row[at])[:40] for row in rows if row[at]))
                values[_EXAMPLES:] = ["…"] * (len(values) > _EXAMPLES)
                lines.append(f"{column.name}: {', '.join(values)}")
        return "\n".join(lines)


def _support(terms: set[str]) -> int:
    """A figure is better evidence than a word, and survives translation."""
    return sum(3 if re.search(r"\d\d", term) else 1 for term in terms)
