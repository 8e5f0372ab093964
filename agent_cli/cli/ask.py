"""`agent ask`: one turn, for scripts."""

import sys
import threading
from dataclasses import replace
from typing import Annotated, TextIO

import typer

from agent_cli.chat import Chat
from agent_cli.cli.error_messages import describe
from agent_cli.cli.options import Options, shared
from agent_cli.cli.output import EXIT_CODES, print_json, reserve_stdout, say
from agent_cli.cli.startup import open_chat
from agent_cli.core.errors import ConfigError
from agent_cli.core.turns import Turn
from agent_cli.ui import piped
from agent_cli.ui.compose import compose
from agent_cli.ui.repl.warming import warming_during_approvals
from agent_cli.ui.text import format_call, strip_controls
from agent_cli.ui.trace import make_trace

SECONDS_BEFORE_HINT = 1.0

app = typer.Typer(add_completion=False)


@app.command()
@shared("server", "model", "turn", "tools", "approval", "session", "trace")
def ask(
    options: Options,
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[PROMPT]",
            help="The question. Piped input goes before it; @PATH attaches a file.",
        ),
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print one JSON object, on failure too.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the first round of calls, and run none.")
    ] = False,
    why: Annotated[
        bool, typer.Option("--why", help="Also show each request, dropped call and traceback.")
    ] = False,
    no_stdin: Annotated[bool, typer.Option("--no-stdin", help="Ignore piped input.")] = False,
) -> None:
    """Ask one question. Only the answer goes to stdout; the trace goes to stderr."""
    stdout = reserve_stdout()
    chat = None
    try:
        typed, piped_text = " ".join(words or []), "" if no_stdin else _piped_input()
        if not (options.skill or piped_text.strip() or typed.strip() not in ("", "-")):
            raise ConfigError('There is no question. Run agent ask "QUESTION", or pipe text in.')
        with open_chat(replace(options, no_save=options.no_save or dry_run)) as (chat, recorder):
            prompt, images = compose(
                chat, typed, options.files, piped=piped_text, skill=options.skill
            )
            streams = not as_json and chat.settings.answer_schema is None and _is_screen(stdout)
            trace = make_trace(stream_answer=streams, quiet=options.quiet)
            try:
                with warming_during_approvals(chat):
                    trace.follow(chat.send(prompt, images=images, dry_run=dry_run))
            finally:
                recorder.end_turn(chat.last_turn, trace.warnings)
                if chat.last_turn and (why or options.verbose):
                    from agent_cli.ui.trace.why import print_why

                    print_why(chat.last_turn, sys.stderr)
    except BaseException as error:
        if as_json:
            print_json(_ended_by(error, chat).to_json(), stdout)
        raise
    turn = chat.last_turn
    assert turn is not None
    if as_json:
        print_json(turn.to_json(), stdout)
    elif not streams:
        print(_outcome(turn, stdout), file=stdout, flush=True)
    raise typer.Exit(EXIT_CODES[turn.status])


def _piped_input() -> str:
    if sys.stdin.isatty():
        return ""
    hint = threading.Timer(
        SECONDS_BEFORE_HINT,
        say,
        ["Waiting for piped input to end. If your caller never closes stdin, add --no-stdin."],
    )
    hint.daemon = True
    hint.start()
    try:
        return piped.read_all()
    finally:
        hint.cancel()


def _is_screen(stdout: TextIO) -> bool:
    """Whether the answer and the trace share a terminal, where the answer can stream."""
    return stdout.isatty() and sys.stderr.isatty()


def _ended_by(error: BaseException, chat: Chat | None) -> Turn:
    turn = (chat and chat.last_turn) or Turn()
    if not isinstance(error, Exception):
        return replace(turn, status="interrupted")
    return replace(turn, status="error", error=turn.error or describe(error))


def _outcome(turn: Turn, stdout: TextIO) -> str:
    if planned := [result.call for result in turn.calls if result.outcome == "planned"]:
        return "\n".join(map(format_call, planned))
    # A pipe often ends at a terminal too.
    is_risky = stdout.isatty() or "\x1b" in turn.answer
    return strip_controls(turn.answer) if is_risky else turn.answer
