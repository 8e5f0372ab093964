"""Loading the model and its prompt in the background, while the user types."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Literal

from agent_cli.chat import Chat

Readiness = Literal["warm", "cold", "loading"]
_TRUSTED_SECONDS = 60


class Warmer:
    """One daemon thread, so requests that pile up become one and nothing ever waits for it."""

    def __init__(self, chat: Chat) -> None:
        self.readiness: Readiness | None = None
        """None where the server does not say."""
        self.on_change: Callable[[], None] = lambda: None
        self._chat = chat
        self._wanted = threading.Event()
        self._prefill = False
        self._in_turn = False
        self._known_at = time.monotonic()

    def start(self) -> None:
        threading.Thread(target=self._serve, name="warm-up", daemon=True).start()

    def request(self) -> None:
        """The start of the prompt has changed, or the model has."""
        self._prefill = True
        self._wanted.set()

    def refresh(self) -> None:
        """The user is typing. After a long pause, the server may have unloaded the model."""
        if self.readiness and time.monotonic() - self._known_at > _TRUSTED_SECONDS:
            self._known_at = time.monotonic()
            self._wanted.set()

    def turn_started(self) -> None:
        self._in_turn = True

    def turn_ended(self, readiness: Readiness | None) -> None:
        self._in_turn = False
        self._set(readiness)

    def _serve(self) -> None:
        while self._wanted.wait():
            self._wanted.clear()
            prefill, self._prefill = self._prefill, False
            # Any fault here will meet the next turn too, which can show it.
            with suppress(Exception):
                self._warm(prefill)

    def _warm(self, prefill: bool) -> None:
        backend, settings = self._chat.backend, self._chat.settings
        load = backend.load_state(settings.model, settings.sampling)
        self._set(load)
        # During a turn it would only queue behind the real request, and spoil its cache.
        if self._in_turn or not (prefill or load == "cold") or not backend.is_free(settings.model):
            return
        self._set("loading" if load == "cold" else load)
        outcome = load
        try:
            self._chat.warm_up()
            outcome = load and "warm"
        finally:
            self._set(outcome)

    def _set(self, readiness: Readiness | None) -> None:
        self.readiness, self._known_at = readiness, time.monotonic()
        self.on_change()
