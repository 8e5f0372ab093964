"""The models on offer."""

import asyncio
import threading
from contextlib import suppress

from agent_cli.backends.base import Backend
from agent_cli.backends.ollama_names import name_key
from agent_cli.core.errors import AgentError, UnknownModelError
from agent_cli.engine.choice import chat_models

LIST_SECONDS = 2.0
"""Open WebUI gives up on the list after ten."""


class Models:
    def __init__(self, backend: Backend, default: str, *, only_default: bool) -> None:
        self._backend = backend
        self._only_default = only_default
        self._names = [default]
        self._asking = threading.Lock()
        self._refresh()

    async def names(self) -> list[str]:
        """The default first. Where the server is slow or down, those that it last had."""
        if not self._only_default and not self._asking.locked():
            view = self._backend.for_chat()
            try:
                await asyncio.wait_for(asyncio.to_thread(self._refresh, view), LIST_SECONDS)
            except TimeoutError:
                view.cancel()
        return self._names

    async def find(self, wanted: str) -> str:
        if not wanted:
            return self._names[0]
        if name := _match(wanted, self._names) or _match(wanted, await self.names()):
            return name
        offered = ", ".join(self._names)
        raise UnknownModelError(f"There is no model {wanted[:80]} here. On offer: {offered}.")

    def _refresh(self, view: Backend | None = None) -> None:
        if self._only_default:
            return
        with self._asking, suppress(AgentError):
            found = sorted(model.name for model in chat_models((view or self._backend).models()))
            self._names = list(dict.fromkeys([self._names[0], *found]))


def _match(wanted: str, names: list[str]) -> str | None:
    return next((name for name in names if name_key(name) == name_key(wanted)), None)
