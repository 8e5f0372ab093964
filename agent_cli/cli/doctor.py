"""`agent doctor`: find what is wrong."""

import shutil
import sys
import textwrap
from collections.abc import Iterator
from functools import partial

import typer

from agent_cli.backends.connect import connect
from agent_cli.cli.options import Options, shared
from agent_cli.cli.startup import configure, load_toolbox
from agent_cli.config import config_path
from agent_cli.core.errors import ConfigError
from agent_cli.doctor.examine import examine_server, examine_tools
from agent_cli.doctor.findings import COMMON_FAULTS, Finding
from agent_cli.ui.text import printable

NOT_USED = ("yes", "tool_choice", "schema", "json_answer", "docs")

app = typer.Typer(add_completion=False)


@app.command()
@shared("server", "model", "turn", "tools", without=NOT_USED)
def doctor(options: Options) -> None:
    """Find what is wrong, and say how to fix it.

    It ends with one real round trip, with a test tool. It starts no server.
    """
    has_failed = False
    for finding in _findings(options):
        _show(f"{finding.level:<8} {finding.topic:<11}", finding.text)
        has_failed |= finding.level == "failed"
    print("\nIf a chat still goes wrong:")
    for fault, explanation in COMMON_FAULTS.items():
        _show("- ", f"{fault}. {explanation}")
    raise typer.Exit(1 if has_failed else 0)


def _findings(options: Options) -> Iterator[Finding]:
    yield from examine_tools(partial(load_toolbox, options))
    try:
        config = configure(options)
    except ConfigError as error:
        yield Finding("failed", "config", str(error))
        return
    path = config_path()
    yield Finding("ok", "config", str(path) if path.exists() else f"Defaults; no {path}")
    yield from examine_server(config, partial(connect, verbose=options.verbose, curl=options.curl))


def _show(head: str, text: str) -> None:
    """Wrapped on a terminal only, so that a script sees one line for each finding."""
    indent = " " * len(head)
    lines = printable(text).splitlines()
    if sys.stdout.isatty():
        width = max(shutil.get_terminal_size().columns - len(head) - 1, 20)
        wrap = partial(textwrap.wrap, width=width, break_long_words=False, break_on_hyphens=False)
        lines = [part for line in lines for part in wrap(line)]
    print(head + f"\n{indent}".join(lines), flush=True)
