"""The text of a stream, in which nothing can be taken back."""

from agent_cli.core import events
from agent_cli.serve.error_replies import HttpError


class LiveText:
    """Text that is void by the time of `take` is never given out.

    Once some of a step's text is out, a retry of that step has to repeat it. If it says something
    else, `take` raises, rather than join two answers.
    """

    def __init__(self) -> None:
        self._ready = ""
        """The rest of earlier steps."""
        self._text = ""
        self._sent = ""
        """Of this step."""
        self._complete = False
        self._follows_text = False

    @property
    def is_opening(self) -> bool:
        """Whether a step has begun to speak, and none of that is out."""
        return bool(self._text) and not self._sent

    def feed(self, event: events.Event) -> None:
        match event:
            case events.TextDelta(text):
                self._text += text
            case events.Retrying(attempt=attempt) if attempt:
                self._text = ""
            case events.StepStarted() | events.CallStarted() | events.Retrying():
                self._next_step()

    def end(self, answer: str) -> None:
        """The loop may have held back the answer, or changed it."""
        if answer.startswith(self._text):
            self._text = answer
        elif answer.strip() not in self._text:
            self._next_step()
            self._text = answer
        self._complete = True

    def take(self) -> str:
        text, self._ready = self._ready + self._unsent(complete=self._complete), ""
        return text

    def _next_step(self) -> None:
        """What came so far is no answer. A sentence that is partly out is still finished."""
        if self._sent:
            self._ready += self._unsent(complete=True)
            self._follows_text = True
        self._text = self._sent = ""

    def _unsent(self, *, complete: bool) -> str:
        if not self._text.startswith(self._sent):
            if complete or not self._sent.startswith(self._text):
                message = "The model's server failed in the middle of this answer. Ask again."
                raise HttpError(502, message, "upstream_error")
            return ""
        gap = "\n\n" if self._follows_text and self.is_opening else ""
        new, self._sent = self._text[len(self._sent) :], self._text
        return gap + new
