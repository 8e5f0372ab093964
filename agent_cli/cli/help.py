"""The layout of `--help`: commands, then the common options, then the rest under headings."""

from functools import partial
from typing import Any

from typer.core import TyperGroup

from agent_cli.cli.options import HEADINGS


def with_plain_help(command: Any) -> Any:
    """Typer's own puts a type beside every flag, and its boxes leave little room at 80 columns."""
    command.format_help = partial(_format_help, command)
    # The top command loads its commands on demand, and passes each through here.
    if isinstance(command, TyperGroup) and isinstance(command.commands, dict):
        for child in command.commands.values():
            with_plain_help(child)
    return command


def _format_help(command: Any, context: Any, formatter: Any) -> None:
    parameters = [each for each in command.get_params(context) if not each.hidden]
    arguments = [each for each in parameters if each.param_type_name == "argument"]
    usage = ["[OPTIONS]", *map(_argument_name, arguments)]
    if isinstance(command, TyperGroup):
        usage.append("[COMMAND]" if command.invoke_without_command else "COMMAND")
    formatter.write_usage(context.command_path, " ".join(usage))
    command.format_help_text(context, formatter)
    if isinstance(command, TyperGroup):
        command.format_commands(context, formatter)
    sections: dict[str, list[tuple[str, str]]] = {name: [] for name in ("Arguments", *HEADINGS)}
    # A short list reads best whole.
    is_long = len(parameters) > 15
    for each in parameters:
        if each in arguments:
            sections["Arguments"].append((_argument_name(each).strip("[]"), each.help or ""))
            continue
        about_itself = each.is_eager or each.name.endswith("_completion")
        heading = HEADINGS[-1] if about_itself else each.rich_help_panel
        sections[heading if heading and is_long else HEADINGS[0]].append(
            (each.get_help_record(context)[0], _explanation(each))
        )
    for heading, rows in sections.items():
        if rows:
            with formatter.section(heading):
                formatter.write_dl(rows)


def _argument_name(argument: Any) -> str:
    name: str = (argument.metavar or argument.name.upper()).replace("[", "").replace("]", "")
    return name if argument.required else f"[{name}]"


def _explanation(option: Any) -> str:
    text: str = option.help or ""
    has_default = option.show_default and not option.is_flag and option.default not in (None, "")
    return f"{text} Default: {option.default}." if has_default else text
