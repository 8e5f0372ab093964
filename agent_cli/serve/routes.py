"""The routes."""

import time
from collections.abc import Callable

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp

from agent_cli.core.errors import UnknownModelError
from agent_cli.core.message_json import Json
from agent_cli.serve.completions import Completions, Served
from agent_cli.serve.error_replies import HttpError, as_http_error, json_response
from agent_cli.serve.guard import Guard
from agent_cli.serve.models import Models
from agent_cli.serve.served_turn import Service

_ROUTES = "This server has GET /health, GET /v1/models and POST /v1/chat/completions."


def make_app(
    service: Service,
    models: Models,
    report: Callable[[Served], None],
    *,
    key: str | None,
    max_turns: int,
    max_queue: int,
) -> ASGIApp:
    started = int(time.time())

    def entry(name: str) -> Json:
        return {"id": name, "object": "model", "created": started, "owned_by": "agent"}

    async def health(request: Request) -> Response:
        return json_response({"status": "ok"})

    async def all_models(request: Request) -> Response:
        return json_response({"object": "list", "data": list(map(entry, await models.names()))})

    async def one_model(request: Request) -> Response:
        try:
            return json_response(entry(await models.find(request.path_params["name"])))
        except UnknownModelError as error:
            return as_http_error(error).response()

    async def no_route(request: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        return HttpError(error.status_code, f"{error.detail}. {_ROUTES}").response()

    completions = Completions(service, models, report, max_turns=max_turns, max_queue=max_queue)
    routes = [
        Route("/v1/chat/completions", completions, methods=["POST"]),
        Route("/v1/models", all_models),
        Route("/v1/models/{name:path}", one_model),
        Route("/health", health),
    ]
    app = Starlette(routes=routes, exception_handlers={HTTPException: no_route})
    return Guard(app, key, lambda error: report(Served(error=error)))
