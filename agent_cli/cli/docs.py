"""`agent docs`: a person's own files, with no model."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from agent_cli.cli.options import Options, shared
from agent_cli.cli.output import print_json, say
from agent_cli.core.errors import ConfigError
from agent_cli.core.units import format_size
from agent_cli.documents import storage
from agent_cli.documents.index import Index
from agent_cli.documents.library import Library
from agent_cli.documents.terms import Query
from agent_cli.ui.tables import print_table
from agent_cli.ui.text import count, one_line, strip_controls

MAX_ROWS = 1_000_000
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

app = typer.Typer(add_completion=False)


@app.callback(invoke_without_command=True)
@shared("docs")
def docs(context: typer.Context, options: Options) -> None:
    """Search your own files, and query their tables."""
    if context.invoked_subcommand is None:
        _show_status(options, as_json=False)


@app.command()
@shared("docs")
def search(
    options: Options,
    words: Annotated[list[str], typer.Argument(metavar="QUERY", help="Words or a question.")],
    limit: Annotated[
        int, typer.Option("-k", "--limit", min=1, metavar="N", help="Show at most N passages.")
    ] = 5,
    as_json: AsJson = False,
) -> None:
    """Show the passages that match best."""
    text = " ".join(words)
    if not text.strip():
        raise ConfigError("The query is empty. Give the words to look for.")
    with _library(options) as library:
        hits = library.search(Query.of(text), limit)
    if as_json:
        print_json([{"path": hit.path, "page": hit.page, "text": hit.text} for hit in hits])
        return
    for hit in hits:
        print(one_line(hit.path + (f", page {hit.page}" if hit.page else "")))
        print(*(f"  {line}" for line in strip_controls(hit.text).splitlines()), "", sep="\n")
    if not hits:
        say("No passage holds any of these words.")


@app.command()
@shared("docs")
def tables(options: Options, as_json: AsJson = False) -> None:
    """List the sheets, CSV files and databases as SQL tables."""
    with _library(options) as library:
        layer = library.tables
        found = [(t.name, t.path, [c.name for c in t.columns], layer.size(t)) for t in layer.all]
    if as_json:
        keys = ("name", "path", "columns", "rows")
        print_json([dict(zip(keys, table, strict=True)) for table in found])
    elif found:
        rows = [(name, path, size, ", ".join(columns)) for name, path, columns, size in found]
        print_table(["Table", "File", "Rows", "Columns"], rows, right=["Rows"])
    else:
        say("The files hold no table.")


@app.command()
@shared("docs")
def sql(
    options: Options,
    query: Annotated[str, typer.Argument(metavar="SQL", help="A SELECT, in SQLite's dialect.")],
    as_json: AsJson = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV, for a spreadsheet.")] = False,
) -> None:
    """Query the tables. Nothing can be written."""
    from agent_cli.documents.sql import QueryError

    if as_json and as_csv:
        raise ConfigError("Give --json or --csv, and not both.")
    if not query.strip():
        raise ConfigError(
            "The query is empty. Give a SELECT; `agent docs tables` lists the tables."
        )
    with _library(options) as library:
        try:
            result = library.tables.run(query, MAX_ROWS)
        except QueryError as error:
            raise ConfigError(str(error)) from error
    if result.more:
        raise ConfigError(f"The query gives over {MAX_ROWS:,} rows. Add a LIMIT.")
    if as_json:
        print_json(result.records)
    elif as_csv:
        _print_csv([result.names, *result.rows])
    elif result.rows:
        numeric = [
            n
            for n, value in zip(result.names, result.rows[0], strict=True)
            if isinstance(value, int | float)
        ]
        print_table(result.names, result.rows, right=numeric)
    else:
        say("No rows found.")


@app.command()
@shared("docs")
def status(options: Options, as_json: AsJson = False) -> None:
    """Bring the index up to date, and list what could not be read."""
    _show_status(options, as_json=as_json)


@app.command()
@shared("docs")
def forget(
    options: Options,
    everything: Annotated[bool, typer.Option("--all", help="Delete every index.")] = False,
) -> None:
    """Delete a folder's index. Your files are not touched."""
    if bool(options.docs) == everything:
        raise ConfigError("Name the folder with -d PATH, or give --all.")
    # The folder itself may be gone by now.
    named = (storage.index_file(Path(path).expanduser()) for path in options.docs)
    files = list(storage.index_folder().glob("*.sqlite") if everything else named)
    removed = sum(map(storage.remove, files))
    say(f"Deleted {removed} {'index' if removed == 1 else 'indexes'}.")


def _print_csv(rows: Iterable[Sequence[object]]) -> None:
    """Excel needs the mark at the start to read a file as UTF-8."""
    import csv

    if stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode) and not sys.stdout.tell():
        sys.stdout.write("\ufeff")
    writer = csv.writer(sys.stdout, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerows([_as_text(c) if isinstance(c, str) else c for c in row] for row in rows)


def _as_text(cell: str) -> str:
    """A spreadsheet would run a text that starts like a formula, even in quotation marks."""
    cell = strip_controls(cell) if sys.stdout.isatty() else cell
    return f"'{cell}" if cell.lstrip().startswith(tuple("=+-@＝＋－＠")) else cell


def _show_status(options: Options, *, as_json: bool) -> None:
    with _library(options, warn=False) as library:
        found = [_status_of(index, library) for index in library.indexes]
        problems = library.problems()
    for each in () if as_json else found:
        held = ", ".join(count(each[f"{noun}s"], noun) for noun in ("file", "passage", "table"))
        print(one_line(f"{each['path']}: {held}"))
        print(one_line(f"Index: {each['index']}, {format_size(each['bytes'])}"), flush=True)
    for problem in problems:
        say(str(problem), "warning")
    if as_json:
        print_json(found)


def _status_of(index: Index, library: Library) -> dict[str, Any]:
    databases = {f"{index.base}/{path}" for path in index.databases()}
    stored = library.tables.stored.values() if databases else ()
    return {
        "path": str(index.root),
        "files": index.count("files"),
        "passages": index.count("passages"),
        "tables": index.count("sheets") + sum(each.file in databases for each in stored),
        "index": str(index.file),
        "bytes": sum(part.stat().st_size for part in index.file.parent.glob(f"{index.file.name}*")),
        "problems": [vars(problem) for problem in index.problems()],
    }


@contextmanager
def _library(options: Options, *, warn: bool = True) -> Iterator[Library]:
    with Library(_paths(options)) as library:
        events = library.refresh()
        if first := next(events, None):
            from agent_cli.ui.progress import progress_bar

            with progress_bar(first.label, first.total, unit="items") as update:
                for event in events:
                    update(event.done, event.total, event.label)
        for line in library.warnings() if warn else ():
            say(line, "warning")
        yield library


def _paths(options: Options) -> tuple[str, ...]:
    from agent_cli.config import Flags, resolve

    paths = resolve(Flags(docs=tuple(options.docs) or None)).settings.docs
    if not paths:
        raise ConfigError("Name a folder or file with -d PATH, or set `docs` in the config file.")
    return paths
