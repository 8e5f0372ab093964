"""`agent sessions`: saved chats."""

import sys
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import Annotated

import typer

from agent_cli.cli.output import print_json, say
from agent_cli.core.errors import ConfigError
from agent_cli.core.labels import label
from agent_cli.sessions import export as documents
from agent_cli.sessions.records import Entry, Session, turn_from_json
from agent_cli.sessions.store import Store
from agent_cli.ui.questions import confirm
from agent_cli.ui.saved_chats import print_sessions, print_turn
from agent_cli.ui.trace.why import print_why

LISTED = 20
Name = Annotated[
    str | None, typer.Argument(metavar="[NAME]", help="The chat. Default: the latest.")
]
Limit = Annotated[
    int, typer.Option("-n", "--limit", min=0, metavar="N", help="List at most N; 0 lists all.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print a JSON array.")]

app = typer.Typer(add_completion=False)


@app.callback(invoke_without_command=True)
def sessions(context: typer.Context, limit: Limit = LISTED, as_json: AsJson = False) -> None:
    """List, search, show, export and delete saved chats."""
    if context.invoked_subcommand is None:
        _list("", limit, as_json)


@app.command("list")
def list_sessions(limit: Limit = LISTED, as_json: AsJson = False) -> None:
    """List saved chats, newest first."""
    _list("", limit, as_json)


@app.command()
def search(
    words: Annotated[list[str], typer.Argument(metavar="TEXT", help="The text to look for.")],
    limit: Limit = LISTED,
    as_json: AsJson = False,
) -> None:
    """List the chats that hold some text, in any letter case or character width."""
    _list(" ".join(words), limit, as_json)


@app.command()
def show(
    name: Name = None,
    why: Annotated[
        bool, typer.Option("--why", help="Add each turn's requests, dropped calls and tracebacks.")
    ] = False,
) -> None:
    """Print a chat, with its tool calls."""
    session, entries = _load(name)
    turns = label("n turns", n=session.turns)
    say(label("saved chat", name=session.name, turns=turns, model=session.setup.model))
    for _, grouped in groupby(entries, key=lambda entry: entry.turn):
        turn = list(grouped)
        print_turn(turn)
        for record in (entry.record for entry in turn if why and entry.record):
            print()
            print_why(turn_from_json(record), sys.stdout)


@app.command()
def export(
    name: Name = None,
    kind: Annotated[
        documents.Format | None,
        typer.Option(
            "--format",
            case_sensitive=False,
            metavar="FORMAT",
            help="markdown or json. Default: json for a .json file, otherwise markdown.",
        ),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="The same as --format json.")] = False,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FILE", help="A new file. Default: stdout."),
    ] = None,
) -> None:
    """Write a chat as Markdown or JSON."""
    kind = "json" if as_json else kind or documents.format_for(output)
    session, entries = _load(name)
    if output:
        documents.write_new(output, documents.export(session, entries, kind))
        say(label("exported", path=output))
    elif kind == "json":
        print_json(documents.to_json(session, entries))
    else:
        sys.stdout.write(documents.export(session, entries, kind))


@app.command()
def delete(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="The chats to delete.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Delete every chat.")] = False,
    yes: Annotated[bool, typer.Option("-y", "--yes", help="Do not ask before --all.")] = False,
) -> None:
    """Delete chats for good."""
    if bool(names) == everything:
        raise ConfigError("Name the chats to delete, or give --all. `agent sessions` lists them.")
    with closing(Store()) as store:
        chosen = {each.name for each in (map(store.get, names) if names else store.recent())}
        chats = label("n chats", n=len(chosen))
        if everything and chosen and not (yes or confirm(label("delete", chats=chats))):
            raise ConfigError("Nothing was deleted. To delete them all unasked, add --yes.")
        if everything:
            store.delete_all()
        else:
            store.delete(chosen)
    say(label("deleted", chats=chats))


def _list(text: str, limit: int, as_json: bool) -> None:
    with closing(Store()) as store:
        found = store.recent(limit and limit + 1, containing=text)
    shown = found[: limit or None]
    if as_json:
        print_json([{**documents.summary(each), "turns": each.turns} for each in shown])
    elif shown:
        print_sessions(shown)
    else:
        say(label("no chat holds", text=text) if text else label("no chats"))
    if len(found) > len(shown):
        say(label("newest", limit=limit))


def _load(name: str | None) -> tuple[Session, list[Entry]]:
    with closing(Store()) as store:
        session = store.get(name) if name else next(iter(store.recent(1)), None)
        if session is None:
            raise ConfigError("There are no saved chats yet. Run `agent` to start one.")
        return session, store.entries(session.name)
