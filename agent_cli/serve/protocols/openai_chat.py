"""OpenAI's `/v1/chat/completions`, and the older `/v1/completions`."""

import time
import uuid
from typing import Any

from agent_cli.core.message_json import FieldError, Json, call_to_json
from agent_cli.serve.conversation import DETAIL_TYPE
from agent_cli.serve.protocols.base import Prompt, Protocol, ReplyEnd, as_events
from agent_cli.serve.request import present, read_completion


class ChatCompletions(Protocol):
    id_prefix, whole_object, chunk_object = "chatcmpl", "chat.completion", "chat.completion.chunk"

    def __init__(self, fields: Json) -> None:
        self._uses_functions = bool(fields.get("functions")) and not fields.get("tools")
        self.returns_ids = not self._uses_functions
        if self._uses_functions:
            fields = fields | _as_tools(fields)
        if isinstance(messages := fields.get("messages"), list):
            fields = fields | {"messages": list(map(_with_tool_calls, messages))}
        self.completion = read_completion(fields)
        self._id, self._created = f"{self.id_prefix}-{uuid.uuid4().hex}", int(time.time())
        self._begun = False

    def whole(self, ending: ReplyEnd) -> Json:
        content = ending.text or (None if ending.calls else "")
        message: Json = {"role": "assistant", "content": content, "refusal": None}
        if calls := list(map(call_to_json, ending.calls)):
            old = {"function_call": calls[0]["function"]}
            message |= old if self._uses_functions else {"tool_calls": calls}
        message |= present({"reasoning_content": ending.progress or None}) | _details(ending)
        return self._whole({"message": message}, ending)

    def piece(self, progress: str, text: str) -> str:
        deltas = {"reasoning_content": progress, "content": text}
        return as_events(*(self._chunk({name: new}) for name, new in deltas.items() if new))

    def last(self, ending: ReplyEnd) -> str:
        start = self.piece(ending.progress, ending.text)
        # One call in each chunk, as Home Assistant reads no more.
        deltas: list[Json] = [
            {"function_call": call["function"]}
            if self._uses_functions
            else {"tool_calls": [{"index": index, **call}]}
            for index, call in enumerate(map(call_to_json, ending.calls))
        ]
        chunks = [self._chunk(delta) for delta in [*deltas, _details(ending)] if delta]
        chunks.append(self._chunk({}, self._finish_reason(ending)) | {"agent": ending.details})
        if self.completion.stream_options.include_usage:
            chunks.append(self._head(self.chunk_object) | {"choices": [], "usage": _usage(ending)})
        return f"{start}{as_events(*chunks)}data: [DONE]\n\n"

    def _whole(self, content: Json, ending: ReplyEnd) -> Json:
        finish = self._finish_reason(ending)
        return self._head(self.whole_object) | {
            "choices": [{"index": 0, **content, "finish_reason": finish, "logprobs": None}],
            "usage": _usage(ending),
            "agent": ending.details,
        }

    def _chunk(self, delta: Json, finish: str | None = None) -> Json:
        choice = {"index": 0, **self._content(delta), "finish_reason": finish}
        return self._head(self.chunk_object) | {"choices": [choice]}

    def _content(self, delta: Json) -> Json:
        is_first, self._begun = not self._begun, True
        return {"delta": {"role": "assistant", **delta} if is_first else delta}

    def _head(self, kind: str) -> Json:
        return {"id": self._id, "object": kind, "created": self._created, "model": self.model}

    def _finish_reason(self, ending: ReplyEnd) -> str:
        if ending.calls:
            return "function_call" if self._uses_functions else "tool_calls"
        return "length" if ending.cut_off else "stop"


class TextCompletions(ChatCompletions):
    id_prefix, whole_object, chunk_object = "cmpl", "text_completion", "text_completion"

    def __init__(self, fields: Json) -> None:
        match fields.get("prompt"), fields.get("suffix", ""):
            case str(text) | [str(text)], str(suffix):
                self.prompt = Prompt(text, suffix)
            case _:
                raise FieldError("prompt", "Send one text, and any `suffix` as text.")
        messages = [{"role": "user", "content": text}]
        super().__init__(fields | {"messages": messages, "tools": None, "functions": None})

    def whole(self, ending: ReplyEnd) -> Json:
        return self._whole({"text": ending.text}, ending)

    def _content(self, delta: Json) -> Json:
        return {"text": delta.get("content", ""), "logprobs": None}


def _as_tools(fields: Json) -> Json:
    """`functions` and `function_call` came before `tools` and `tool_choice`."""
    if not isinstance(functions := fields["functions"], list):
        raise FieldError("functions", "Input should be a valid list.")
    choice = fields.get("function_call")
    named = {"type": "function", "function": choice}
    return {
        "tools": [{"function": function} for function in functions],
        "tool_choice": named if isinstance(choice, dict) else choice,
        "parallel_tool_calls": False,
    }


def _with_tool_calls(message: Any) -> Any:
    match message:
        case {"role": "function"}:
            return {"role": "tool", "content": message.get("content")}
        case {"function_call": dict(function)} if not message.get("tool_calls"):
            return message | {"tool_calls": [{"function": function}]}
    return message


def _details(ending: ReplyEnd) -> Json:
    """Many clients return `reasoning_details`, as OpenRouter needs them to."""
    entry = {"type": DETAIL_TYPE, "index": 0, "data": ending.sealed}
    return {"reasoning_details": [entry]} if ending.sealed else {}


def _usage(ending: ReplyEnd) -> Json:
    read, written = ending.input_tokens, ending.output_tokens
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
