"""Errors as clients expect them."""

import json
from typing import Any

from starlette.responses import Response

from agent_cli.core import errors
from agent_cli.core.message_json import FieldError

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


class HttpError(Exception):
    def __init__(
        self, status: int, message: str, code: str | None = None, param: str | None = None
    ) -> None:
        super().__init__(message)
        self.status, self.code, self.param = status, code, param
        self.headers: dict[str, str] = {}

    def with_header(self, name: str, value: str) -> "HttpError":
        self.headers[name] = value
        return self

    def body(self) -> dict[str, Any]:
        usual = "invalid_request_error" if self.status < 500 else "server_error"
        kind = _TYPES.get(self.status, usual)
        return {
            "error": {"message": str(self), "type": kind, "param": self.param, "code": self.code}
        }

    def response(self, path: str) -> Response:
        """On Ollama's routes, an error is plain text in an object."""
        body = {"error": str(self)} if path.startswith("/api/") else self.body()
        return json_response(body, self.status, self.headers)


def json_response(
    body: dict[str, Any], status: int = 200, headers: dict[str, str] | None = None
) -> Response:
    # Escaped to ASCII: a model's text may hold half a surrogate pair, which UTF-8 cannot.
    return Response(json.dumps(body), status, headers, "application/json")


def as_http_error(error: BaseException) -> HttpError:
    message = str(error)
    match error:
        case HttpError():
            return error
        case FieldError():
            return HttpError(400, message, param=error.field)
        case errors.ContextError() | errors.ContextOverflowError():
            return HttpError(400, message, "context_length_exceeded", "messages")
        case errors.UnknownModelError():
            return HttpError(404, message, "model_not_found", "model")
        case errors.ConfigError() | errors.ServerError(status=400):
            return HttpError(400, message)
        case errors.LimitError():
            return HttpError(429, message, "insufficient_quota")
        case errors.ServerError(status=429):
            return HttpError(429, message, "rate_limit_exceeded")
        case errors.ServerError():
            # Its 401 is about our key, and would send the client looking at its own.
            return HttpError(502, message, "upstream_error")
        case errors.ModelError():
            return HttpError(502, message, "model_error")
        case errors.AgentError():
            return HttpError(500, message)
    return HttpError(500, f"Unexpected {type(error).__name__}. The server's output has more.")
