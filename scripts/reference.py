"""Rewrite the end of docs/commands.md from the commands: .venv/bin/python scripts/reference.py"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any

import typer
from typer.core import TyperGroup

from agent_cli.cli.app import SETTINGS, top_command
from agent_cli.cli.options import Options

PAGE = Path(__file__).resolve().parent.parent / "docs" / "commands.md"
MARK = "<!-- scripts/reference.py writes the rest of this page. -->\n"
SHARED = {field.metadata["info"].help for field in fields(Options) if field.metadata}


def walk(command: Any, name: str, parent: typer.Context | None = None) -> Iterator[typer.Context]:
    yield (context := typer.Context(command, parent, name, **SETTINGS))
    if isinstance(command, TyperGroup):
        for child in command.list_commands(context):
            yield from walk(command.get_command(context, child), child, context)


def row(name: str, text: str) -> str:
    return f"{name:<24}  {' '.join(text.split())}".rstrip() + "\n"


def name_of(parameter: Any, context: typer.Context) -> str:
    if parameter.param_type_name == "argument":
        name = (parameter.metavar or parameter.name.upper()).replace("[", "").replace("]", "")
        return name if parameter.required else f"[{name}]"
    return str(parameter.get_help_record(context)[0])


def explanation(parameter: Any) -> str:
    is_shown = parameter.show_default and not getattr(parameter, "is_flag", True)
    has_default = is_shown and parameter.default not in (None, "")
    return (parameter.help or "") + f" Default: {parameter.default}." * bool(has_default)


def page() -> str:
    """Each command with its own options, then each shared option once, under those that take it."""
    commands: list[str] = []
    takers: dict[str, list[str]] = defaultdict(list)
    for context in walk(top_command(), "agent"):
        path = context.command_path
        commands.append("\n" * (path.count(" ") == 1) + row(path, context.command.help or ""))
        for each in (each for each in context.command.params if not each.hidden):
            line = row(f"  {name_of(each, context)}", explanation(each))
            if each.help in SHARED:
                takers[line].append(path.removeprefix("agent "))
            else:
                commands.append(line)
    groups: dict[str, str] = defaultdict(str)
    for option, paths in takers.items():
        groups[", ".join(paths)] += option
    shared = "\n".join(f"{paths}:\n{options}" for paths, options in groups.items())
    head = PAGE.read_text(encoding="utf-8").partition(MARK)[0]
    return (
        f"{head}{MARK}\n## Each command\n\n```text\n{''.join(commands)}```\n"
        f"\n## Shared options\n\nEach stands under the commands that take it.\n"
        f"\n```text\n{shared}```\n"
    )


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
