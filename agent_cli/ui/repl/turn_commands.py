"""Commands about the latest turns."""

import base64
import json
import re
import sys

from agent_cli.context.window import last_turn_start
from agent_cli.core.errors import ConfigError
from agent_cli.core.labels import label
from agent_cli.core.messages import Message
from agent_cli.personal import undo as records
from agent_cli.ui.questions import answer_word
from agent_cli.ui.repl.chat_state import State
from agent_cli.ui.say import say
from agent_cli.ui.text import (
    can_draw,
    format_call,
    one_line,
    printable,
    shorten,
    strip_controls,
)
from agent_cli.ui.trace.why import print_why
from agent_cli.ui.undoing import restore_files, warn_of_effects

_CODE_BLOCK = re.compile(r"^ *(`{3,}).*\n((?:.*\n)*?) *\1 *$", re.MULTILINE)


def retry(state: State, _: str) -> None:
    chat = state.chat
    if not chat.history:
        raise ConfigError(label("nothing to retry"))
    if chat.last_turn and chat.last_turn.status == "error" and chat.history[-1].role == "tool":
        warn_of_effects(_last_turn(state), chat.runner.toolbox, label("result reused"))
        state.play(chat.resume())
        return
    removed = state.undo()
    warn_of_effects(removed, chat.runner.toolbox, label("may call again"))
    state.ask(removed[0].content, removed[0].images)


def undo(state: State, _: str) -> None:
    if not state.chat.history:
        raise ConfigError(label("nothing to undo"))
    journal = records.journal.get()
    assert journal is not None
    restore_files(journal, _last_turn(state), state.chat.runner.toolbox)
    removed = state.undo()
    say(label("undone", question=one_line(shorten(removed[0].content, 60))))


def why(state: State, _: str) -> None:
    if not state.chat.history:
        raise ConfigError(label("no turn"))
    turn = state.recorder.last_turn
    if turn is None:
        raise ConfigError(label("no record"))
    print_why(turn, sys.stdout)


def last(state: State, _: str) -> None:
    history = state.chat.history
    ends = (index for index in reversed(range(len(history))) if history[index].role == "tool")
    through = history[: next(ends, -1) + 1]
    if not through:
        raise ConfigError(label("no calls"))
    turn = through[last_turn_start(through) :]
    calls = (call for message in turn for call in message.tool_calls)
    for call, result in zip(calls, (each for each in turn if each.role == "tool"), strict=False):
        print(label("tool call"), format_call(call))
        print(label("tool result"), printable(result.content), sep="\n")


def copy(state: State, what: str) -> None:
    if answer_word(what) not in ("", "code"):
        raise ConfigError(label("copy usage"))
    answers = (m.content for m in reversed(state.chat.history) if m.role == "assistant")
    text = strip_controls(next(filter(None, answers), ""))
    if what:
        text = ["", *(block[2] for block in _CODE_BLOCK.finditer(text))][-1]
    if not text:
        raise ConfigError(label("no code" if what else "no answer"))
    _to_clipboard(text)


def compact(state: State, _: str) -> None:
    if not state.chat.history:
        raise ConfigError(label("nothing to summarise"))
    state.play(state.chat.compact())
    if summary := state.chat.summary:
        state.recorder.add_summary(summary.text)
    state.warmer.request()


def stats(state: State, _: str) -> None:
    if not state.stats.rows:
        raise ConfigError(label("no steps"))
    state.stats.print()


def raw(state: State, _: str) -> None:
    if state.last_request is None:
        raise ConfigError(label("no request"))
    print(printable(json.dumps(state.last_request, ensure_ascii=False, indent=2)))


def _last_turn(state: State) -> list[Message]:
    return state.chat.history[last_turn_start(state.chat.history) :]


def _to_clipboard(text: str) -> None:
    import pyperclip

    size = label("n characters", n=len(text))
    try:
        pyperclip.copy(text)
        say(label("copied", size=size))
    except pyperclip.PyperclipException as error:
        if not can_draw(sys.stderr):
            raise ConfigError(label("no clipboard")) from error
        # OSC 52 reaches the user's own clipboard over SSH, where the terminal allows it.
        sys.stderr.write(f"\x1b]52;c;{base64.b64encode(text.encode()).decode()}\x07")
        say(label("copied by terminal", size=size))
