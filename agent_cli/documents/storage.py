"""The SQLite file that holds one folder's index. It is a cache, so a bad one is thrown away."""

import hashlib
import os
import sqlite3
import time
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

from agent_cli.core.errors import StoreError
from agent_cli.core.paths import cache_dir
from agent_cli.documents.terms import TOKENIZER

# Raise it when the schema, a reader or the making of terms changes.
_FORMAT = 6
# A row is deleted from `words` by giving its terms again, and Unicode's version shapes them.
# Scans that were skipped are read once the `ocr` extra is there.
_MAKERS = f"{_FORMAT} {unicodedata.unidata_version} {bool(find_spec('rapidocr'))}"
VERSION = zlib.crc32(_MAKERS.encode()) >> 1
_SCHEMA = {
    "files": "(id INTEGER PRIMARY KEY, path BLOB UNIQUE, stamp, skipped, notes, is_database)",
    "passages": "(id INTEGER PRIMARY KEY, file, kind, sheet, page, heading, text)",
    "sheets": "(id INTEGER PRIMARY KEY, file, about)",
    "chunks": "(id INTEGER PRIMARY KEY, sheet, rows)",
    "vectors": "(passage INTEGER PRIMARY KEY, model, vector)",
    "state": "(root, has_remains)",
    "words": f"USING fts5(prose, cells, outline, content='', tokenize='{TOKENIZER}')",
    "vocabulary": "USING fts5vocab(words, row)",
}
_WAIT_SECONDS = 0.2


def index_folder() -> Path:
    return cache_dir() / "documents"


def index_file(root: Path) -> Path:
    key = hashlib.sha256(os.fsencode(os.path.realpath(root))).hexdigest()[:20]
    return index_folder() / f"{key}.sqlite"


def connect(root: Path) -> sqlite3.Connection:
    file = index_file(root)
    # It holds the text of private files.
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise unusable(error) from error
    # A turn is a generator, which a server may resume on another thread.
    db = sqlite3.connect(file, _WAIT_SECONDS, isolation_level=None, check_same_thread=False)
    try:
        _patiently(db, "PRAGMA synchronous = NORMAL")
        if _version(db) != VERSION:
            _patiently(db, "PRAGMA journal_mode = WAL")
            with writing(db):
                if _version(db) != VERSION:
                    _create(db, root)
    except BaseException:
        db.close()
        raise
    return db


@contextmanager
def writing(db: sqlite3.Connection) -> Iterator[None]:
    """One writer at a time, across threads and processes. Readers never wait."""
    _patiently(db, "BEGIN IMMEDIATE")
    with db:
        yield


def note_remains(db: sqlite3.Connection) -> None:
    """In the transaction that deletes text, so that an interrupted run is scrubbed by the next."""
    db.execute("UPDATE state SET has_remains = has_remains + 1")


def scrub(db: sqlite3.Connection) -> None:
    """Take deleted text off the disk: out of the word lists, the free pages and the log."""
    (remains,) = db.execute("SELECT has_remains FROM state").fetchone()
    if remains:
        with writing(db):
            db.execute("INSERT INTO words (words) VALUES ('optimize')")
        _patiently(db, "VACUUM")
        with writing(db):
            db.execute("UPDATE state SET has_remains = 0 WHERE has_remains = ?", (remains,))
        _empty_log(db)


def disconnect(db: sqlite3.Connection) -> None:
    # A scrub cannot empty the log under another reader, so each tries as it leaves.
    with closing(db), suppress(sqlite3.Error):
        db.rollback()
        db.execute("PRAGMA busy_timeout = 0")
        _empty_log(db)


def remove_orphans() -> None:
    """Delete the indexes that no refresh will reach: of another format, or of a path now gone."""
    for file in index_folder().glob("*.sqlite"):
        with suppress(sqlite3.Error, OSError):
            address = f"{file.as_uri()}?mode=rw"
            with closing(sqlite3.connect(address, _WAIT_SECONDS, uri=True)) as db:
                # It is 0 while another process creates the index.
                (version,) = db.execute("PRAGMA user_version").fetchone()
                is_orphan = version not in (0, VERSION) or not any(
                    Path(os.fsdecode(root)).exists()
                    for (root,) in db.execute("SELECT root FROM state")
                )
            if is_orphan:
                remove(file)


def remove(file: Path) -> bool:
    existed = file.exists()
    for ending in ("-wal", "-shm", ""):
        Path(f"{file}{ending}").unlink(missing_ok=True)
    return existed


def is_damage(error: sqlite3.Error) -> bool:
    name = getattr(error, "sqlite_errorname", "")
    return name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")) or "no such table" in str(error)


def unusable(error: Exception) -> StoreError:
    return StoreError(
        f"Cannot keep the index in {index_folder()}: {error}. "
        "Free some space there, or set AGENT_HOME to a folder that you can write to."
    )


def _empty_log(db: sqlite3.Connection) -> None:
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()


def _version(db: sqlite3.Connection) -> int:
    return int(_patiently(db, "PRAGMA user_version").fetchone()[0])


def _create(db: sqlite3.Connection, root: Path) -> None:
    # Dropping a virtual table drops those behind it.
    tables = "SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY rootpage, rowid DESC"
    older = db.execute(tables).fetchall()
    for (name,) in older:
        db.execute(f'DROP TABLE IF EXISTS "{name}"')
    for name, shape in _SCHEMA.items():
        db.execute(f"CREATE {'VIRTUAL ' * shape.startswith('USING')}TABLE {name} {shape}")
    # Fewer merges while a folder is first read.
    db.execute("INSERT INTO words (words, rank) VALUES ('automerge', 16)")
    db.execute("INSERT INTO words (words, rank) VALUES ('hashsize', 16000000)")
    db.execute("CREATE INDEX passages_by_file ON passages (file)")
    db.execute("CREATE INDEX sheets_by_file ON sheets (file)")
    db.execute("CREATE INDEX chunks_by_sheet ON chunks (sheet)")
    db.execute("INSERT INTO state VALUES (?, ?)", (os.fsencode(root), bool(older)))
    db.execute(f"PRAGMA user_version = {VERSION}")


def _patiently(db: sqlite3.Connection, statement: str) -> sqlite3.Cursor:
    """SQLite's own wait is kept short, as Ctrl-C cannot end it."""
    while True:
        try:
            return db.execute(statement)
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                raise
            time.sleep(0.01)
