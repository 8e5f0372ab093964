"""OpenAI's `/v1/responses`. Nothing is stored, so each request holds the whole chat."""

import json
import time
import uuid
from dataclasses import replace
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, TypeAdapter

from agent_cli.core.message_json import FieldError, Json, call_to_json, validated
from agent_cli.serve.conversation import DETAIL_TYPE
from agent_cli.serve.error_replies import HttpError
from agent_cli.serve.protocols.base import Protocol, ReplyEnd
from agent_cli.serve.request import read_completion, unsupported

_NEEDS_STORAGE = ("previous_response_id", "conversation", "prompt", "background")


def _as_items(given: object) -> object:
    return [{"role": "user", "content": given}] if isinstance(given, str) else given


class _Text(BaseModel):
    format: Json | None = None


class _ResponsesRequest(BaseModel):
    input: Annotated[list[Json], BeforeValidator(_as_items), Field(min_length=1)]
    instructions: str = ""
    tools: list[Json] = []
    text: _Text = _Text()
    reasoning: Json = {}


_BODY = TypeAdapter(_ResponsesRequest)


class Responses(Protocol):
    def __init__(self, fields: Json) -> None:
        for name in _NEEDS_STORAGE:
            if fields.get(name):
                raise unsupported(name, "Nothing is stored, so send the whole chat as `input`.")
        body = validated(_BODY, fields)
        # The other kinds run at OpenAI, or take free text. Codex always lists some.
        functions = [tool for tool in body.tools if tool.get("type") == "function"]
        choice, form = fields.get("tool_choice"), body.text.format
        system = [{"role": "system", "content": body.instructions}] if body.instructions else []
        translated = {
            "messages": [*system, *_messages(body.input)],
            "tools": [{"function": function} for function in functions],
            "tool_choice": choice | {"function": choice} if isinstance(choice, dict) else choice,
            "response_format": form and form | {"json_schema": form if "schema" in form else None},
            "max_tokens": fields.get("max_output_tokens"),
            "reasoning_effort": body.reasoning.get("effort"),
            "stream_options": None,
        }
        self.completion = read_completion(fields | translated)
        self._head = {
            "id": _new_id("resp"),
            "object": "response",
            "created_at": int(time.time()),
            "instructions": body.instructions or None,
            "tools": functions,
            "tool_choice": choice or "auto",
            "parallel_tool_calls": self.completion.parallel_tool_calls,
            "store": False,
            "error": None,
            "incomplete_details": None,
        }
        self._output: list[Json] = []
        self._open: Json | None = None
        self._texts: list[str] = []
        """Of the open item."""
        self._events: list[str] = []
        self._count = 0

    def whole(self, ending: ReplyEnd) -> Json:
        if ending.sealed and not self._output and not self._open:
            self._add(_reasoning(), ending.progress, encrypted_content=ending.sealed)
            self._close()
            ending = replace(ending, progress="", sealed="")
        self._write(ending.progress, ending.text)
        if not ending.calls and not any(_is_message(i) for i in [*self._output, self._open]):
            self._add(_message(), "")
        self._close()
        if ending.sealed:
            self._add(_reasoning(), "", encrypted_content=ending.sealed)
            self._close()
        for call in map(call_to_json, ending.calls):
            item = {"type": "function_call", "id": _new_id("fc"), "call_id": call["id"]}
            self._add(item | call["function"] | {"arguments": ""}, call["function"]["arguments"])
            self._close()
        cut = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
        done = self._response("completed") | {"usage": _usage(ending), "agent": ending.details}
        return done | cut if ending.cut_off else done

    def piece(self, progress: str, text: str) -> str:
        self._write(progress, text)
        return self._take()

    def last(self, ending: ReplyEnd) -> str:
        response = self.whole(ending)
        self._emit(response["status"], response=response)
        return self._take()

    def failure(self, error: HttpError) -> str:
        reason = {"code": error.code or "server_error", "message": str(error)}
        self._emit("failed", response=self._response("failed") | {"error": reason})
        return self._take()

    def _write(self, progress: str, text: str) -> None:
        for new, item in ((progress, _reasoning), (text, _message)):
            if new and self._open and _is_message(self._open) == (item is _message):
                self._append(new)
            elif new:
                self._add(item(), new)

    def _add(self, item: Json, text: str, **more: Any) -> None:
        self._close()
        self._emit("output_item.added", output_index=len(self._output), item=item)
        self._open = item | more
        self._append(text)

    def _append(self, text: str) -> None:
        assert self._open
        if not self._texts and (text or _is_message(self._open)):
            self._emit_part("added", "")
            self._texts.append("")
        if text:
            self._texts.append(text)
            self._emit_text("delta", delta=text)

    def _close(self) -> None:
        if not (item := self._open):
            return
        text = "".join(self._texts)
        if item["type"] == "function_call":
            item |= {"arguments": text, "status": "completed"}
            self._emit_text("done", arguments=text, name=item["name"])
        elif self._texts:
            self._emit_text("done", text=text)
            parts = [self._emit_part("done", text)]
            whole = {"content": parts, "status": "completed"}
            item |= whole if _is_message(item) else {"summary": parts}
        self._emit("output_item.done", output_index=len(self._output), item=item)
        self._output.append(item)
        self._open, self._texts = None, []

    def _emit_part(self, stage: str, text: str) -> Json:
        assert self._open
        if _is_message(self._open):
            part = {"type": "output_text", "text": text, "annotations": [], "logprobs": []}
            self._emit_inside(f"content_part.{stage}", content_index=0, part=part)
            return part
        part = {"type": "summary_text", "text": text}
        if self._open["type"] == "reasoning":
            self._emit_inside(f"reasoning_summary_part.{stage}", summary_index=0, part=part)
        return part

    def _emit_text(self, stage: str, **fields: Any) -> None:
        match self._open:
            case {"type": "message"}:
                self._emit_inside(f"output_text.{stage}", content_index=0, logprobs=[], **fields)
            case {"type": "reasoning"}:
                self._emit_inside(f"reasoning_summary_text.{stage}", summary_index=0, **fields)
            case _:
                self._emit_inside(f"function_call_arguments.{stage}", **fields)

    def _emit_inside(self, kind: str, **fields: Any) -> None:
        assert self._open
        self._emit(kind, item_id=self._open["id"], output_index=len(self._output), **fields)

    def _emit(self, kind: str, **fields: Any) -> None:
        if not self._count and kind != "created":
            self._emit("created", response=self._response("in_progress"))
            self._emit("in_progress", response=self._response("in_progress"))
        event = {"type": f"response.{kind}", "sequence_number": self._count, **fields}
        self._count += 1
        self._events.append(f"event: response.{kind}\ndata: {json.dumps(event)}\n\n")

    def _take(self) -> str:
        text, self._events = "".join(self._events), []
        return text

    def _response(self, status: str) -> Json:
        return self._head | {"model": self.model, "status": status, "output": self._output}


