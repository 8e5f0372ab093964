"""Ollama's `/api/chat` and `/api/generate`."""

import json
from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel, TypeAdapter

from agent_cli.core.message_json import Json, validated
from agent_cli.core.messages import new_call_id
from agent_cli.serve.error_replies import HttpError
from agent_cli.serve.protocols.base import Prompt, Protocol, ReplyEnd
from agent_cli.serve.request import present, read_completion, unsupported

# Ollama's images are bare base64, whose start gives their type.
_IMAGE_TYPES = {"/9j/": "jpeg", "R0lG": "gif", "UklG": "webp"}


class _OllamaCall(BaseModel):
    id: str | None = None
    function: Json


class _OllamaMessage(BaseModel):
    role: str
    content: str | None = None
    images: list[str] | None = None
    tool_calls: list[_OllamaCall] | None = None
    tool_call_id: str | None = None
    tool_name: str | None = None


class _OllamaRequest(BaseModel):
    messages: list[_OllamaMessage] = []
    prompt: str = ""
    suffix: str = ""
    system: str = ""
    images: list[str] = []
    raw: bool = False
    options: Json = {}


_BODY = TypeAdapter(_OllamaRequest)


class OllamaChat(Protocol):
    media_type = "application/x-ndjson"
    returns_ids = False

    def __init__(self, fields: Json) -> None:
        body = validated(_BODY, fields)
        messages = self._messages(body)
        self._only_loads = not messages
        self._unloads = fields.get("keep_alive") in (0, "0", "0s", "0m")
        options = body.options
        translated = {
            "messages": _in_openai_form(messages or [_OllamaMessage(role="user")]),
            "tools": _in_json_schema(fields.get("tools")),
            "stream": fields.get("stream", True),
            "max_tokens": options.get("num_predict") or None,
            "response_format": _format(fields.get("format")),
        }
        self.completion = read_completion(options | fields | translated)

    def at_once(self) -> Json | None:
        """When a model is loaded is for the server's owner to say, so nothing is done."""
        done = {"done": True, "done_reason": "unload" if self._unloads else "load"}
        return self._line("", "") | done if self._only_loads else None

    def whole(self, ending: ReplyEnd) -> Json:
        nanoseconds = round(ending.seconds * 1e9)
        return self._with_calls(ending) | {
            "done": True,
            "done_reason": "length" if ending.cut_off else "stop",
            "total_duration": nanoseconds,
            "prompt_eval_count": ending.input_tokens,
            "eval_count": ending.output_tokens,
            "eval_duration": nanoseconds,
            "agent": ending.details,
        }

    def piece(self, progress: str, text: str) -> str:
        lines = [self._line(progress, "")] * bool(progress) + [self._line("", text)] * bool(text)
        return _as_lines(*lines)

    def last(self, ending: ReplyEnd) -> str:
        # Some clients read only the figures of the line that is `done`.
        calls = [self._with_calls(ReplyEnd(calls=ending.calls))] * bool(ending.calls)
        done = self.whole(ending) | self._line("", "") | {"done": True}
        return self.piece(ending.progress, ending.text) + _as_lines(*calls, done)

    def failure(self, error: HttpError) -> str:
        return _as_lines({"error": str(error)})

    def keep_alive(self) -> str:
        return _as_lines(self._line("", ""))

    def _messages(self, body: _OllamaRequest) -> list[_OllamaMessage]:
        return body.messages

    def _content(self, text: str, thinking: Json) -> Json:
        return {"message": {"role": "assistant", "content": text, **thinking}}

    def _line(self, progress: str, text: str) -> Json:
        shown = progress and self.completion.thinking is not False
        content = self._content(text, {"thinking": progress} if shown else {})
        return {"model": self.model, "created_at": now(), **content, "done": False}

    def _with_calls(self, ending: ReplyEnd) -> Json:
        line = self._line(ending.progress, ending.text)
        if ending.calls:
            line["message"]["tool_calls"] = [
                {"id": c.id, "function": {"index": at, "name": c.name, "arguments": c.arguments}}
                for at, c in enumerate(ending.calls)
            ]
        return line


class OllamaGenerate(OllamaChat):
    def __init__(self, fields: Json) -> None:
        for name in ("context", "template"):
            if fields.get(name):
                raise unsupported(name, "Leave it out, or use /api/chat.")
        super().__init__(fields | {"tools": None})

    def _messages(self, body: _OllamaRequest) -> list[_OllamaMessage]:
        if body.raw or body.suffix:
            self.prompt = Prompt(body.prompt, body.suffix, body.raw)
        elif not body.prompt and not body.images:
            return []
        system = [_OllamaMessage(role="system", content=body.system)] if body.system else []
        return [*system, _OllamaMessage(role="user", content=body.prompt, images=body.images)]

    def _content(self, text: str, thinking: Json) -> Json:
        return {"response": text, **thinking}


def now() -> str:
    return datetime.now(UTC).isoformat().replace("+00:00", "Z")


def _in_openai_form(messages: list[_OllamaMessage]) -> list[Json]:
    translated: list[Json] = []
    waiting: list[_OllamaCall] = []
    for message in messages:
        images = [{"type": "image_url", "image_url": _as_url(i)} for i in message.images or ()]
        content = [{"type": "text", "text": message.content or ""}, *images]
        fields: Json = {"role": message.role.lower(), "content": content}
        if fields["role"] != "tool":
            # Longer than our own ids, which would vouch that none of our tools ran.
            calls = message.tool_calls or ()
            waiting = [
                _OllamaCall(id=c.id or f"c{new_call_id()}", function=c.function) for c in calls
            ]
            fields["tool_calls"] = [call.model_dump() for call in waiting]
        elif waiting:
            fields["tool_call_id"] = _answered(waiting, message).id
        translated.append(fields)
    return translated


def _answered(waiting: list[_OllamaCall], result: _OllamaMessage) -> _OllamaCall:
    """Take the call that a result is for. Many clients keep no id, and some no name."""
    by_id = (at for at, call in enumerate(waiting) if call.id == result.tool_call_id)
    by_name = (at for at, c in enumerate(waiting) if c.function.get("name") == result.tool_name)
    return waiting.pop(next(by_id, next(by_name, 0)))


def _in_json_schema(tools: Any) -> Any:
    """Ollama's own libraries write nulls, and a choice of types as "integer, string"."""
    for tool in tools if isinstance(tools, list) else ():
        match tool:
            case {"function": {"parameters": dict(schema)} as function}:
                function["parameters"] = schema = present(schema)
                named = schema.get("properties")
                for field in named.values() if isinstance(named, dict) else ():
                    match field:
                        case {"type": str(kinds)} if ", " in kinds:
                            field["type"] = kinds.split(", ")
    return tools


def _as_url(image: str) -> str:
    return f"data:image/{_IMAGE_TYPES.get(image[:4], 'png')};base64,{image}"


def _format(wanted: Any) -> Json | None:
    if wanted == "json":
        return {"type": "json_object"}
    return {"type": "json_schema", "json_schema": {"schema": wanted}} if wanted else None


def _as_lines(*lines: Json) -> str:
    return "".join(f"{json.dumps(line)}\n" for line in lines)
