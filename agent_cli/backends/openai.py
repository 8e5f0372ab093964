"""The OpenAI protocol: what we send to `/chat/completions`."""

import json
from collections.abc import Iterable
from dataclasses import replace

from agent_cli.backends import faults, remedies
from agent_cli.backends.base import Request
from agent_cli.backends.draft import ASK_FOR_ODDS, REASONING_DETAILS
from agent_cli.backends.faults import Fault
from agent_cli.backends.link import Json, ServerLink
from agent_cli.backends.openai_catalog import OpenAICatalog
from agent_cli.backends.openai_draft import REASONING_FIELD, OpenAIDraft
from agent_cli.backends.schemas import for_grammar, tool_entry
from agent_cli.backends.shaping import for_copying, in_strict_order
from agent_cli.backends.streaming import StreamingBackend, without_none
from agent_cli.core.messages import Message, ToolCall

EFFORTS = {True: "medium", False: "none", "max": "high"}
REPEAT_PENALTY_NAMES = {
    "llamacpp": "repeat_penalty",
    "lmstudio": "repeat_penalty",
    "vllm": "repetition_penalty",
}
"""For the servers that also take `top_k` and `min_p`. A hosted one refuses them."""


class OpenAIBackend(StreamingBackend):
    chat_path = "chat/completions"
    embed_path = "embeddings"
    draft_type = OpenAIDraft

    def __init__(self, link: ServerLink) -> None:
        self._openai = OpenAICatalog(link)
        super().__init__(link, self._openai)

    def _body(self, request: Request) -> Json:
        if self._openai.software:
            request = replace(request, sampling=for_copying(request))
        sampling = request.sampling
        body: Json = {
            "model": request.model,
            "messages": [_encode(message) for message in in_strict_order(request.messages)],
            "tools": [tool_entry(tool) for tool in request.tools] or None,
            "tool_choice": "required" if request.require_call and request.tools else None,
            "response_format": None if request.schema is None else _format(request.schema),
            "temperature": sampling.temperature,
            "top_p": sampling.top_p,
            "seed": sampling.seed,
            "presence_penalty": sampling.presence_penalty,
            "frequency_penalty": sampling.frequency_penalty,
            "max_tokens": sampling.max_tokens,
            "stop": list(request.stop) or None,
            **self._thinking(request),
            **self._beyond_the_standard(request),
            "stream": True,
            "stream_options": {"include_usage": True},
        }
        if any("reasoning_content" in message for message in body["messages"]):
            body = remedies.with_reasoning(body)
        return self._openai.own_sampling(request.model) | without_none(body)

    def _thinking(self, request: Request) -> Json:
        software = self._openai.software
        think = (
            request.think if software in ("ollama", "llamacpp", "vllm") else request.sampling.think
        )
        if think is None:
            return {}
        if isinstance(think, bool) and software in ("llamacpp", "vllm"):
            return {"chat_template_kwargs": {"enable_thinking": think}}
        return {"reasoning_effort": EFFORTS.get(think, think)}

    def _beyond_the_standard(self, request: Request) -> Json:
        sampling, software = request.sampling, self._openai.software
        fields: Json = {}
        if penalty := REPEAT_PENALTY_NAMES.get(software or ""):
            fields = {
                "top_k": sampling.top_k,
                "min_p": sampling.min_p,
                penalty: sampling.repeat_penalty,
            }
        if request.opening and software == "vllm":
            fields |= {"continue_final_message": True, "add_generation_prompt": False}
        # llama-server refuses log-probabilities for a stream with tools.
        if request.rates_choices and not (request.tools and software == "llamacpp"):
            fields |= ASK_FOR_ODDS
        return fields

    def _streams_single_tokens(self) -> bool:
        return self._openai.software is not None

    def _remedies_for(self, fault: Fault) -> Iterable[remedies.Remedy]:
        return remedies.for_openai(fault.body, fault.status) if fault.kind is faults.REFUSED else ()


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
    return fields | _reasoning(message)


def _reasoning(message: Message) -> Json:
    """As the server gave it."""
    fields = {REASONING_DETAILS: message.extra.get(REASONING_DETAILS)}
    name = message.extra.get(REASONING_FIELD)
    # Only a server that says `reasoning_content` needs it on a plain answer.
    if name == "reasoning_content" or (name and message.tool_calls):
        fields[name] = message.thinking
    return without_none(fields)


def _encode_call(call: ToolCall) -> Json:
    function = {"name": call.name, "arguments": json.dumps(call.arguments, ensure_ascii=False)}
    return {"id": call.id, "type": "function", "function": function, **call.extra}
