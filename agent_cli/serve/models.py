"""The models on offer."""

import asyncio
import threading
from contextlib import suppress
from dataclasses import replace

from agent_cli.backends.base import Backend, ModelInfo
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
        self._last: list[ModelInfo] = []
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

    async def described(self, names: list[str]) -> list[ModelInfo]:
        """Only the name, where the server is slow or down."""
        listed = {name_key(model.name): model for model in await self._listed()}
        return [replace(listed.get(name_key(name), ModelInfo(name)), name=name) for name in names]

    async def find_embedder(self, wanted: str) -> str:
        """One of the server's own embedding models, or a model on offer."""
        listed = await self._listed()
        for_chat = chat_models(listed)
        names = [model.name for model in listed if not model.remote and model not in for_chat]
        if name := _match(wanted, [*names, *self._names]):
            return name
        offered = ", ".join(names) or "none"
        raise UnknownModelError(f"There is no model {wanted[:80]} here. For embeddings: {offered}.")

    async def _listed(self) -> list[ModelInfo]:
        view = self._backend.for_chat()
        try:
            self._last = await asyncio.wait_for(asyncio.to_thread(view.models), LIST_SECONDS)
        except (TimeoutError, AgentError):
            view.cancel()
        return self._last

    def _refresh(self, view: Backend | None = None) -> None:
        if self._only_default:
            return
        with self._asking, suppress(AgentError):
            found = sorted(model.name for model in chat_models((view or self._backend).models()))
            self._names = list(dict.fromkeys([self._names[0], *found]))


def _match(wanted: str, names: list[str]) -> str | None:
    return next((name for name in names if name_key(name) == name_key(wanted)), None)
