"""Questions to a SQLite file, through the table layer. The database itself refuses writes."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agent_cli.core.errors import ToolError
from agent_cli.core.toolkit import Traits

if TYPE_CHECKING:
    from agent_cli.documents.querying import Tables

_MAX_BRIEFING = 1500
_SUFFIXES = (".db", ".sqlite", ".sqlite3")

_READS = Traits(
    outside_text=True,
    concurrent=True,
    read_only=True,
    reads_local_data=True,
    settings=("database", "max_rows", "max_seconds"),
)


@_READS
def describe_database(database: Path | None = None) -> str:
    """List the database's tables and columns."""
    with closing(open_tables(database)) as tables:
        return "\n".join(map(tables.outline, tables.all)) or "The database has no tables."


def _briefing(database: Path | None = None, **_: object) -> str:
    """Return the schema, to add to the tool's description."""
    try:
        tables = describe_database(database).replace("\n", "; ")
    except (ToolError, OSError):
        # A call reports the cause.
        return ""
    return f"The tables: {tables}" if len(tables) <= _MAX_BRIEFING else ""


@replace(_READS, briefing=_briefing)
def query_database(
    sql: str, database: Path | None = None, max_rows: int = 30, max_seconds: float = 10
) -> list[dict[str, Any]] | dict[str, Any] | str:
    """Run a SQLite SELECT query."""
    from agent_cli.documents.asking.replies import tool_reply

    with closing(open_tables(database, max_seconds=max_seconds)) as tables:
        return tool_reply(tables, sql, max_rows)[0]


def open_tables(database: Path | None = None, max_seconds: float = 10, **_: object) -> "Tables":
    """The tables that these tools query, given their settings."""
    from agent_cli.documents.querying import Tables, database_tables

    file = database or _only_database()
    if not file.is_file():
        raise ToolError(f"There is no database {file}. Correct `database` in the manifest.")
    return Tables(database_tables(file, file.name), max_seconds)


def _only_database() -> Path:
    found = [
        f for f in Path.cwd().iterdir() if f.suffix.lower() in _SUFFIXES and not f.is_symlink()
    ]
    if len(found) != 1:
        raise ToolError(
            f"The working folder has {len(found)} SQLite files. "
            'The user must name one in the manifest: settings = { database = "FILE" }.'
        )
    return found[0]
