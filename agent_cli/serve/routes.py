"""The routes."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from agent_cli.core.errors import AgentError
from agent_cli.core.message_json import Json
from agent_cli.serve.admission import Admission, Admitted, Served
from agent_cli.serve.background import TASK_HEADER
from agent_cli.serve.embeddings import embed
from agent_cli.serve.error_replies import HttpError, as_http_error, json_response
from agent_cli.serve.guard import Guard
from agent_cli.serve.listings import OLLAMA_VERSION, Listings
from agent_cli.serve.models import Models
from agent_cli.serve.protocols.base import Protocol
from agent_cli.serve.protocols.ollama import OllamaChat, OllamaGenerate
from agent_cli.serve.protocols.openai_chat import ChatCompletions, TextCompletions
from agent_cli.serve.protocols.openai_responses import Responses
from agent_cli.serve.served_turn import Exchange, Service
from agent_cli.serve.turn_thread import running

_TURNS: dict[str, type[Protocol]] = {
    "/v1/chat/completions": ChatCompletions,
    "/v1/responses": Responses,
    "/v1/completions": TextCompletions,
    "/api/chat": OllamaChat,
    "/api/generate": OllamaGenerate,
}
_EMBEDDINGS = ("/v1/embeddings", "/api/embed", "/api/embeddings")
_CHANGES = ("pull", "push", "create", "copy", "delete", "blobs/{digest}")


def make_app(
    service: Service,
    models: Models,
    report: Callable[[Served], None],
    *,
    key: str | None,
    max_turns: int,
    max_queue: int,
) -> ASGIApp:
    admission = Admission(report, max_turns=max_turns, max_queue=max_queue)
    listings = Listings(service.backend, models)

    async def show(request: Request) -> Json:
        return await listings.show(await admission.read(request))

    work = {path: partial(_answer, service, models, kind) for path, kind in _TURNS.items()}
    work |= dict.fromkeys(_EMBEDDINGS, partial(embed, service.backend, models))
    routes = [
        *(Route(path, admission.endpoint(each), methods=["POST"]) for path, each in work.items()),
        _json_route("/v1/models", listings.openai_all),
        _json_route("/v1/models/{name:path}", listings.openai_one),
        _json_route("/api/tags", listings.tags),
        _json_route("/api/ps", listings.loaded),
        _json_route("/api/show", show, "POST"),
        Route("/api/version", lambda _: json_response({"version": OLLAMA_VERSION})),
        *(Route(f"/api/{name}", _refuse, methods=["POST", "DELETE", "HEAD"]) for name in _CHANGES),
        # Apps look for these very words.
        Route("/", lambda _: PlainTextResponse("Ollama is running")),
        Route("/health", lambda _: json_response({"status": "ok"})),
    ]
    failures = (HTTPException, HttpError, AgentError, ClientDisconnect)
    app = Starlette(routes=routes, exception_handlers=dict.fromkeys(failures, _failed))
    return Guard(app, key, lambda error: report(Served(error=error)))


async def _answer(service: Service, models: Models, kind: type[Protocol], asked: Admitted) -> None:
    protocol, served, writer = kind(asked.fields), asked.served, asked.writer
    model = await models.find(protocol.completion.model)
    protocol.model = protocol.completion.model or model
    if reply := protocol.at_once():
        return await writer.whole(json_response(reply))
    task = asked.request.headers.get(TASK_HEADER)
    exchange = await asyncio.to_thread(Exchange, service, protocol, model, task)
    served.ran, served.background = exchange.ran, exchange.background
    try:
        async with asked.turns, running(exchange) as turn:
            if protocol.completion.stream:
                return await writer.stream(turn, protocol)
            await turn.ended.wait()
            turn.catch_up()
            await writer.whole(json_response(protocol.whole(turn.reply.ending())))
    finally:
        served.turn = exchange.turn


def _json_route(
    path: str, make: Callable[[Request], Awaitable[Json]], method: str = "GET"
) -> Route:
    async def endpoint(request: Request) -> Response:
        return json_response(await make(request))

    return Route(path, endpoint, methods=[method])


async def _refuse(request: Request) -> Response:
    message = "Models cannot be changed through this server. Its owner can run `agent pull NAME`."
    raise HttpError(403, message)


async def _failed(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        known = ", ".join(f"POST {path}" for path in _TURNS)
        message = f"{error.detail}. This server has {known}, and lists of models and embeddings."
        error = HttpError(error.status_code, message)
    return as_http_error(error).response(request.url.path)
