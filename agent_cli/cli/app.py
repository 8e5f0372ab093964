"""The tree of commands. Each is imported only when it is needed."""

import importlib
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

import typer
from typer.core import TyperGroup
from typer.main import get_command

from agent_cli import __version__
from agent_cli.cli.help import with_plain_help
from agent_cli.cli.options import Options, shared
from agent_cli.cli.plain_values import with_plain_values

MODULES = {
    "ask": "ask",
    "tools": "tools",
    "docs": "docs",
    "skills": "skills",
    "memory": "memory",
    "undo": "undo",
    "serve": "serve",
    "sessions": "sessions",
    "models": "models",
    "pull": "pull",
    "batch": "batch",
    "eval": "evaluate",
    "engine": "engine",
    "doctor": "doctor",
}
SETTINGS = {"help_option_names": ["-h", "--help"]}


class Commands(Mapping[str, Any]):
    def __getitem__(self, name: str) -> Any:
        command = get_command(importlib.import_module(f"agent_cli.cli.{MODULES[name]}").app)
        command.name = name
        return with_plain_help(with_plain_values(command, SETTINGS) if name == "ask" else command)

    def __iter__(self) -> Iterator[str]:
        return iter(MODULES)

    def __len__(self) -> int:
        return len(MODULES)


class LazyGroup(TyperGroup):
    def __init__(self, **attributes: Any) -> None:
        super().__init__(**{**attributes, "commands": Commands()})

    def list_commands(self, ctx: Any) -> list[str]:
        return list(self.commands)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        import difflib

        if args[0] not in MODULES and not difflib.get_close_matches(args[0], MODULES):
            ctx.fail('No such command. To ask one question, run: agent ask "QUESTION"')
        return super().resolve_command(ctx, args)


def show_version(wanted: bool) -> None:
    if wanted:
        print(f"agent {__version__}")
        raise typer.Exit


app = typer.Typer(cls=LazyGroup)


@app.callback(invoke_without_command=True)
@shared("server", "model", "turn", "tools", "approval", "session", "trace")
def chat(
    context: typer.Context,
    options: Options,
    version: Annotated[
        bool,
        typer.Option("--version", callback=show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Chat with a local model that calls your Python functions.

    With no command, this opens the chat.
    """
    if context.invoked_subcommand is None:
        from agent_cli.cli.chat import run

        run(options)


def top_command() -> Any:
    return with_plain_help(with_plain_values(get_command(app), SETTINGS))


def dispatch(args: list[str]) -> int:
    """Run a command line and return its exit code. Errors are raised, not shown."""
    if args and args[0] in MODULES:
        # Building the chat's own options would only slow a subcommand down.
        command, name, args = Commands()[args[0]], f"agent {args[0]}", args[1:]
    else:
        command, name = top_command(), "agent"
    return command.main(args, prog_name=name, standalone_mode=False, **SETTINGS) or 0
