"""Editing one line at the terminal, even when stdin is a pipe."""

import os
import sys
from typing import TextIO

from prompt_toolkit import PromptSession
from prompt_toolkit.input import create_input
from prompt_toolkit.input.typeahead import clear_typeahead
from prompt_toolkit.output import Output, create_output
from prompt_toolkit.output.vt100 import Vt100_Output

from agent_cli.ui import keyboard


def make_output(stream: TextIO) -> Output:
    output = create_output(stream)
    if isinstance(output, Vt100_Output):
        # Asking where the cursor is costs a round trip for each prompt, and some never answer.
        output.enable_cpr = False
    return output


def edit_line(question: str, draft: str) -> str:
    """Empty at Ctrl-D."""
    with (
        keyboard.opened() as keys,
        os.fdopen(keys, encoding=sys.stderr.encoding, closefd=False) as typed,
    ):
        source = create_input(typed)
        clear_typeahead(source)
        session: PromptSession[str] = PromptSession(input=source, output=make_output(sys.stderr))
        try:
            return session.prompt(question, default=draft)
        except EOFError:
            return ""
