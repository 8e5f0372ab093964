"""Ollama's own protocol: `/api/chat`, one JSON object a line."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from agent_cli.backends import faults
from agent_cli.backends.base import Request
from agent_cli.backends.draft import (
    ASK_FOR_ODDS,
    Delta,
    Draft,
    arguments_text,
    as_count,
    as_object,
    as_objects,
    as_seconds,
    as_text,
    make_call,
    parse_chunk,
)
from agent_cli.backends.faults import Fault
from agent_cli.backends.link import Json, ServerLink
from agent_cli.backends.ollama_catalog import OllamaCatalog
from agent_cli.backends.remedies import Remedy, leave_out
from agent_cli.backends.schemas import for_grammar, tool_entry
from agent_cli.backends.shaping import for_copying
from agent_cli.backends.streaming import StreamingBackend, without_none
from agent_cli.core.errors import ContextOverflowError, ServerError
from agent_cli.core.messages import Message, ToolCall

NANOSECONDS = 1e9


@dataclass
class OllamaDraft(Draft):
    _calls: list[ToolCall] = field(default_factory=list)

    def read(self, line: str) -> Iterator[Delta]:
        chunk = parse_chunk(line)
        if "message" not in chunk and "done" not in chunk:
            raise Fault(faults.GARBLED, "a line has no message")
        message = as_object(chunk.get("message"))
        yield from self.add_text(as_text(message.get("thinking")), as_text(message.get("content")))
        if "logprobs" in chunk and not message.get("thinking"):
            self.add_odds(chunk["logprobs"])
        for entry in as_objects(message.get("tool_calls")):
            self._add_call(entry)
        if chunk.get("done"):
            self.finish, self.closed = as_text(chunk.get("done_reason")) or "stop", True
            self.input_tokens = as_count(chunk.get("prompt_eval_count"))
            self.output_tokens = as_count(chunk.get("eval_count"))
            self.load_seconds = as_seconds(chunk.get("load_duration"), NANOSECONDS)
            self.prompt_seconds = as_seconds(chunk.get("prompt_eval_duration"), NANOSECONDS)
            self.generation_seconds = as_seconds(chunk.get("eval_duration"), NANOSECONDS)

    def calls(self) -> list[ToolCall]:
        return self._calls

    def _add_call(self, entry: Json) -> None:
        function = as_object(entry.get("function"))
        name = as_text(function.get("name"))
        arguments = arguments_text(function.get("arguments")) or "{}"
        self.grow(len(name) + len(arguments), len(self._calls) + 1)
        self.count_call(name, arguments)
        self._calls.append(make_call(name, arguments, as_text(entry.get("id")), self._calls, {}))


class OllamaBackend(StreamingBackend):
    chat_path = "api/chat"
    embed_path = "api/embed"
    draft_type = OllamaDraft

    def __init__(self, link: ServerLink) -> None:
        self._ollama = OllamaCatalog(link, link.server.host)
        super().__init__(link, self._ollama)

    def _body(self, request: Request) -> Json:
        sampling, limit = for_copying(request), request.sampling.max_tokens
        if always_shifts := self._ollama.reloads_for_shift:
            limit = limit or self._ollama.window(request.model, sampling)
        options = {
            "temperature": sampling.temperature,
            "top_p": sampling.top_p,
            "top_k": sampling.top_k,
            "min_p": sampling.min_p,
            "seed": sampling.seed,
            "presence_penalty": sampling.presence_penalty,
            "frequency_penalty": sampling.frequency_penalty,
            "num_predict": limit,
            "num_ctx": sampling.num_ctx,
            "repeat_penalty": sampling.repeat_penalty,
            "stop": list(request.stop) or None,
        }
        body = {
            "model": request.model,
            "messages": [_encode(message) for message in request.messages],
            "tools": [tool_entry(tool) for tool in request.tools] or None,
            "format": None if request.schema is None else for_grammar(request.schema),
            "think": request.think,
            "options": without_none(options) or None,
            "keep_alive": sampling.keep_alive,
            "stream": True,
            # Otherwise the server drops the start of the chat without a word.
            "truncate": False,
            "shift": None if always_shifts else False,
        }
        return without_none(body) | (ASK_FOR_ODDS if request.rates_choices else {})

    def _streams_single_tokens(self) -> bool:
        return True

    def _remedies_for(self, fault: Fault) -> Iterable[Remedy]:
        return [leave_out("think")] if "not support thinking" in fault.body else []

    def _final_error(self, fault: Fault, request: Request, attempts: int) -> ServerError:
        error = super()._final_error(fault, request, attempts)
        if isinstance(error, ContextOverflowError) and error.window is None:
            error.window = self._ollama.loaded_window(request.model)
        return error


def _encode(message: Message) -> Json:
    calls = [
        {"id": call.id, "function": {"name": call.name, "arguments": call.arguments}}
        for call in message.tool_calls
    ]
    fields = {
        "role": message.role,
        "content": message.content,
        "thinking": message.thinking if calls and message.thinking else None,
        "tool_calls": calls or None,
        "tool_name": message.tool_name,
        "tool_call_id": message.tool_call_id,
        "images": [image.partition(",")[2] for image in message.images] or None,
    }
    return without_none(fields)
