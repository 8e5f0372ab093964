"""Putting a file into the index, and taking it out."""

import json
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from itertools import chain
from pathlib import PurePath

from agent_cli.core.folder import Folder, PathError
from agent_cli.core.secrets import holds_private_key
from agent_cli.documents.content import Document, UnreadableError
from agent_cli.documents.passages import Passage, gathered, passages_of
from agent_cli.documents.readers import read_document
from agent_cli.documents.tables.table import Found, find_tables
from agent_cli.documents.terms import spaced
from agent_cli.documents.walk import leads_out_of_sight

_SECRET = "it may hold secrets."
_SQLITE = b"SQLite format 3\0"
_ROWS_CHARACTERS = 500
_OUTLINE_CHARACTERS = 200_000
_Entry = tuple[str, int | None, Passage]
"""The column of `words`, the id of the sheet, and the text."""


def add_file(db: sqlite3.Connection, folder: Folder, name: str, stamp: str) -> None:
    try:
        document, skipped = _read(folder, name), None
    except UnreadableError as error:
        document, skipped = Document(), str(error)
    found = [each for sheet in document.sheets for each in find_tables(sheet)]
    notes = [f"not read: {gap}" for gap in document.gaps]
    for each in found:
        sheet = f"in {each.table.sheet}, " if len(document.sheets) > 1 else ""
        notes += [f"{sheet}{note}." for note in each.table.notes]
    file = db.execute(
        "INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?)",
        (
            os.fsencode(name),
            stamp,
            skipped,
            json.dumps([*dict.fromkeys(notes)]) if notes else None,
            document.is_database,
        ),
    ).lastrowid
    prose: Iterator[_Entry] = (("prose", None, each) for each in passages_of(document.blocks))
    entries = chain(prose, *(_add_table(db, file, each) for each in found))
    label = _label(name)
    for kind, sheet_id, passage in entries:
        row = db.execute(
            "INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?)",
            (file, kind, sheet_id, passage.page, passage.heading, passage.text),
        ).lastrowid
        words = spaced(f"{label}\n{passage.heading}\n{passage.text}")
        db.execute(f"INSERT INTO words (rowid, {kind}) VALUES (?, ?)", (row, words))


def drop_file(db: sqlite3.Connection, file: int, name: str) -> None:
    label = _label(name)
    rows = db.execute("SELECT id, kind, heading, text FROM passages WHERE file = ?", (file,))
    for row, kind, heading, text in rows:
        words = spaced(f"{label}\n{heading}\n{text}")
        db.execute(
            f"INSERT INTO words (words, rowid, {kind}) VALUES ('delete', ?, ?)", (row, words)
        )
    db.execute(
        "DELETE FROM vectors WHERE passage IN (SELECT id FROM passages WHERE file = ?)", (file,)
    )
    db.execute("DELETE FROM passages WHERE file = ?", (file,))
    db.execute("DELETE FROM chunks WHERE sheet IN (SELECT id FROM sheets WHERE file = ?)", (file,))
    db.execute("DELETE FROM sheets WHERE file = ?", (file,))
    db.execute("DELETE FROM files WHERE id = ?", (file,))


def _label(name: str) -> str:
    return re.sub("[\ud800-\udfff]", " ", str(PurePath(name).with_suffix("")))


def _read(folder: Folder, name: str) -> Document:
    try:
        # The rest of `holds_secrets` is done by `open`.
        if folder.is_private(folder.root / name):
            raise UnreadableError(_SECRET)
        if leads_out_of_sight(folder.root, name):
            raise UnreadableError("it is a link to a hidden file.")
        with folder.open(name, secret=False) as stream:
            if stream.read(len(_SQLITE)) == _SQLITE:
                return Document(is_database=True)
            stream.seek(0)
            document = read_document(name, stream)
    except PathError as error:
        raise UnreadableError(_cause(folder, name, error)) from error
    except OSError as error:
        raise UnreadableError(f"it cannot be read: {error.strerror}.") from error
    keys = (block.text for block in document.blocks if "PRIVATE KEY" in block.text)
    if any(holds_private_key(text.encode(errors="replace")) for text in keys):
        raise UnreadableError(_SECRET)
    return document


def _cause(folder: Folder, name: str, error: PathError) -> str:
    with suppress(PathError):
        if folder.holds_secrets(name):
            return _SECRET
    if (folder.root / name).is_symlink():
        return "it is a link, and not to a file inside the folder."
    if isinstance(error.__cause__, OSError):
        return f"it cannot be read: {error.__cause__.strerror}."
    return "it is not a regular file."


def _add_table(db: sqlite3.Connection, file: int | None, found: Found) -> Iterator[_Entry]:
    table = found.table
    heading = " > ".join(filter(None, [table.sheet, table.title]))
    sheet = None
    if table.columns:
        values = (file, json.dumps(asdict(table)))
        sheet = db.execute("INSERT INTO sheets VALUES (NULL, ?, ?)", values).lastrowid
    texts = [at for at, column in enumerate(table.columns) if column.kind == "text"]
    outline = {" ".join(column.name for column in table.columns): None}
    for rows, lines in found.batches():
        chunk = json.dumps(rows, ensure_ascii=False)
        db.execute("INSERT INTO chunks VALUES (NULL, ?, ?)", (sheet, chunk))
        if len(outline) < _OUTLINE_CHARACTERS / 4:
            outline |= dict.fromkeys(str(row[at]) for row in rows for at in texts if row[at])
        for text in gathered(lines, _ROWS_CHARACTERS):
            yield "cells", sheet, Passage(text, heading)
    for text in gathered(found.asides, _ROWS_CHARACTERS):
        yield "cells", sheet, Passage(text, heading)
    if table.size:
        yield "outline", sheet, Passage("\n".join(outline)[:_OUTLINE_CHARACTERS], heading)
