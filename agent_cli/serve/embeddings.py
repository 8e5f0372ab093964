"""Passing texts on to the model's server for their vectors, on either API."""

import base64
import math
import struct
from typing import Annotated, Literal

from anyio import to_thread
from pydantic import BaseModel, BeforeValidator, Field, TypeAdapter

from agent_cli.backends.base import Backend
from agent_cli.core.message_json import Json, validated
from agent_cli.serve.admission import Admitted
from agent_cli.serve.error_replies import json_response
from agent_cli.serve.models import Models


def _as_texts(given: object) -> object:
    texts = given if isinstance(given, list) else [given]
    if not all(isinstance(text, str) for text in texts):
        raise ValueError("Send texts, not tokens. In LangChain: check_embedding_ctx_length=False")
    return texts


class _EmbeddingRequest(BaseModel):
    model: str
    input: Annotated[list[str], BeforeValidator(_as_texts)]
    dimensions: Annotated[int, Field(ge=1)] | None = None
    encoding_format: Literal["float", "base64"] = "float"


_BODY = TypeAdapter(_EmbeddingRequest)


async def embed(backend: Backend, models: Models, asked: Admitted) -> None:
    path = asked.request.url.path
    older = {"input": [asked.fields.get("prompt", "")]} if path == "/api/embeddings" else {}
    body = validated(_BODY, asked.fields | older)
    model, view = await models.find_embedder(body.model), backend.for_chat()
    try:
        async with asked.turns:
            # Not on the loop's own few threads, which every request needs for a moment.
            vectors = await to_thread.run_sync(
                view.embed, model, body.input, abandon_on_cancel=True
            )
    finally:
        view.cancel()
    if body.dimensions:
        vectors = [_shortened(vector, body.dimensions) for vector in vectors]
    reply: Json = {"embedding": vectors[0]} if older else {"model": model, "embeddings": vectors}
    await asked.writer.whole(json_response(_listed(body, vectors) if "/v1/" in path else reply))


def _shortened(vector: list[float], size: int) -> list[float]:
    """To length 1 again, as Ollama and OpenAI do."""
    length = math.hypot(*vector[:size]) or 1.0
    return [number / length for number in vector[:size]]


def _listed(body: _EmbeddingRequest, vectors: list[list[float]]) -> Json:
    def encoded(vector: list[float]) -> object:
        if body.encoding_format == "float":
            return vector
        return base64.b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode()

    data = [
        {"object": "embedding", "index": index, "embedding": encoded(vector)}
        for index, vector in enumerate(vectors)
    ]
    usage = {"prompt_tokens": 0, "total_tokens": 0}
    return {"object": "list", "model": body.model, "data": data, "usage": usage}
