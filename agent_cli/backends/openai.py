"""The OpenAI protocol: what we send to `/chat/completions`."""

import json
import re

from agent_cli.backends import faults
from agent_cli.backends.base import Request
from agent_cli.backends.faults import Fault
from agent_cli.backends.link import Json, Link
from agent_cli.backends.openai_catalog import OpenAICatalog
from agent_cli.backends.openai_draft import REASONING_FIELD, OpenAIDraft
from agent_cli.backends.schemas import for_grammar, tool_entry
from agent_cli.backends.streaming import StreamingBackend, without_none
from agent_cli.core.messages import Message, ToolCall

# Fields that a request can do without, and the words in which servers refuse each.
OPTIONAL_FIELDS = {
    "max_tokens": r"max_completion_tokens.{0,3} instead",
    "reasoning_effort": r"reasoning.effort|not support thinking",
    "chat_template_kwargs": r"chat_template_kwargs",
    "tool_choice": r"tool_choice",
    "response_format": r"response_format",
    "stop": r"['\"`]stop['\"`]",
    "stream_options": r"stream_options|include_usage|(extra|unknown|unrecogni.ed) (field|input|p)",
}
EFFORTS = {True: "medium", False: "none", "max": "high"}


class OpenAIBackend(StreamingBackend):
    chat_path = "chat/completions"
    embed_path = "embeddings"
    draft_type = OpenAIDraft

    def __init__(self, link: Link) -> None:
        self._openai = OpenAICatalog(link)
        super().__init__(link, self._openai)

    def _body(self, request: Request) -> Json:
        sampling = request.sampling
        body = {
            "model": request.model,
            "messages": [_encode(message) for message in request.messages],
            "tools": [tool_entry(tool) for tool in request.tools] or None,
            "tool_choice": "required" if request.require_call and request.tools else None,
            "response_format": None if request.schema is None else _format(request.schema),
            "temperature": sampling.temperature,
            "top_p": sampling.top_p,
            "seed": sampling.seed,
            "max_tokens": sampling.max_tokens,
            "stop": list(request.stop) or None,
            **self._thinking(request),
            "stream": True,
            "stream_options": {"include_usage": True},
        }
        return self._openai.own_sampling(request.model) | without_none(body)

    def _thinking(self, request: Request) -> Json:
        think, software = request.sampling.think, self._openai.software
        if think is None and request.schema and software == "ollama":
            think = False
        if think is None:
            return {}
        if isinstance(think, bool) and software in ("llamacpp", "vllm"):
            return {"chat_template_kwargs": {"enable_thinking": think}}
        return {"reasoning_effort": EFFORTS.get(think, think)}

    def _refused_field(self, fault: Fault, body: Json) -> str | None:
        if fault.kind is not faults.REFUSED:
            return None
        for field, words in OPTIONAL_FIELDS.items():
            if field in body and re.search(words, fault.body, re.IGNORECASE):
                return field
        return "stream_options" if fault.status == 422 and "stream_options" in body else None

    def _without(self, field: str, body: Json) -> Json:
        renamed = {"max_completion_tokens": body[field]} if field == "max_tokens" else {}
        return super()._without(field, body) | renamed


def _format(schema: Json) -> Json:
    return {"type": "json_schema", "json_schema": {"name": "reply", "schema": for_grammar(schema)}}


def _encode(message: Message) -> Json:
    fields: Json = {"role": message.role, "content": message.content}
    if message.images:
        images = [{"type": "image_url", "image_url": {"url": url}} for url in message.images]
        fields["content"] = [{"type": "text", "text": message.content}, *images]
    if message.tool_call_id:
        fields["tool_call_id"] = message.tool_call_id
    if message.tool_calls:
        fields["content"] = message.content or None
        fields["tool_calls"] = [_encode_call(call) for call in message.tool_calls]
        reasoning_field = message.tool_calls[0].extra.get(REASONING_FIELD)
        if reasoning_field and message.thinking:
            fields[reasoning_field] = message.thinking
    return fields


def _encode_call(call: ToolCall) -> Json:
    function = {"name": call.name, "arguments": json.dumps(call.arguments, ensure_ascii=False)}
    extra = {name: value for name, value in call.extra.items() if name != REASONING_FIELD}
    return {"id": call.id, "type": "function", "function": function, **extra}
