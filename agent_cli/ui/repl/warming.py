"""Loading the model and its prompt in the background, while the person types or reads."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from agent_cli.chat import Chat
from agent_cli.core.turns import Load, Turn
from agent_cli.ui import questions

_TRUSTED_SECONDS = 60
_IN_THE_CHAT = ("calls", "call", "answer")


def spoils_cache(turn: Turn) -> bool:
    """Whether the server has since read a prompt that the next turn will not begin with."""
    if len(turn.steps) == 1:
        # After one request about the files, the next question will want that prompt again.
        return turn.steps[0].purpose not in _IN_THE_CHAT and not turn.sources
    return any(
        not turn.calls or step.tools != turn.steps[0].tools or step.purpose not in _IN_THE_CHAT
        for step in turn.steps[1:]
    )


@contextmanager
def warming_during_approvals(chat: Chat) -> Iterator[None]:
    """While a call waits for approval, have the chat read again if an aid's request came last.

    An answer does not cancel it, as the turn's next request begins with the same text.
    """
    warmed_after = None

    def warm() -> None:
        # Any fault here will meet that next request too, which can show it.
        with suppress(Exception):
            chat.warm_up()

    def start() -> None:
        nonlocal warmed_after
        step = chat.last_turn.steps[-1] if chat.last_turn and chat.last_turn.steps else None
        if step and step is not warmed_after and step.purpose not in _IN_THE_CHAT:
            warmed_after = step
            threading.Thread(target=warm, name="warm-up", daemon=True).start()

    token = questions.meanwhile.set(start)
    try:
        yield
    finally:
        questions.meanwhile.reset(token)


class Warmer:
    """One daemon thread, so requests that pile up become one and nothing ever waits for it."""

    def __init__(self, chat: Chat) -> None:
        self.on_change: Callable[[], None] = lambda: None
        self._chat = chat
        self._wanted = threading.Event()
        self._prefill = False
        self._busy = False
        self._in_turn = False
        self._load: Load | None = None
        self._trusted_until = 0.0

    @property
    def readiness(self) -> str | None:
        """One word for the toolbar. None where the server does not say."""
        if self._busy:
            return "loading" if self._load == "cold" else "reading"
        return self._load

    def start(self) -> None:
        threading.Thread(target=self._serve, name="warm-up", daemon=True).start()

    def request(self) -> None:
        """The start of the prompt has changed, or the model has."""
        self._prefill = True
        self._wanted.set()

    def refresh(self) -> None:
        """The user is typing. After a long pause, the server may have unloaded the model."""
        if self._load and time.monotonic() > self._trusted_until:
            self._note(self._load)
            self._wanted.set()

    def turn_started(self) -> None:
        """Until a step finishes, what is known of the model is in doubt."""
        self._in_turn, self._trusted_until = True, 0.0

    def step_finished(self, load: Load | None) -> None:
        self._note(load and "warm")

    def turn_ended(self) -> None:
        self._in_turn = False

    def _serve(self) -> None:
        while self._wanted.wait():
            self._wanted.clear()
            prefill, self._prefill = self._prefill, False
            # Any fault here will meet the next turn too, which can show it.
            with suppress(Exception):
                self._warm(prefill)
            self._busy = False
            self.on_change()

    def _warm(self, prefill: bool) -> None:
        backend, settings = self._chat.backend, self._chat.settings
        load = backend.load_state(settings.model, settings.sampling)
        self._note(load)
        # During a turn it would only queue behind the real request, and spoil its cache.
        if self._in_turn or not (prefill or load == "cold") or not backend.is_free(settings.model):
            return
        self._busy = True
        self.on_change()
        self._chat.warm_up()
        self._note(load and "warm")

    def _note(self, load: Load | None) -> None:
        self._load, self._trusted_until = load, time.monotonic() + _TRUSTED_SECONDS
