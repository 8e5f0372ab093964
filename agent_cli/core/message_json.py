"""Messages as plain JSON, in the shape that OpenAI clients use.

Programs store this form (`Agent.history`), so it only ever gains optional keys. A change of
meaning would have to raise a message's `version`, which is 1 where it is left out.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, TypeAdapter, ValidationError

from agent_cli.core.errors import ConfigError
from agent_cli.core.history import lost_result
from agent_cli.core.messages import Message, Outcome, Source, ToolCall, Waiting, new_call_id

T = TypeVar("T")
Json = dict[str, Any]

_INLINE_IMAGE = re.compile(r"data:image/[\w.+-]+;base64,")


class FieldError(ConfigError):
    """One field of some JSON is wrong."""

    def __init__(self, field: str, problem: str) -> None:
        super().__init__(f"{field}: {problem}")
        self.field = field


def validated(adapter: TypeAdapter[T], data: object, name: str = "") -> T:
    """`name` is what the user calls `data`. The error names the first field that is wrong."""
    try:
        return adapter.validate_python(data)
    except ValidationError as error:
        first = error.errors(include_url=False, include_input=False)[0]
        path = "".join(f"[{at}]" if isinstance(at, int) else f".{at}" for at in first["loc"])
        problem = first["msg"].removeprefix("Value error, ").rstrip(".")
        if first["type"] == "model_type":
            problem = "Input should be an object"
        raise FieldError(f"{name}{path}".lstrip("."), f"{problem}.") from None


def _as_parts(content: object) -> object:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _as_image(image: object) -> object:
    url = image.get("url") if isinstance(image, dict) else image
    if not (isinstance(url, str) and _INLINE_IMAGE.match(url)):
        raise ValueError("No address is fetched. Send the image as a base64 data: URL")
    return url


def _as_arguments(arguments: object) -> object:
    try:
        return json.loads(arguments or "{}") if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        raise ValueError("Input should be a JSON object") from None


def _known_version(version: object) -> object:
    if version != 1:
        raise ValueError("A later release stored this message. Upgrade to read it")
    return version


class _Part(BaseModel):
    type: Literal["text", "image_url", "refusal"]
    text: str | None = None
    refusal: str | None = None
    image_url: Annotated[str, BeforeValidator(_as_image)] | None = None


class _Function(BaseModel):
    name: str
    arguments: Annotated[Json, BeforeValidator(_as_arguments)] = Field(default_factory=dict)


class _Call(BaseModel):
    id: str | None = None
    function: _Function
    extra: Json | None = None


class _Message(BaseModel):
    version: Annotated[int, BeforeValidator(_known_version)] = 1
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: Annotated[list[_Part] | None, BeforeValidator(_as_parts)] = None
    tool_calls: list[_Call] | None = None
    tool_call_id: str | None = None
    outcome: Outcome | None = None
    thinking: str | None = None
    sources: list[Source] | None = None
    outside: bool = False
    in_doubt: bool = False
    model_text: str | None = None
    waiting: Waiting | None = None
    extra: Json | None = None


_MESSAGES = TypeAdapter(list[_Message])


def messages_from_json(data: object, name: str) -> list[Message]:
    """Results come in the order of their calls, and one that is missing counts as interrupted."""
    messages: list[Message] = []
    waiting: list[tuple[int, ToolCall]] = []
    for index, given in enumerate(validated(_MESSAGES, data, name)):
        message = _message(given, f"{name}[{index}]")
        if message.role == "tool":
            at, call = _take_call(waiting, message, f"{name}[{index}]")
            outcome = message.outcome or "ok"
            messages[at] = replace(
                message, tool_call_id=call.id, tool_name=call.name, outcome=outcome
            )
            continue
        messages.append(message)
        waiting = list(enumerate(message.tool_calls, len(messages)))
        messages += [Message.from_result(lost_result(call)) for call in message.tool_calls]
    return messages


def _message(given: _Message, place: str) -> Message:
    if given.content is None and given.role not in ("assistant", "tool"):
        raise FieldError(f"{place}.content", "Field required.")
    if given.tool_calls and given.role != "assistant":
        raise FieldError(f"{place}.tool_calls", "Only an assistant message can hold calls.")
    parts = given.content or []
    for index, part in enumerate(parts):
        if getattr(part, part.type) is None:
            raise FieldError(f"{place}.content[{index}].{part.type}", "Field required.")
    calls = [
        ToolCall(c.function.name, c.function.arguments, c.id or new_call_id(), extra=c.extra or {})
        for c in given.tool_calls or ()
    ]
    return Message(
        "system" if given.role == "developer" else given.role,
        "\n".join(getattr(part, part.type) for part in parts if part.type != "image_url"),
        thinking=given.thinking or "",
        tool_calls=tuple(calls),
        tool_call_id=given.tool_call_id,
        outcome=given.outcome,
        images=tuple(part.image_url for part in parts if part.image_url),
        sources=tuple(given.sources or ()),
        extra=given.extra or {},
        outside=given.outside,
        in_doubt=given.in_doubt,
        model_text=given.model_text,
        waiting=given.waiting,
    )


def _take_call(
    waiting: list[tuple[int, ToolCall]], result: Message, place: str
) -> tuple[int, ToolCall]:
    for index, (_, call) in enumerate(waiting):
        if not result.tool_call_id or result.tool_call_id == call.id:
            return waiting.pop(index)
    raise FieldError(
        f"{place}.tool_call_id",
        "This result answers no call of the assistant message before it. "
        "To shorten a chat, cut just before a user message.",
    )


def messages_to_json(messages: Sequence[Message]) -> list[Json]:
    """It shares nothing with the messages, so the caller may change it."""
    return list(json.loads(json.dumps([_to_json(message) for message in messages])))


def _to_json(message: Message) -> Json:
    images = [{"type": "image_url", "image_url": {"url": url}} for url in message.images]
    content = [{"type": "text", "text": message.content}, *images] if images else message.content
    optional = {
        "tool_calls": [call_to_json(call) for call in message.tool_calls],
        "tool_call_id": message.tool_call_id,
        "outcome": message.outcome if message.outcome != "ok" else None,
        "thinking": message.thinking,
        "sources": [asdict(source) for source in message.sources],
        "extra": message.extra,
        "outside": message.outside,
        "in_doubt": message.in_doubt,
        "model_text": message.model_text,
        "waiting": message.waiting and asdict(message.waiting),
    }
    return {"role": message.role, "content": content} | {k: v for k, v in optional.items() if v}


def call_to_json(call: ToolCall) -> Json:
    function = {"name": call.name, "arguments": json.dumps(call.arguments, ensure_ascii=False)}
    extra = {"extra": call.extra} if call.extra else {}
    return {"id": call.id, "type": "function", "function": function, **extra}
