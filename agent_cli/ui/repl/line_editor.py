"""The prompt on a full terminal: editing, history, completion and the toolbar."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import TextIO

from prompt_toolkit import PromptSession
from prompt_toolkit.filters import has_focus, is_done
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import ConditionalContainer, FormattedTextControl, HSplit, Window
from prompt_toolkit.output import ColorDepth
from prompt_toolkit.patch_stdout import patch_stdout
from prompt_toolkit.styles import Style

from agent_cli.ui import keyboard
from agent_cli.ui.edit_line import make_output
from agent_cli.ui.repl.chat_state import State
from agent_cli.ui.repl.completion import ChatCompleter
from agent_cli.ui.repl.typed_history import TypedHistory
from agent_cli.ui.saved_chats import CONTINUATION, PROMPT
from agent_cli.ui.text import cells, columns, one_line, wants_colour

_STYLE = Style.from_dict({"prompt": "bold", "status": "dim"})
_SHORTEST_NAME = 6


class LineEditor:
    def __init__(self, state: State, screen: TextIO) -> None:
        self._state = state
        self._screen = screen
        self._output = make_output(screen)
        self._session: PromptSession[str] = PromptSession(
            PROMPT,
            multiline=True,
            prompt_continuation=CONTINUATION,
            key_bindings=_key_bindings(),
            history=TypedHistory(save=state.recorder.saving, chat=lambda: state.recorder.name),
            completer=ChatCompleter(state),
            complete_in_thread=True,
            complete_while_typing=False,
            enable_open_in_editor=True,
            tempfile_suffix=".md",
            enable_suspend=True,
            style=_STYLE,
            include_default_pygments_style=False,
            color_depth=None if wants_colour() else ColorDepth.MONOCHROME,
            output=self._output,
        )
        self._session.default_buffer.on_text_changed += lambda _: state.warmer.refresh()
        state.warmer.on_change = self._session.app.invalidate
        self._add_toolbar()

    @contextmanager
    def attached(self) -> Iterator[None]:
        """Keys pressed during a turn wait for the next prompt, and do not garble the answer."""
        with keyboard.opened() as keys, keyboard.line_mode(keys, on=False):
            try:
                yield
            finally:
                self._output.disable_bracketed_paste()
                self._output.flush()

    def read(self) -> str:
        try:
            # A warm-up under --verbose, or a tool that outlived its turn, may write meanwhile.
            with patch_stdout() if sys.stdout.isatty() and sys.stderr.isatty() else nullcontext():
                return self._session.prompt()
        finally:
            # So that a paste during the turn is one message too.
            self._output.enable_bracketed_paste()
            self._output.flush()

    def _add_toolbar(self) -> None:
        """prompt_toolkit's own is drawn only where the terminal reports the cursor's position."""
        rows = self._session.layout.container
        assert isinstance(rows, HSplit)
        toolbar = Window(FormattedTextControl(self._status), height=1, dont_extend_width=True)
        rows.children.append(ConditionalContainer(toolbar, ~is_done))

    def _status(self) -> StyleAndTextTuples:
        model, *facts = map(one_line, self._state.status())
        rest = "".join(f" · {fact}" for fact in facts)
        room = max(columns(self._screen) - 2 - cells(rest), _SHORTEST_NAME)
        name = model if len(model) <= room else f"{model[: room - 1]}…"
        return [("class:status", name + rest)]


def _key_bindings() -> KeyBindings:
    keys = KeyBindings()
    typing = has_focus("DEFAULT_BUFFER")

    @keys.add("enter", filter=typing)
    def send(event: KeyPressEvent) -> None:
        event.current_buffer.validate_and_handle()

    @keys.add("escape", "enter", filter=typing)
    @keys.add("escape", "c-j", filter=typing)
    def add_line(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("\n")

    @keys.add("c-c", filter=typing)
    def abandon(event: KeyPressEvent) -> None:
        """A long draft is too easily lost, so Up brings it back."""
        event.current_buffer.append_to_history()
        event.app.exit(exception=KeyboardInterrupt, style="class:aborting")

    return keys
