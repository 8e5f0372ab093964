"""Rewrite the end of docs/commands.md from `--help`: .venv/bin/python scripts/reference.py"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer
from typer.core import TyperGroup

from agent_cli.cli.app import SETTINGS, top_command

PAGE = Path(__file__).resolve().parent.parent / "docs" / "commands.md"
MARK = "<!-- scripts/reference.py writes the rest of this page. -->\n"


def sections(command: Any, name: str, parent: typer.Context | None = None) -> Iterator[str]:
    context = typer.Context(command, parent, name, terminal_width=100, **SETTINGS)
    level = "###" if parent and parent.parent else "##"
    yield f"\n{level} `{context.command_path}`\n\n```text\n{command.get_help(context)}\n```\n"
    if isinstance(command, TyperGroup):
        for child in command.list_commands(context):
            yield from sections(command.get_command(context, child), child, context)


def page() -> str:
    head = PAGE.read_text(encoding="utf-8").partition(MARK)[0]
    return head + MARK + "".join(sections(top_command(), "agent"))


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
