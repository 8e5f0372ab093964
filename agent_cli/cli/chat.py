"""`agent`: the interactive chat."""

from dataclasses import replace
from functools import partial

from agent_cli.cli.options import Options
from agent_cli.cli.startup import open_chat, open_toolbox
from agent_cli.context.attachments import attach
from agent_cli.sessions.records import Setup
from agent_cli.tools.toolbox import Toolbox
from agent_cli.ui.repl.main import run_repl
from agent_cli.ui.repl.state import State


def run(options: Options) -> None:
    # A file that cannot be read is reported now, not after the user has written a message.
    attach("", options.files, vision=lambda: True)
    with open_chat(options) as (chat, recorder):
        restore = partial(_restore, options)
        run_repl(State(chat, recorder, restore, options.files, quiet=options.quiet))


def _restore(options: Options, saved: Setup) -> tuple[Setup, Toolbox]:
    """Flags beat a chat that `/resume` opens, as they beat one that `-c` opens."""
    toolbox = open_toolbox(options, saved)
    setup = replace(
        saved,
        model=options.model or saved.model,
        system=saved.system if options.system is None else options.system,
    )
    if options.tools or options.no_tools:
        manifest = str(toolbox.manifest) if toolbox.manifest else None
        setup = replace(setup, manifest=manifest, no_tools=options.no_tools)
    return setup, toolbox
