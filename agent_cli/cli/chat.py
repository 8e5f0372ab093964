"""`agent`: the interactive chat."""

import gc
import sys
from dataclasses import replace
from functools import partial

import typer

from agent_cli.cli.options import Options
from agent_cli.cli.output import EXIT_CODES, exit_code_of
from agent_cli.cli.project import Project
from agent_cli.cli.startup import configure, open_chat, open_toolbox
from agent_cli.context.attachments import attach
from agent_cli.sessions.records import Setup
from agent_cli.tools.toolbox import Toolbox
from agent_cli.ui.repl.chat_state import State
from agent_cli.ui.repl.read_and_act import run_repl


def run(options: Options) -> None:
    # What has been imported lives for ever. Unless it is set aside, the line editor's import
    # brings on a search of it for garbage, which delays the first prompt by a tenth.
    gc.freeze()
    # A file that cannot be read is reported now, not after the user has written a message.
    attach("", options.files, vision=lambda: True)
    project = Project(tools=not options.no_tools, personal=True)
    with open_chat(options, project) as (chat, recorder):
        restore = partial(_restore, options)
        state = State(chat, recorder, restore, options.files, quiet=options.quiet)
        state.own_setup, state.skill = project.own_setup, options.skill
        run_repl(state)
    if sys.stdin.isatty():
        return
    # A script cannot see an error go by, as a person does.
    if state.failure:
        raise typer.Exit(exit_code_of(state.failure))
    if state.met_step_limit:
        raise typer.Exit(EXIT_CODES["step_limit"])
    waits = chat.last_turn is not None and chat.last_turn.status == "needs_input"
    raise typer.Exit(EXIT_CODES["needs_input" if waits else "answered"])


def _restore(options: Options, saved: Setup) -> tuple[Setup, Toolbox]:
    """Flags beat a chat that `/resume` opens, as they beat one that `-c` opens."""
    docs = configure(options, Setup(docs=saved.docs)).settings.docs
    toolbox = open_toolbox(options, saved, attended=True)
    setup = replace(
        saved,
        model=options.model or saved.model,
        system=saved.system if options.system is None else options.system,
        docs=list(docs),
    )
    if options.tools or options.no_tools:
        manifest = str(toolbox.manifest) if toolbox.manifest else None
        setup = replace(setup, manifest=manifest, manifest_found=False, no_tools=options.no_tools)
    return setup, toolbox
