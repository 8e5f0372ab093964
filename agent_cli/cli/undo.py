"""`agent undo`."""

from contextlib import closing
from typing import Annotated

import typer

from agent_cli.cli.output import say
from agent_cli.core.errors import ConfigError
from agent_cli.core.labels import label
from agent_cli.personal.undo import Journal
from agent_cli.sessions.store import Store
from agent_cli.tools.toolbox import Toolbox
from agent_cli.ui.text import one_line, shorten
from agent_cli.ui.undoing import restore_files

app = typer.Typer(add_completion=False)


@app.command()
def undo(
    session: Annotated[
        str | None, typer.Option(metavar="NAME", help="The chat. Default: the latest.")
    ] = None,
    earlier: Annotated[
        bool, typer.Option("--earlier", help="Go back to the last turn that has files to restore.")
    ] = False,
) -> None:
    """Restore the files that the last turn wrote, unless they have changed since."""
    with closing(Store()) as store:
        chat = store.get(session) if session else next(iter(store.recent(1)), None)
        entries = store.entries(chat.name) if chat else []
    if chat is None or not entries:
        raise ConfigError("There is nothing to undo: no chat is saved.")
    turns = dict.fromkeys(entry.turn for entry in reversed(entries))
    journals = {turn: Journal.of(chat.name, turn) for turn in turns}
    written = [turn for turn, journal in journals.items() if journal.has_changes]
    turn = written[0] if earlier and written else entries[-1].turn
    messages = [entry.message for entry in entries if entry.turn == turn]
    question = one_line(shorten(messages[0].content, 60))
    if turn in written:
        say(label("undoing", question=question))
    else:
        more = label("earlier hint") if written else ""
        say(label("nothing to restore", question=question, more=more))
    # The chat's own tools are not loaded, since that would run their code.
    if not restore_files(journals[turn], messages, Toolbox()):
        raise typer.Exit(1)
