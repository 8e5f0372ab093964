"""Turning whatever ended a command into one message and an exit code."""

import sys

import typer

from agent_cli.cli.output import exit_code_of, print_json, say
from agent_cli.core.errors import AgentError
from agent_cli.core.turns import Turn


def describe(error: BaseException) -> str:
    if isinstance(error, typer.TyperException):
        return error.format_message()
    if isinstance(error, AgentError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return (
        f"Unexpected {type(error).__name__}: {error}. This is a bug; "
        "run the command again with --verbose for a traceback to report."
    )


def report(error: Exception, args: list[str]) -> int:
    flags = args[: args.index("--")] if "--" in args else args
    if "--verbose" in flags and not isinstance(error, AgentError | typer.TyperException):
        import traceback

        traceback.print_exception(error)
    say(describe(error), "error")
    # Only a usage error has a context. It arises before `ask` can print its own object.
    if context := getattr(error, "ctx", None):
        print(f"Run '{context.command_path} --help' for help.", file=sys.stderr)
    if isinstance(error, typer.TyperException) and "ask" in flags and "--json" in flags:
        print_json(Turn("error", error=describe(error)).to_json())
    return exit_code_of(error)
