"""Read a line, act on it, and carry on whatever happens."""

import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from agent_cli.core import log
from agent_cli.core.errors import AgentError, ModelError, ServerError
from agent_cli.core.labels import label
from agent_cli.ui.piped import PipedLines
from agent_cli.ui.repl import commands
from agent_cli.ui.repl.chat_state import State
from agent_cli.ui.repl.session_commands import recall
from agent_cli.ui.saved_chats import PROMPT
from agent_cli.ui.say import say
from agent_cli.ui.text import can_draw, one_line, with_tilde


def run_repl(state: State) -> None:
    interactive = sys.stdin.isatty()
    if state.recorder.resumed and interactive:
        recall(state)
        print(flush=True)
    if interactive and not state.quiet:
        _greet(state)
    with _reader(state) as read:
        if interactive:
            # Any earlier, it would slow the line editor's import.
            state.warmer.start()
            state.warmer.request()
        while state.running:
            # A second Ctrl-C may arrive while the first is being reported.
            with suppress(KeyboardInterrupt):
                _exchange(state, read, interactive)
    if state.recorder.is_saved and not state.quiet:
        say(label("saved as", name=state.recorder.name))


def handle(state: State, line: str) -> None:
    """Act on one line, and report any fault. The chat outlives them all."""
    is_turn = False
    try:
        if parsed := commands.parse(line, commands.saved(state)):
            parsed[0].run(state, parsed[1])
        else:
            is_turn = True
            state.send(line)
    except KeyboardInterrupt as interrupt:
        state.failure = interrupt
        _end_plain_line()
        say(label("turn interrupted"))
    except AgentError as error:
        state.failure = error
        say(str(error), "error")
        if is_turn and isinstance(error, ServerError | ModelError):
            say(label("may retry"))
    except BrokenPipeError:
        raise
    except Exception as error:
        state.failure = error
        if state.recorder.saving:
            log.record("crash", traceback=traceback.format_exc())
        say(label("bug", kind=type(error).__name__, error=error), "error")


def _greet(state: State) -> None:
    tools = label("n tools", n=len(state.chat.runner.toolbox.enabled))
    say(label("banner", model=state.chat.settings.model, tools=tools))
    if docs := state.chat.settings.docs:
        say(label("answering from", paths=", ".join(map(with_tilde, docs))))
    own = [with_tilde(str(path)) for path, _ in state.own_setup.instructions]
    own += [label("n skills", n=len(skills))] if (skills := state.own_setup.skills) else []
    if own:
        say(label("using", what=", ".join(own)))
    if state.files:
        say(label("attached", files=", ".join(map(str, state.files))))


def _exchange(state: State, read: Callable[[], str], interactive: bool) -> None:
    try:
        line = read()
    except EOFError:
        _end_plain_line()
        state.running = False
        return
    except KeyboardInterrupt:
        if not interactive:
            raise SystemExit(130) from None
        _end_plain_line()
        say(label("how to leave"))
        return
    if line.strip():
        # Bytes that were not valid in the terminal's encoding cannot be sent or saved.
        handle(state, line.strip("\r\n").encode(errors="replace").decode())
        if state.running and interactive:
            print(flush=True)
        elif isinstance(state.failure, KeyboardInterrupt):
            # Nobody is there to decide whether the lines after it still make sense.
            state.running = False


def _end_plain_line() -> None:
    """With no line editor, Ctrl-C and Ctrl-D leave the cursor in the middle of a line."""
    if sys.stdin.isatty() and _screen() is None:
        print(file=sys.stderr)


def _screen() -> TextIO | None:
    return next((stream for stream in (sys.stdout, sys.stderr) if can_draw(stream)), None)


@contextmanager
def _reader(state: State) -> Iterator[Callable[[], str]]:
    screen = _screen()
    if not sys.stdin.isatty():
        yield PipedLines().read
        return
    if screen is None:
        yield lambda: _read_plain(state)
        return
    from agent_cli.ui.repl.line_editor import LineEditor

    editor = LineEditor(state, screen)
    with editor.attached():
        yield editor.read


def _read_plain(state: State) -> str:
    """For a terminal that cannot move its cursor."""
    status = one_line(" · ".join(state.status()))
    print(f"[{status}]\n{PROMPT}", end="", file=sys.stderr, flush=True)
    line = sys.stdin.buffer.readline()
    if not line:
        raise EOFError
    return line.decode(sys.stdin.encoding, "replace")