def _messages(items: list[Json]) -> list[Json]:
    """The items of one reply, which may be several, become one message."""
    messages: list[Json] = []

    def reply() -> Json:
        if not messages or messages[-1]["role"] != "assistant":
            lists = ("content", "tool_calls", "reasoning_details")
            messages.append({"role": "assistant"} | {name: [] for name in lists})
        return messages[-1]

    for at, item in enumerate(items):
        match item.get("type", "message"), item.get("role"):
            case "message", "assistant":
                reply()["content"] += _parts(item.get("content"))
            case "message", role:
                messages.append({"role": role, "content": _parts(item.get("content"))})
            case "function_call", _:
                reply()["tool_calls"].append({"id": item.get("call_id"), "function": item})
            case "function_call_output", _:
                result = {
                    "tool_call_id": item.get("call_id"),
                    "content": _parts(item.get("output")),
                }
                messages.append({"role": "tool", **result})
            case "reasoning", _:
                detail = {"type": DETAIL_TYPE, "data": item.get("encrypted_content")}
                reply()["reasoning_details"].append(detail)
            case _:
                kinds = "message, function_call, function_call_output or reasoning"
                raise FieldError(f"input[{at}].type", f"Input should be {kinds}.")
    return messages


def _parts(content: object) -> list[Any]:
    return [_part(part) for part in (content if isinstance(content, list) else [content])]


def _part(part: Any) -> Any:
    match part:
        case str():
            return {"type": "text", "text": part}
        case {"type": "input_text" | "output_text"}:
            return part | {"type": "text"}
        case {"type": "input_image"}:
            return part | {"type": "image_url"}
        case {"type": "input_file"}:
            return {"type": "file", "file": part}
    return part


def _reasoning() -> Json:
    return {"type": "reasoning", "id": _new_id("rs"), "summary": []}


def _message() -> Json:
    fields = {"role": "assistant", "status": "in_progress", "content": []}
    return {"type": "message", "id": _new_id("msg"), **fields}


def _is_message(item: Json | None) -> bool:
    return item is not None and item["type"] == "message"


def _new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex}"


def _usage(ending: ReplyEnd) -> Json:
    return {
        "input_tokens": ending.input_tokens,
        "input_tokens_details": {"cached_tokens": 0},
        "output_tokens": ending.output_tokens,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": ending.input_tokens + ending.output_tokens,
    }
