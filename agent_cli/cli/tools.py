"""`agent tools`: list, try and trust tools, with no model."""

import json
import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

import typer

from agent_cli.cli.options import Options, shared
from agent_cli.cli.output import print_json, reserve_stdout, say
from agent_cli.cli.project import Project
from agent_cli.cli.startup import make_runner, open_toolbox, warn
from agent_cli.cli.tool_arguments import parse_arguments
from agent_cli.core.errors import ConfigError, ToolError
from agent_cli.core.labels import label
from agent_cli.core.messages import ToolCall, ToolResult
from agent_cli.tools import trust as records
from agent_cli.tools.checks import check_manifest
from agent_cli.tools.entries import FILE_NAME
from agent_cli.tools.lookup import as_found, find_manifest
from agent_cli.tools.starter import MODULE_NAME, write_starter
from agent_cli.tools.tool import Tool
from agent_cli.tools.toolbox import Toolbox
from agent_cli.ui.questions import can_ask, confirm
from agent_cli.ui.tables import print_table
from agent_cli.ui.text import count, one_line, printable, shorten

app = typer.Typer(add_completion=False)

Name = Annotated[str, typer.Argument(metavar="NAME", help="The tool.", show_default=False)]
ManifestFile = Annotated[Path | None, typer.Argument(help="The manifest.", show_default=False)]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

_LISTED_DESCRIPTION = 160


@app.callback(invoke_without_command=True)
@shared("tools")
def tools(context: typer.Context, options: Options, as_json: AsJson = False) -> None:
    """List tools, and try them with no model."""
    if context.invoked_subcommand is None:
        _print_list(options, as_json)


@app.command("list")
@shared("tools")
def list_tools(options: Options, as_json: AsJson = False) -> None:
    """List the tools, as `agent tools` alone does."""
    _print_list(options, as_json)


@app.command()
@shared("tools")
def show(options: Options, name: Name, as_json: AsJson = False) -> None:
    """Show a tool's options, and its schema as the model gets it."""
    stdout = reserve_stdout()
    with closing(open_toolbox(options, attended=True)) as toolbox:
        facts = _facts(toolbox.get(name), toolbox)
    if as_json:
        print_json(facts, stdout)
        return
    for key, value in facts.items():
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)
        print(printable(f"{key}: {text}"), file=stdout)


@app.command(context_settings={"ignore_unknown_options": True})
@shared("tools", "approval")
def run(
    options: Options,
    name: Name,
    arguments: Annotated[
        list[str] | None,
        typer.Argument(help="NAME=VALUE words, values in order, or one JSON object."),
    ] = None,
) -> None:
    """Run a tool, on or off, with the validation, approval and time-out of a chat."""
    stdout = reserve_stdout()
    with closing(open_toolbox(options, attended=True)) as toolbox:
        toolbox.switch(name, on=True)
        tool = toolbox.get(name)
        call = ToolCall(name, parse_arguments(arguments or [], tool.spec.parameters))
        if fault := tool.fault_in(call.arguments):
            raise ConfigError(fault)
        results: list[ToolResult] = []
        list(make_runner(toolbox, options).run([call], results))
    for line in (results[0].traceback or "").splitlines():
        print(printable(line), file=sys.stderr)
    if results[0].error is not None:
        raise ToolError(results[0].error)
    print(printable(results[0].text) if stdout.isatty() else results[0].text, file=stdout)


@app.command()
@shared("tools", without=("no_tools", "with_tools"))
def check(options: Options, file: ManifestFile = None) -> None:
    """Import every tool and start every server, and report each mistake."""
    stdout = reserve_stdout()
    path = find_manifest(
        file or options.tools, gate=records.TrustGate(confirm if can_ask() else None), warn=_refuse
    )
    report = check_manifest(path)
    for advice in report.advice:
        warn(advice)
    for mistake in report.mistakes:
        say(mistake, "error")
    totals = f"{count(report.loaded, 'tool')} loaded, {count(len(report.mistakes), 'mistake')}"
    print(one_line(f"{path}: {totals}."), file=stdout)
    if report.mistakes:
        raise typer.Exit(2)


