"""Show a doubtful answer a sentence at a time, each once the aids have passed it."""

import re
from collections.abc import Callable
from contextlib import closing

from agent_cli.core.events import Retrying, StepStarted, TextDelta
from agent_cli.core.messages import Message
from agent_cli.model.client import Work

# The next sentence must have begun, so the last one always waits for the final checks.
_SENTENCE_END = re.compile(r"[.!?](?=\s+[A-Z])|[。！？](?=\s*\S)|\S(?=\n\s*\S)")
_LOOK_BACK, _GROWTH = 40, 1.05


class Release:
    def __init__(self, passes: Callable[[Message], bool]) -> None:
        self._passes = passes
        self._text, self._checked = "", 0
        self.shown = ""

    def of(self, work: Work[Message]) -> Work[Message]:
        """Pass on a streamed reply's events, less the text that is still in doubt."""
        with closing(work):
            while True:
                try:
                    event = next(work)
                except StopIteration as end:
                    message: Message = end.value
                    return message
                if isinstance(event, TextDelta):
                    yield from self._add(event.text)
                    continue
                if isinstance(event, Retrying | StepStarted):
                    self._text, self._checked, self.shown = "", 0, ""
                yield event

    def _add(self, piece: str) -> Work[None]:
        start = max(len(self._text) - _LOOK_BACK, self._checked)
        self._text += piece
        for end in (found.end() for found in _SENTENCE_END.finditer(self._text, start)):
            # Each check reads all the text so far, so a long answer is checked less often.
            if end < self._checked * _GROWTH:
                continue
            self._checked = end
            if self._passes(Message("assistant", self._text[:end])):
                yield TextDelta(self._text[len(self.shown) : end])
                self.shown = self._text[:end]
