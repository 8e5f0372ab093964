"""`agent memory`: the facts that every chat is told."""

from typing import Annotated

import typer

from agent_cli.cli.output import print_json, say
from agent_cli.core.labels import label
from agent_cli.personal import memory as store
from agent_cli.ui.own_setup import print_facts

app = typer.Typer(add_completion=False)
_TAKES_DASHES = {"ignore_unknown_options": True}


@app.callback(invoke_without_command=True)
def memory(
    context: typer.Context,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON array.")] = False,
) -> None:
    """List, add and forget the facts that every chat is told."""
    if context.invoked_subcommand is None:
        print_json(store.facts()) if as_json else print_facts()


@app.command(context_settings=_TAKES_DASHES)
def add(words: Annotated[list[str], typer.Argument(metavar="TEXT", help="The fact.")]) -> None:
    """Remember a fact."""
    say(label("fact kept", fact=store.remember(" ".join(words))))


@app.command(context_settings=_TAKES_DASHES)
def forget(
    words: Annotated[list[str], typer.Argument(metavar="TEXT", help="Its number, or some words.")],
) -> None:
    """Forget one fact."""
    say(label("forgot", fact=store.forget(" ".join(words))))