@app.command()
def init(folder: Annotated[Path, typer.Argument(help="Where to write them.")] = Path()) -> None:
    """Write a starter tools.toml and the module that it names."""
    manifest = write_starter(folder)
    print(one_line(f"Wrote {manifest} and {manifest.with_name(MODULE_NAME)}."))
    records.record([as_found(manifest.absolute())])
    print('In that folder, try: agent tools run count_words "one two three"')
    print("To edit them and not be asked again, run there: agent tools trust --always")


@app.command()
@shared("tools", without=("no_tools", "with_tools"))
def trust(
    options: Options,
    file: ManifestFile = None,
    always: Annotated[
        bool, typer.Option("--always", help="Trust every later change too: for your own folder.")
    ] = False,
    revoke: Annotated[bool, typer.Option("--revoke", help="Withdraw the trust.")] = False,
) -> None:
    """Trust all that this project brings, or only FILE and its code, until it changes."""
    if always and revoke:
        raise ConfigError("--always and --revoke contradict each other. Give one of them.")
    named = file or options.tools
    found = [as_found(named.absolute())] if named else Project(personal=True).found
    if not named and (Path(FILE_NAME).is_file() or revoke):
        found.insert(0, as_found(Path(FILE_NAME).absolute()))
    if revoke:
        records.revoke(found)
        print(one_line(label("revoked", path=named.absolute() if named else Path.cwd())))
        return
    if not (found or always):
        raise ConfigError(
            f"There is nothing to trust in {Path.cwd()}: no {FILE_NAME}, .mcp.json, skills or "
            "AGENTS.md. Run this in the project's folder, or name a manifest."
        )
    _grant(
        found, [*(each.folder for each in found), *([] if named else [Path()])] if always else []
    )


def _grant(found: list[records.ProjectPart], always: list[Path]) -> None:
    """One file that cannot be read does not keep the others from being trusted."""
    lines, faults = [], []
    for each in found:
        try:
            lines.append((each, list(each.lines())))
        except ConfigError as error:
            faults.append(error)
    if always:
        records.record_always(always)
    else:
        records.record(each for each, _ in lines)
    for each, details in lines:
        print(
            one_line(
                label("trusted this" if details else "trusted", path=each.path, does=each.does)
            )
        )
        for line in details:
            print(f"  {one_line(line)}")
    if always:
        print(label("trusted always"))
    if faults and not lines:
        raise faults[0]
    for fault in faults:
        warn(str(fault))


def _refuse(warning: str) -> None:
    """Checking the default tools in place of a skipped manifest would be a false all-clear."""
    raise ConfigError(warning)


def _print_list(options: Options, as_json: bool) -> None:
    stdout = reserve_stdout()
    with closing(open_toolbox(options, attended=True)) as toolbox:
        shown = len(toolbox.warnings)
        listed = [_facts(tool, toolbox) for tool in toolbox.all.values()]
    for warning in toolbox.warnings[shown:]:
        warn(warning)
    if as_json:
        print_json(listed, stdout)
        return
    if listed:
        headers = ["Tool", "State", "Approval", "Description"]
        print_table(headers, map(_row, listed), title=str(toolbox.manifest or ""), stream=stdout)
    else:
        print("No tools are listed.", file=stdout)
    if toolbox.spare:
        say(f"Built in too, for --with NAME: {', '.join(toolbox.spare)}")


def _row(facts: dict[str, Any]) -> list[str]:
    state = "on" if facts["enabled"] else "off"
    description = shorten(facts["description"], _LISTED_DESCRIPTION)
    return [facts["name"], state, facts["approval"], description]


def _facts(tool: Tool, toolbox: Toolbox) -> dict[str, Any]:
    options: tuple[str, ...] = ("source", "approval", "timeout", "concurrent", "read_only")
    options += ("sends_out", "outside_text")
    return {
        "name": tool.name,
        "description": tool.spec.description,
        "enabled": tool.name in toolbox.enabled,
        **{option: getattr(tool, option) for option in options},
        "parameters": tool.spec.parameters,
    }
