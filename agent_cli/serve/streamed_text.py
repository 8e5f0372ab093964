"""The text of a stream, in which nothing can be taken back."""

import io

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
        self._new: list[str] = []
        """What this attempt has said since the last `take`."""
        self._sent = io.StringIO(newline="")
        """Of this step. Its position is how far this attempt has come."""
        self._has_sent = False
        self._complete = False
        self._follows_text = False

    @property
    def is_opening(self) -> bool:
        """Whether a step has begun to speak, and none of that is out."""
        return bool(self._new) and not self._has_sent

    def feed(self, event: events.Event) -> None:
        match event:
            case events.TextDelta(text) if text:
                self._new.append(text)
            case events.Retrying(attempt=attempt) if attempt:
                self._new = []
                self._sent.seek(0)
            case events.StepStarted() | events.CallStarted() | events.Retrying():
                self._next_step()

    def end(self, answer: str) -> None:
        """The loop may have held back the answer, or changed it."""
        said = self._sent.getvalue()[: self._sent.tell()] + "".join(self._new)
        if answer.startswith(said):
            self.feed(events.TextDelta(answer[len(said) :]))
        elif answer.strip() not in said:
            self._next_step()
            self.feed(events.TextDelta(answer))
        self._complete = True

    def take(self) -> str:
        text, self._ready = self._ready + self._unsent(complete=self._complete), ""
        return text

    def _next_step(self) -> None:
        """What came so far is no answer. A sentence that is partly out is still finished."""
        if self._has_sent:
            self._ready += self._unsent(complete=True)
            self._follows_text = True
        self._new, self._sent, self._has_sent = [], io.StringIO(newline=""), False

    def _unsent(self, *, complete: bool) -> str:
        gap = "\n\n" if self._follows_text and self.is_opening else ""
        new, self._new = "".join(self._new), []
        repeated = self._sent.read(len(new))
        if not new.startswith(repeated) or (complete and self._sent.read(1)):
            message = "The model's server failed in the middle of this answer. Ask again."
            raise HttpError(502, message, "upstream_error")
        new = new[len(repeated) :]
        self._sent.write(new)
        self._has_sent |= bool(new)
        return gap + new
