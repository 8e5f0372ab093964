"""The models on offer, as each API lists them."""

import asyncio
import hashlib
import time

from starlette.requests import Request

from agent_cli.backends.base import Backend, ModelInfo
from agent_cli.core.message_json import Json
from agent_cli.serve.models import Models
from agent_cli.serve.protocols.ollama import now

OLLAMA_VERSION = "0.24.0"
"""The release whose API we follow. Clients choose features by it."""


class Listings:
    def __init__(self, backend: Backend, models: Models) -> None:
        self._backend, self._models = backend, models
        self._created, self._modified = int(time.time()), now()

    async def openai_all(self, request: Request) -> Json:
        return {"object": "list", "data": list(map(self._entry, await self._models.names()))}

    async def openai_one(self, request: Request) -> Json:
        return self._entry(await self._models.find(request.path_params["name"]))

    async def tags(self, request: Request) -> Json:
        models = await self._models.described(await self._models.names())
        return {"models": list(map(self._tag, models))}

    async def loaded(self, request: Request) -> Json:
        models = await self._models.described(await self._models.names())
        return {"models": [self._tag(model) for model in models if model.loaded]}

    async def show(self, fields: Json) -> Json:
        """Without the model's template and system prompt, which are its owner's."""
        name = await self._models.find(str(fields.get("model") or fields.get("name") or ""))
        model = await asyncio.to_thread(self._backend.for_chat().describe, name)
        # Here every model can call tools.
        able = {"completion", "tools"} | (model.capabilities or set())
        info = {"general.architecture": "agent", "agent.context_length": model.max_context}
        return {
            "modified_at": self._modified,
            "template": "{{ .Prompt }}",
            "details": _details(model),
            "model_info": info if model.max_context else {},
            "capabilities": sorted(able),
        }

    def _entry(self, name: str) -> Json:
        return {"id": name, "object": "model", "created": self._created, "owned_by": "agent"}

    def _tag(self, model: ModelInfo) -> Json:
        return {
            "name": model.name,
            "model": model.name,
            "modified_at": self._modified,
            "size": model.size or 0,
            "digest": hashlib.sha256(model.name.encode()).hexdigest(),
            "details": _details(model),
        }


def _details(model: ModelInfo) -> Json:
    sizes = {"parameter_size": model.parameters, "quantization_level": model.quantization}
    unknown: Json = {"parent_model": "", "format": "", "family": "", "families": []}
    return unknown | {name: value or "" for name, value in sizes.items()}
